//! Expressions.

use std::cell::RefCell;
use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Builder, Pair, child, children, literal, name, name_in, span};
use crate::ast::{Expr, ExprKind, Iteration, Name, Part, Regex, Text};
use crate::grammar::Rule;
use crate::{MAX_NESTING, SyntaxError};

/// From loosest to tightest.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    PrattParser::new()
        .op(Op::infix(Rule::choice, Assoc::Right))
        .op(Op::infix(Rule::or, Assoc::Left))
        .op(Op::infix(Rule::and, Assoc::Left))
        .op(Op::prefix(Rule::not))
        .op(Op::infix(Rule::compare, Assoc::Left))
        .op(Op::infix(Rule::coalesce, Assoc::Right))
        .op(Op::infix(Rule::add, Assoc::Left))
        .op(Op::infix(Rule::multiply, Assoc::Left))
        .op(Op::prefix(Rule::negate))
        .op(Op::postfix(Rule::dot) | Op::postfix(Rule::index))
});

impl Builder {
    pub(super) fn expr_in(&mut self, pair: &Pair) -> Option<Expr> {
        self.expr(child(pair, Rule::expr).or_else(|| child(pair, Rule::plain))?)
    }

    fn expr(&mut self, pair: Pair) -> Option<Expr> {
        let chain = chain_length(&pair);
        // Chains inside brackets inside chains add up, and every later pass recurses that deep.
        if chain > MAX_NESTING || self.depth + chain > 2 * MAX_NESTING {
            let message = format!("this expression chains more operators than the limit of {MAX_NESTING}");
            self.errors.push(SyntaxError::limit(
                span(&pair),
                message,
                "name parts of it with `let`, or use `all`, `any` or `sum` on a list",
            ));
            return Some(Expr { kind: ExprKind::Error, span: span(&pair) });
        }
        self.depth += chain + 1;
        let expr = self.operators(pair);
        self.depth -= chain + 1;
        expr
    }

    fn operators(&mut self, pair: Pair) -> Option<Expr> {
        let this = RefCell::new(self);
        let mut parser = PRECEDENCE
            .map_primary(|primary| this.borrow_mut().primary(primary))
            .map_prefix(|op, operand: Option<Expr>| {
                let operand = Box::new(operand?);
                let whole = span(&op).to(operand.span);
                Some(Expr {
                    kind: if op.as_rule() == Rule::not { ExprKind::Not(operand) } else { ExprKind::Negate(operand) },
                    span: whole,
                })
            })
            .map_postfix(|operand, op| {
                let operand = Box::new(operand?);
                let whole = operand.span.to(span(&op));
                let kind = match op.as_rule() {
                    Rule::dot => ExprKind::Field(operand, name_in(&op)?),
                    _ => ExprKind::Index(operand, Box::new(this.borrow_mut().expr_in(&op)?)),
                };
                Some(Expr { kind, span: whole })
            })
            .map_infix(|left, op, right| {
                let (left, right) = (Box::new(left?), Box::new(right?));
                let whole = left.span.to(right.span);
                let kind = match op.as_rule() {
                    Rule::choice => ExprKind::If(Box::new(this.borrow_mut().expr_in(&op)?), left, right),
                    _ => {
                        let text = op.as_str().split_whitespace().collect::<Vec<_>>().join(" ");
                        ExprKind::Binary(Name { text, span: span(&op) }, left, right)
                    }
                };
                Some(Expr { kind, span: whole })
            });
        parser.parse(pair.into_inner())
    }

    pub(super) fn primary(&mut self, pair: Pair) -> Option<Expr> {
        let kind = match pair.as_rule() {
            Rule::number => ExprKind::Number(literal(&pair)),
            Rule::duration => ExprKind::Duration(literal(&pair)),
            Rule::string => ExprKind::Text(self.text(&pair)?),
            Rule::regex => ExprKind::Regex(regex(&pair)),
            Rule::constant if pair.as_str() == "null" => ExprKind::Null,
            Rule::constant => ExprKind::Bool(pair.as_str() == "true"),
            Rule::group => self.expr_in(&pair)?.kind,
            Rule::record => self.record(&pair)?,
            Rule::list if let Some(by) = child(&pair, Rule::by_clause) => {
                let help = "pass the list to one of them, as in `sort(x for x in list by x.size)`";
                self.errors.push(SyntaxError::new(span(&by), "`by` is for `sort`, `min`, `max` and `group`", help));
                ExprKind::Error
            }
            Rule::list => self.elements(&pair)?,
            Rule::reference => match child(&pair, Rule::arguments) {
                None => ExprKind::Name(name_in(&pair)?),
                Some(arguments) if let Some(by) = child(&arguments, Rule::by_clause) => {
                    let (key, value) = (self.expr_in(&by)?, self.expr_in(&arguments)?);
                    self.call_by(name_in(&pair)?, key, value, &arguments)?
                }
                Some(arguments) => match self.elements(&arguments)? {
                    ExprKind::List(items) => ExprKind::Call(name_in(&pair)?, items),
                    kind => ExprKind::Call(name_in(&pair)?, vec![Expr { kind, span: span(&arguments) }]),
                },
            },
            _ => return None,
        };
        Some(Expr { kind, span: span(&pair) })
    }

    /// A record, or a map comprehension.
    fn record(&mut self, pair: &Pair) -> Option<ExprKind> {
        let Some(first) = child(pair, Rule::keyed) else { return Some(ExprKind::Record(Vec::new())) };
        let (written, value) = (first.clone().into_inner().next()?, self.expr_in(&first)?);
        let key = match written.as_rule() {
            Rule::name => Expr { kind: ExprKind::Name(name(&written)), span: span(&written) },
            _ => self.expr(written.clone())?,
        };
        if child(pair, Rule::for_clause).is_some() {
            return self.call_by(Name { text: "map".into(), span: key.span }, key, value, pair);
        }
        let field = match key.kind {
            ExprKind::Name(field) if written.as_rule() == Rule::name => field,
            ExprKind::Text(text) => self.field_name(text),
            _ => {
                let help = "write it out, or make a map with `{ key: value for x in list }`";
                self.errors.push(SyntaxError::new(key.span, "a field's name cannot be computed", help));
                return Some(ExprKind::Error);
            }
        };
        Some(ExprKind::Record([(field, value)].into_iter().chain(self.entries(pair)?).collect()))
    }

    /// A call on each key and value that the clauses within `whole` give.
    fn call_by(&mut self, function: Name, key: Expr, value: Expr, whole: &Pair) -> Option<ExprKind> {
        let field = |text: &str, expr: Expr| (Name { text: text.into(), span: expr.span }, expr);
        let item = Expr { kind: ExprKind::Record(vec![field("key", key), field("value", value)]), span: span(whole) };
        let items = Expr { kind: ExprKind::Comprehension(Box::new(item), self.iterations(whole)?), span: span(whole) };
        Some(ExprKind::Call(Name { text: format!("{} by", function.text), ..function }, vec![items]))
    }

    /// What stands between brackets: a list, or a comprehension.
    fn elements(&mut self, pair: &Pair) -> Option<ExprKind> {
        let clauses = self.iterations(pair)?;
        if !clauses.is_empty() {
            return Some(ExprKind::Comprehension(Box::new(self.expr_in(pair)?), clauses));
        }
        let items = pair.clone().into_inner().filter_map(|item| match item.as_rule() {
            Rule::expr => Some(self.expr(item)),
            Rule::regex => Some(self.primary(item)),
            _ => None,
        });
        items.collect::<Option<_>>().map(ExprKind::List)
    }

    pub(super) fn iterations(&mut self, pair: &Pair) -> Option<Vec<Iteration>> {
        let mut clauses = Vec::new();
        for clause in
            pair.clone().into_inner().filter(|part| matches!(part.as_rule(), Rule::for_clause | Rule::if_clause))
        {
            if self.depth + clauses.len() > MAX_NESTING && !clauses.is_empty() {
                let message = format!("`for` and `if` nest deeper than the limit of {MAX_NESTING}");
                self.errors.push(SyntaxError::limit(span(&clause), message, "name an inner list with `let`"));
                break;
            }
            let expr = self.expr_in(&clause)?;
            clauses.push(match name_in(&clause) {
                Some(name) => Iteration::For(name, expr),
                None => Iteration::If(expr),
            });
        }
        Some(clauses)
    }

    pub(super) fn entries(&mut self, pair: &Pair) -> Option<Vec<(Name, Expr)>> {
        children(pair, Rule::entry).map(|entry| Some((self.entry_name(&entry)?, self.expr_in(&entry)?))).collect()
    }

    fn entry_name(&mut self, entry: &Pair) -> Option<Name> {
        let key = entry.clone().into_inner().next()?;
        if key.as_rule() == Rule::name {
            return Some(name(&key));
        }
        let written = self.text(&key)?;
        Some(self.field_name(written))
    }

    fn field_name(&mut self, written: Text) -> Name {
        let mut text = String::new();
        for part in written.parts {
            match part {
                Part::Literal(literal) => text.push_str(&literal),
                Part::Hole(hole) => {
                    self.errors.push(SyntaxError::new(hole.span, "a field's name cannot be computed", "write it out"))
                }
            }
        }
        Name { text, span: written.span }
    }
}

/// How deep the tree of a flat expression can be: its infix operators, plus the most that any
/// one operand has before and after it.
fn chain_length(pair: &Pair) -> usize {
    let (mut infix, mut run, mut longest) = (0, 0, 0);
    for part in pair.clone().into_inner() {
        match part.as_rule() {
            Rule::not | Rule::negate | Rule::dot | Rule::index => run += 1,
            Rule::choice | Rule::or | Rule::and | Rule::compare | Rule::coalesce | Rule::add | Rule::multiply => {
                (infix, run) = (infix + 1, 0)
            }
            _ => {}
        }
        longest = longest.max(run);
    }
    infix + longest
}

pub(super) fn regex(pair: &Pair) -> Regex {
    let written = pair.as_str();
    Regex { text: written[1..written.len() - 1].into(), span: span(pair) }
}
