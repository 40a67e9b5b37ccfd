//! Where values come from, worked out once from an agent's definition: which arguments carry a `hidden` fact, and
//! which parts of a result become one.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Action, Agent, BinaryOp, Clause, Expr, Function, Name, Value, Var, Via};

/// What is hidden in the calls to one action. Each thing is named by the hidden fact behind it.
#[derive(Default)]
pub(crate) struct Provenance {
    pub(crate) hidden_args: BTreeMap<Name, Name>,
    pub(crate) hidden_parts: Vec<(Path, Name)>,
}

/// A place in a result. `None` is any item or entry.
pub(crate) type Path = Vec<Option<Name>>;

/// What an expression's value is made from.
#[derive(Clone, PartialEq)]
enum Origin {
    Hidden(Name),
    Arg(Name),
    /// `is_copy`: the value is that very part, so a field of the value is a field of the part.
    Result {
        path: Path,
        is_copy: bool,
    },
}

/// Follows values through the expressions of one agent.
pub(crate) struct Tracer<'a> {
    agent: &'a Agent,
    hidden: &'a BTreeSet<Name>,
    lets: BTreeMap<Name, Vec<Origin>>,
    locals: Vec<(Name, Vec<Origin>)>,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(agent: &'a Agent, hidden: &'a BTreeSet<Name>) -> Self {
        Self { agent, hidden, lets: BTreeMap::new(), locals: Vec::new() }
    }

    /// For each action, in the agent's order.
    pub(crate) fn actions(mut self) -> Vec<Provenance> {
        let actions = &self.agent.actions;
        if self.hidden.is_empty() {
            return actions.iter().map(|_| Provenance::default()).collect();
        }
        let mut all: Vec<Provenance> = actions.iter().map(|action| self.action(action)).collect();
        // An undo and a fallback are given their arguments by the call that they follow.
        for (position, action) in actions.iter().enumerate() {
            for (next, param, fact) in self.passed_on(action, &all[position]) {
                if let Some(next) = actions.iter().position(|other| other.name == next) {
                    all[next].hidden_args.insert(param, fact);
                }
            }
        }
        all
    }

    /// The hidden facts whose values an expression gives away. A yes or no about one gives none away.
    pub(crate) fn reveals(&mut self, expr: &Expr, call: Option<&Provenance>) -> BTreeSet<Name> {
        let mut facts = BTreeSet::new();
        for origin in self.origins(expr) {
            match (origin, call) {
                (Origin::Hidden(fact), _) => facts.extend([fact]),
                (Origin::Arg(name), Some(call)) => facts.extend(call.hidden_args.get(&name).cloned()),
                (Origin::Result { path, .. }, Some(call)) => {
                    let parts = call.hidden_parts.iter().filter(|(part, _)| overlap(part, &path));
                    facts.extend(parts.map(|(_, fact)| fact.clone()));
                }
                (_, None) => {}
            }
        }
        facts
    }

    fn action(&mut self, action: &Action) -> Provenance {
        let mut call = Provenance::default();
        for param in &action.params {
            let revealed = param.expr().and_then(|expr| self.reveals(expr, Some(&call)).pop_first());
            call.hidden_args.extend(revealed.map(|fact| (param.field.name.clone(), fact)));
        }
        if let Via::Eval(expr) = &action.via
            && let Some(fact) = self.reveals(expr, Some(&call)).pop_first()
        {
            call.hidden_parts.push((Path::new(), fact));
        }
        for provide in action.provides.iter().filter(|provide| self.hidden.contains(&provide.fact)) {
            for origin in self.within(&provide.clauses, &provide.value) {
                match origin {
                    Origin::Arg(name) => call.hidden_args.extend([(name, provide.fact.clone())]),
                    Origin::Result { path, .. } => call.hidden_parts.push((path, provide.fact.clone())),
                    Origin::Hidden(_) => {}
                }
            }
        }
        if action.via == Via::Model {
            equate_args_and_result(action, &mut call);
        }
        call
    }

    /// Each is an action, one of its parameters, and the hidden fact that reaches it from this action.
    fn passed_on(&mut self, action: &Action, call: &Provenance) -> Vec<(Name, Name, Name)> {
        let mut passed = Vec::new();
        if let Some(undo) = &action.undo {
            for (param, expr) in &undo.args {
                let revealed = self.reveals(expr, Some(call)).pop_first();
                passed.extend(revealed.map(|fact| (undo.action.clone(), param.clone(), fact)));
            }
        }
        for next in action.fallback.iter().chain(&action.probe) {
            passed.extend(call.hidden_args.iter().map(|(param, fact)| (next.clone(), param.clone(), fact.clone())));
        }
        passed
    }

    fn origins(&mut self, expr: &Expr) -> Vec<Origin> {
        match expr {
            Expr::Const(_) | Expr::Known(_) | Expr::Verified(..) | Expr::Judge(..) => Vec::new(),
            Expr::Called(_) | Expr::Total(..) => Vec::new(),
            Expr::Fact(name) | Expr::Entry(name, _) => {
                Vec::from_iter(self.hidden.get(name).cloned().map(Origin::Hidden))
            }
            Expr::Let(name) => self.of_let(name),
            Expr::Local(name) => {
                let bound = self.locals.iter().rev().find(|(local, _)| local == name);
                bound.map(|(_, origins)| origins.clone()).unwrap_or_default()
            }
            Expr::Arg(name) => vec![Origin::Arg(name.clone())],
            Expr::Var(Var::Result) => vec![Origin::Result { path: Path::new(), is_copy: true }],
            Expr::Var(Var::Raw) => vec![Origin::Result { path: Path::new(), is_copy: false }],
            Expr::Var(_) => Vec::new(),
            Expr::Index(whole, index) => {
                let field = if let Expr::Const(Value::String(name)) = &**index { Some(name.clone()) } else { None };
                inside(self.origins(whole), field)
            }
            Expr::Coalesce(first, second) => union([self.origins(first), self.origins(second)]),
            Expr::If(condition, then, otherwise) => {
                union([self.about([&**condition]), self.origins(then), self.origins(otherwise)])
            }
            Expr::Not(inner) | Expr::Matches(inner, _) => self.about([&**inner]),
            Expr::And(left, right) | Expr::Or(left, right) => self.about([&**left, &**right]),
            Expr::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide, left, right) => {
                self.made_from([&**left, &**right])
            }
            Expr::Binary(_, left, right) => self.about([&**left, &**right]),
            Expr::Negate(inner) => self.made_from([&**inner]),
            Expr::Text(parts) | Expr::List(parts) => self.made_from(parts),
            Expr::Record(fields) => self.made_from(fields.iter().map(|(_, field)| field)),
            Expr::Comprehension(item, clauses) => changed(self.within(clauses, item)),
            Expr::Call(function, args) => self.of_call(*function, args),
        }
    }

    fn of_call(&mut self, function: Function, args: &[Expr]) -> Vec<Origin> {
        use Function::{All, Any, Contains, Count, EndsWith, Keys, StartsWith};
        match (function, args) {
            // Only the values of a keyed fact are hidden.
            (Keys, [Expr::Fact(name)]) if self.agent.is_keyed(name) => Vec::new(),
            (All | Any | Contains | Count | EndsWith | StartsWith, _) => self.about(args),
            _ => self.made_from(args),
        }
    }

    fn of_let(&mut self, name: &Name) -> Vec<Origin> {
        if !self.lets.contains_key(name) {
            // Set first, so that a damaged program whose `let` names itself still ends.
            self.lets.insert(name.clone(), Vec::new());
            let origins = self.agent.lets.get(name).map(|expr| self.origins(expr)).unwrap_or_default();
            self.lets.insert(name.clone(), origins);
        }
        self.lets.get(name).cloned().unwrap_or_default()
    }

    fn within(&mut self, clauses: &[Clause], expr: &Expr) -> Vec<Origin> {
        let outer = self.locals.len();
        for clause in clauses {
            if let Clause::For(name, list) = clause {
                let items = inside(self.origins(list), None);
                self.locals.push((name.clone(), items));
            }
        }
        let origins = self.origins(expr);
        self.locals.truncate(outer);
        origins
    }

    fn made_from<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Vec<Origin> {
        changed(union(parts.into_iter().map(|part| self.origins(part))))
    }

    /// A test of a hidden value does not give it away. But whoever sees a result can work out any test of it.
    fn about<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Vec<Origin> {
        let mut origins = self.made_from(parts);
        origins.retain(|origin| matches!(origin, Origin::Result { .. }));
        origins
    }
}

fn union(all: impl IntoIterator<Item = Vec<Origin>>) -> Vec<Origin> {
    let mut distinct = Vec::new();
    for origin in all.into_iter().flatten() {
        if !distinct.contains(&origin) {
            distinct.push(origin);
        }
    }
    distinct
}

fn inside(mut origins: Vec<Origin>, field: Option<Name>) -> Vec<Origin> {
    for origin in &mut origins {
        if let Origin::Result { path, is_copy: true } = origin {
            path.push(field.clone());
        }
    }
    origins
}

fn changed(mut origins: Vec<Origin>) -> Vec<Origin> {
    for origin in &mut origins {
        if let Origin::Result { is_copy, .. } = origin {
            *is_copy = false;
        }
    }
    origins
}

fn overlap(one: &Path, other: &Path) -> bool {
    one.iter().zip(other).all(|(one, other)| one.is_none() || other.is_none() || one == other)
}

/// With `via model` the arguments are the result.
fn equate_args_and_result(action: &Action, call: &mut Provenance) {
    for param in &action.params {
        let name = &param.field.name;
        let path = vec![Some(name.clone())];
        if let Some((_, fact)) = call.hidden_parts.iter().find(|(part, _)| overlap(part, &path)) {
            call.hidden_args.insert(name.clone(), fact.clone());
        } else if let Some(fact) = call.hidden_args.get(name) {
            call.hidden_parts.push((path, fact.clone()));
        }
    }
}

/// What stands in the place of a hidden value.
pub(crate) fn placeholder(fact: &str) -> String {
    format!("(hidden: {fact})")
}

pub(crate) fn is_placeholder(text: &str) -> bool {
    text.starts_with("(hidden: ") && text.ends_with(')')
}

impl Provenance {
    pub(crate) fn hide_args(&self, args: &Value) -> Value {
        let Some(fields) = args.as_map().filter(|_| !self.hidden_args.is_empty()) else { return args.clone() };
        let shown = |(name, value): (&Name, &Value)| match self.hidden_args.get(name) {
            Some(fact) => (name.clone(), placeholder(fact).as_str().into()),
            None => (name.clone(), value.clone()),
        };
        fields.iter().map(shown).collect()
    }

    /// The result without its hidden parts, each of which is given to `taken` with its fact.
    pub(crate) fn hide_parts(&self, result: &Value, taken: &mut dyn FnMut(&Name, &Value)) -> Value {
        let mut shown = result.clone();
        for (path, fact) in &self.hidden_parts {
            shown = replace_at(&shown, path, &mut |part| {
                taken(fact, part);
                placeholder(fact).as_str().into()
            });
        }
        shown
    }
}

fn replace_at(value: &Value, path: &[Option<Name>], replace: &mut dyn FnMut(&Value) -> Value) -> Value {
    let Some((step, rest)) = path.split_first() else { return replace(value) };
    match value {
        Value::List(items) => Value::List(items.iter().map(|item| replace_at(item, rest, replace)).collect()),
        Value::Map(fields) => {
            let field = |(name, item): (&Name, &Value)| match step {
                Some(wanted) if wanted != name => (name.clone(), item.clone()),
                _ => (name.clone(), replace_at(item, rest, replace)),
            };
            fields.iter().map(field).collect()
        }
        other => other.clone(),
    }
}
