//! Puts the lines of a body in an order in which they can run, as OPA does, and writes out its loops and patterns.

use std::collections::BTreeSet;
use std::sync::Arc;

use belay_ir::Name;
use regorus::Value;

use super::Documents;
use super::form::{Body, Call, Callee, Collection, Op, Operand, Read, Replacement, Root, Statement, Term, Var};
use super::resolved::{Expr, Line, LineKind, Query};
use crate::builtins;

/// An expression is evaluated by recursion, so one that is deeper than this is given a variable.
const MAX_TERM_DEPTH: usize = 8;

/// A variable that is used before anything gives it a value.
pub(super) struct Unbound {
    pub(super) var: Var,
    /// No other order of the lines around it can help.
    is_final: bool,
}

type Lowered<T> = Result<T, Unbound>;

pub(super) struct Lowering<'a> {
    documents: &'a Documents,
    /// The variables from here on are the rewriting's own.
    next_var: Var,
    /// Those whose value comes from the arguments of the action.
    from_action: BTreeSet<Var>,
    at: Name,
    draft: Draft,
    /// How many statements the longest body so far has.
    pub(super) longest: usize,
}

/// The body that is being written.
#[derive(Default)]
struct Draft {
    statements: Vec<Statement>,
    bound: BTreeSet<Var>,
}

enum Step<'a> {
    Param(&'a Expr, Var),
    Line(&'a Line),
}

fn unbound(var: Var) -> Unbound {
    Unbound { var, is_final: false }
}

impl<'a> Lowering<'a> {
    pub(super) fn new(documents: &'a Documents, variables: usize, at: Name) -> Self {
        Self { documents, next_var: variables, from_action: BTreeSet::new(), at, draft: Draft::default(), longest: 0 }
    }

    pub(super) fn body(&mut self, query: &Query) -> Lowered<Body> {
        if let Some(var) = query.captured.iter().find(|var| !self.draft.bound.contains(var)) {
            return Err(unbound(*var));
        }
        let inner = Draft { statements: Vec::new(), bound: query.captured.iter().copied().collect() };
        let outer = std::mem::replace(&mut self.draft, inner);
        let at = self.at.clone();
        let lowered = self.params_lines_and_results(query);
        let draft = std::mem::replace(&mut self.draft, outer);
        self.at = at;
        let (mut params, results) = lowered.map_err(|error| Unbound { is_final: true, ..error })?;
        params.extend(&query.captured);
        Ok(Body::new(params, draft.statements, results))
    }

    fn params_lines_and_results(&mut self, query: &Query) -> Lowered<(Vec<Var>, Vec<Term>)> {
        let head = self.at.clone();
        let params: Vec<Var> = query.params.iter().map(|pattern| self.variable_for(pattern)).collect();
        let mut steps: Vec<Step> =
            query.params.iter().zip(&params).map(|(pattern, var)| Step::Param(pattern, *var)).collect();
        steps.extend(query.lines.iter().map(Step::Line));
        self.in_any_order(&steps, |lowering, step| match step {
            Step::Param(pattern, var) => lowering.match_variable(pattern, *var),
            Step::Line(line) => {
                lowering.at = line.at.clone();
                lowering.line(&line.kind)
            }
        })?;
        self.at = head;
        Ok((params, self.terms(&query.results)?))
    }

    /// Goes through the items again and again, each time lowering those whose variables have values by then.
    fn in_any_order<T>(&mut self, items: &[T], lower: impl Fn(&mut Self, &T) -> Lowered<()>) -> Lowered<()> {
        let mut pending: Vec<&T> = items.iter().collect();
        while !pending.is_empty() {
            let (mut waiting, mut first_error) = (Vec::new(), None);
            for item in &pending {
                let written = self.draft.statements.len();
                match lower(self, item) {
                    Ok(()) => {}
                    Err(error) if error.is_final => return Err(error),
                    Err(error) => {
                        self.undo(written);
                        waiting.push(*item);
                        first_error.get_or_insert(error);
                    }
                }
            }
            match first_error {
                Some(error) if waiting.len() == pending.len() => return Err(error),
                _ => pending = waiting,
            }
        }
        Ok(())
    }

    fn undo(&mut self, written: usize) {
        for statement in self.draft.statements.split_off(written) {
            for var in statement.variables() {
                self.draft.bound.remove(&var);
            }
        }
    }

    fn push(&mut self, statement: Statement) {
        if self.is_from_action(statement.term()) {
            self.from_action.extend(statement.variables());
        }
        self.draft.bound.extend(statement.variables());
        self.draft.statements.push(statement);
        self.longest = self.longest.max(self.draft.statements.len());
    }

    fn is_from_action(&self, term: &Term) -> bool {
        match (term, term.op()) {
            (Term::Var(var), _) => self.from_action.contains(var),
            (_, Some(Op::Read(read))) if read.root != Root::Value => term.reads_input("args"),
            (_, Some(Op::Read(_))) => term.arguments().first().is_some_and(|start| self.is_from_action(start)),
            _ => term.arguments().iter().any(|argument| self.is_from_action(argument)),
        }
    }

    fn new_var(&mut self) -> Var {
        self.next_var += 1;
        self.next_var - 1
    }

    /// The variable that is to receive a value for this pattern: the pattern itself if it is a new variable.
    fn variable_for(&mut self, pattern: &Expr) -> Var {
        let var = match pattern {
            Expr::Var(var) if !self.draft.bound.contains(var) => *var,
            _ => self.new_var(),
        };
        self.draft.bound.insert(var);
        var
    }

    fn match_variable(&mut self, pattern: &Expr, var: Var) -> Lowered<()> {
        match pattern {
            Expr::Var(own) if *own == var => Ok(()),
            _ => self.match_pattern(pattern, Term::Var(var)),
        }
    }

    /// The term as a constant or a variable.
    fn named(&mut self, term: Term) -> Term {
        if term.op().is_none() {
            return term;
        }
        let var = self.new_var();
        self.push(Statement::Bind { var, term, is_written: false });
        Term::Var(var)
    }

    fn call(&mut self, op: Op, arguments: Vec<Term>) -> Term {
        let call = Term::Call(Arc::new(Call { op, at: self.at.clone() }), arguments);
        if call.depth() > MAX_TERM_DEPTH { self.named(call) } else { call }
    }

    fn apply(&mut self, callee: Callee, arguments: Vec<Term>) -> Term {
        let from_action = arguments.iter().map(|argument| self.is_from_action(argument)).collect();
        self.call(Op::Apply { callee, from_action }, arguments)
    }

    fn read(&mut self, root: Root, mut arguments: Vec<Term>, written: &Name) -> Term {
        if root == Root::Value && arguments.len() == 1 {
            return arguments.remove(0);
        }
        let steps = &arguments[usize::from(root == Root::Value)..];
        let computed = steps.iter().map(|step| step.constant().is_none()).collect();
        let may_quote_steps = steps.iter().all(|step| step.constant().is_some() || self.is_from_action(step));
        self.call(Op::Read(Read { root, computed, may_quote_steps, written: written.clone() }), arguments)
    }

    fn part(&mut self, of: &Term, key: Term) -> Term {
        self.read(Root::Value, vec![of.clone(), key], &"a part of a pattern".into())
    }

    fn line(&mut self, line: &LineKind) -> Lowered<()> {
        match line {
            LineKind::Test(expr) => {
                let term = self.term(expr)?;
                self.push(Statement::Test(term));
            }
            LineKind::Unify(left, right) | LineKind::Gives { result: left, call: right } => self.unify(left, right)?,
            LineKind::Each { key, value, of } => {
                let of = self.term(of)?;
                self.each(key.as_ref(), Some(value), of)?;
            }
            LineKind::Not(line) => self.negation(line)?,
            LineKind::Every { of, query } => {
                let mut arguments = vec![self.term(of)?];
                let body = self.body(query)?;
                arguments.extend(query.captured.iter().copied().map(Term::Var));
                let term = self.call(Op::Every(body), arguments);
                self.push(Statement::Test(term));
            }
            LineKind::With { replacements, line, variables } => self.with(replacements, line, variables)?,
        }
        Ok(())
    }

    /// Loops over a collection, and gives the variable that holds each value.
    fn each(&mut self, key: Option<&Expr>, value: Option<&Expr>, of: Term) -> Lowered<Term> {
        let key_var = key.map(|pattern| self.variable_for(pattern));
        let value_var = match value {
            Some(pattern) => self.variable_for(pattern),
            None => self.new_var(),
        };
        self.push(Statement::Each { key: key_var, value: value_var, of });
        for (pattern, var) in key.zip(key_var).into_iter().chain(value.zip(Some(value_var))) {
            self.match_variable(pattern, var)?;
        }
        Ok(Term::Var(value_var))
    }

    /// The first variable of a pattern that has no value yet.
    fn open_variable(&self, pattern: &Expr) -> Option<Var> {
        match pattern {
            Expr::Var(var) => (!self.draft.bound.contains(var)).then_some(*var),
            Expr::Literal(Collection::Array, items) => items.iter().find_map(|item| self.open_variable(item)),
            Expr::Literal(Collection::Object, parts) => {
                parts.iter().skip(1).step_by(2).find_map(|value| self.open_variable(value))
            }
            _ => None,
        }
    }

    fn unify(&mut self, left: &Expr, right: &Expr) -> Lowered<()> {
        let (pattern, value) = match (self.open_variable(left), self.open_variable(right)) {
            (Some(_), Some(var)) => {
                let pairs = pairs(left, right).ok_or(unbound(var))?;
                return self.in_any_order(&pairs, |lowering, (left, right)| lowering.unify(left, right));
            }
            (Some(_), None) => (left, right),
            (None, Some(_)) => (right, left),
            (None, None) => {
                let operands = vec![self.term(left)?, self.term(right)?];
                self.test(&builtins::EQUAL, operands);
                return Ok(());
            }
        };
        let value = self.term(value)?;
        self.match_pattern(pattern, value)
    }

    fn test(&mut self, builtin: &'static builtins::Builtin, operands: Vec<Term>) {
        let term = self.apply(Callee::Builtin(builtin), operands);
        self.push(Statement::Test(term));
    }

    fn match_pattern(&mut self, pattern: &Expr, value: Term) -> Lowered<()> {
        match (pattern, self.open_variable(pattern)) {
            (Expr::Var(var), Some(_)) => self.push(Statement::Bind { var: *var, term: value, is_written: true }),
            (Expr::Literal(Collection::Array, items), Some(_)) => {
                let array = self.named(value);
                self.test(&builtins::IS_ARRAY_OF, vec![array.clone(), Term::Const(items.len().into())]);
                for (index, item) in items.iter().enumerate() {
                    let part = self.part(&array, Term::Const(index.into()));
                    self.match_pattern(item, part)?;
                }
            }
            (Expr::Literal(_, parts), Some(_)) => {
                let object = self.named(value);
                self.test(&builtins::IS_OBJECT_OF, vec![object.clone(), Term::Const((parts.len() / 2).into())]);
                for field in parts.chunks_exact(2) {
                    let key = self.term(&field[0])?;
                    let part = self.part(&object, key);
                    self.match_pattern(&field[1], part)?;
                }
            }
            _ => {
                let expected = self.term(pattern)?;
                self.test(&builtins::EQUAL, vec![expected, value]);
            }
        }
        Ok(())
    }

    /// OPA negates only the outermost operation, and the references on either side of a `==`.
    fn negation(&mut self, line: &LineKind) -> Lowered<()> {
        let written = self.draft.statements.len();
        let term = match line {
            LineKind::Unify(left, right) | LineKind::Gives { result: left, call: right } => {
                let operands = vec![self.term(left)?, self.term(right)?];
                self.apply(Callee::Builtin(&builtins::EQUAL), operands)
            }
            LineKind::Test(expr) => self.term(expr)?,
            _ => return Ok(()),
        };
        for statement in &self.draft.statements[written..] {
            // In `not input.items[_]`, nothing outside the `not` gives the index a value.
            if let Statement::Each { key: Some(key), .. } = statement {
                return Err(unbound(*key));
            }
        }
        let mut operands = Vec::new();
        let term = self.hoist_operands(term, matches!(line, LineKind::Gives { .. }), &mut operands);
        self.push(Statement::Not { term, operands });
        Ok(())
    }

    /// `negates_call`: the term compares a call with its result, and the two are one operation.
    fn hoist_operands(&mut self, term: Term, negates_call: bool, operands: &mut Vec<Operand>) -> Term {
        let builtin = term.builtin_name();
        let Term::Call(call, arguments) = term else {
            operands.extend(term.variables().map(|var| Operand { var, is_limit: false }));
            return term;
        };
        let mut hoisted = Vec::new();
        for (position, argument) in arguments.into_iter().enumerate() {
            let is_read = matches!(argument.op(), Some(Op::Read(_)));
            if builtin == Some("equal") && (is_read || (negates_call && position == 1)) {
                hoisted.push(self.hoist_operands(argument, false, operands));
                continue;
            }
            let is_limit = match builtin {
                Some("internal.member_2") => position == 1,
                Some(name) => name != "equal" && !name.starts_with("is_"),
                None => false,
            };
            let argument = self.named(argument);
            operands.extend(argument.variables().map(|var| Operand { var, is_limit }));
            hoisted.push(argument);
        }
        Term::Call(call, hoisted)
    }

    /// The line becomes a body of its own, which gives the variables that it binds.
    fn with(&mut self, replacements: &[(Replacement, Expr)], line: &LineKind, variables: &[Var]) -> Lowered<()> {
        let mut arguments = Vec::new();
        for (_, value) in replacements {
            arguments.push(self.term(value)?);
        }
        let params: Vec<Var> = variables.iter().copied().filter(|var| self.draft.bound.contains(var)).collect();
        let inner = Draft { statements: Vec::new(), bound: params.iter().copied().collect() };
        let outer = std::mem::replace(&mut self.draft, inner);
        let lowered = self.line(line);
        let inner = std::mem::replace(&mut self.draft, outer);
        lowered?;
        let is_result = |var: &Var| inner.bound.contains(var) && !params.contains(var);
        let results: Vec<Var> = variables.iter().copied().filter(is_result).collect();
        arguments.extend(params.iter().copied().map(Term::Var));
        let body = Body::new(params, inner.statements, results.iter().copied().map(Term::Var).collect());
        let rows =
            self.call(Op::With(replacements.iter().map(|(target, _)| target.clone()).collect(), body), arguments);
        let row = self.each(None, None, rows)?;
        for (index, var) in results.into_iter().enumerate() {
            let term = self.part(&row, Term::Const(index.into()));
            self.push(Statement::Bind { var, term, is_written: false });
        }
        Ok(())
    }

    fn terms(&mut self, exprs: &[Expr]) -> Lowered<Vec<Term>> {
        let mut terms = Vec::new();
        for expr in exprs {
            terms.push(if let Expr::Var(var) = expr { Term::Var(*var) } else { self.term(expr)? });
        }
        // In `i == items[i]`, a later operand gives an earlier one its value.
        for expr in exprs.iter().filter(|expr| matches!(expr, Expr::Var(_))) {
            self.term(expr)?;
        }
        Ok(terms)
    }

    fn term(&mut self, expr: &Expr) -> Lowered<Term> {
        match expr {
            Expr::Const(value) => Ok(Term::Const(value.clone())),
            Expr::Var(var) if self.draft.bound.contains(var) => Ok(Term::Var(*var)),
            Expr::Var(var) => Err(unbound(*var)),
            Expr::Ref { root, steps, written } => self.reference(*root, steps, written),
            Expr::Literal(collection, items) => {
                let items = self.terms(items)?;
                match items.iter().map(|item| item.constant().cloned()).collect() {
                    Some(constants) => Ok(Term::Const(collection.of(constants))),
                    None => Ok(self.call(Op::Literal(*collection), items)),
                }
            }
            Expr::Call(callee, arguments) => {
                let arguments = self.terms(arguments)?;
                let call = self.apply(*callee, arguments);
                if callee.builtin_name() == Some("walk") { self.each(None, None, call) } else { Ok(call) }
            }
            Expr::Comprehension(collection, query) => {
                let body = self.body(query)?;
                let captured = query.captured.iter().copied().map(Term::Var).collect();
                Ok(self.call(Op::Comprehension(*collection, body), captured))
            }
        }
    }

    /// A step with a variable that has no value yet is a loop.
    fn reference(&mut self, mut root: Root, steps: &[Expr], written: &Name) -> Lowered<Term> {
        let mut path = Vec::new();
        for step in steps {
            let is_start = root == Root::Value && path.is_empty();
            if is_start || self.open_variable(step).is_none() {
                path.push(self.term(step)?);
            } else if root == Root::Data && self.is_package(&path) {
                // Only the rules that the rest of the reference names are evaluated.
                let keys = self.call(Op::Keys, path.clone());
                path.push(self.each(None, Some(step), keys)?);
            } else {
                let collection = self.read(root, std::mem::take(&mut path), written);
                path.push(self.each(Some(step), None, collection)?);
                root = Root::Value;
            }
        }
        Ok(self.read(root, path, written))
    }

    fn is_package(&self, path: &[Term]) -> bool {
        let path: Option<Vec<Value>> = path.iter().map(|step| step.constant().cloned()).collect();
        path.and_then(|path| self.documents.find(&path)).is_some_and(|node| self.documents.nodes[node].kind.is_none())
    }
}

/// The parts of two patterns of one shape, side by side.
fn pairs<'e>(left: &'e Expr, right: &'e Expr) -> Option<Vec<(&'e Expr, &'e Expr)>> {
    match (left, right) {
        (Expr::Literal(Collection::Array, left), Expr::Literal(Collection::Array, right)) => {
            (left.len() == right.len()).then(|| left.iter().zip(right).collect())
        }
        (Expr::Literal(Collection::Object, left), Expr::Literal(Collection::Object, right))
            if left.len() == right.len() =>
        {
            let mut pairs = Vec::new();
            for field in left.chunks_exact(2) {
                let has_its_key = |other: &&[Expr]| match (&field[0], &other[0]) {
                    (Expr::Const(key), Expr::Const(other)) => key == other,
                    (Expr::Var(key), Expr::Var(other)) => key == other,
                    _ => false,
                };
                pairs.push((&field[1], &right.chunks_exact(2).find(has_its_key)?[1]));
            }
            Some(pairs)
        }
        _ => None,
    }
}
