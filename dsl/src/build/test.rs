//! Tests and their lines.

use super::{Builder, Pair, child, children, literal_in, name, name_in, names_in, span};
use crate::ast::{Expectation, Expr, Move, Name, Target, Test};
use crate::grammar::Rule;

impl Builder {
    pub(super) fn test(&mut self, pair: &Pair) -> Option<Test> {
        let mut lines = Vec::new();
        for line in children(pair, Rule::test_line) {
            lines.push((span(&line), self.test_line(&line.into_inner().next()?)?));
        }
        let has_errors = !self.broken_in(pair, Rule::bad_test_line).is_empty();
        Some(Test { name: self.text_in(pair)?, agent: name_in(pair), lines, has_errors })
    }

    fn test_line(&mut self, pair: &Pair) -> Option<Move> {
        let has = |rule| child(pair, rule).is_some();
        let once = has(Rule::k_once);
        Some(match pair.as_rule() {
            Rule::given => {
                Move::Given(children(pair, Rule::assignment).map(|each| self.assignment(&each)).collect::<Option<_>>()?)
            }
            Rule::acts_as => Move::As(self.expr_in(pair)?),
            Rule::at_time => Move::At(self.expr_in(pair)?),
            Rule::stub => {
                let (action, args) = self.call(&child(pair, Rule::call)?)?;
                let gives = if has(Rule::k_fails) { Err(self.texts_in(pair)?) } else { Ok(self.expr_in(pair)?) };
                Move::Stub { action, args, gives, once }
            }
            Rule::answer => Move::Answer { to: name_in(pair), value: self.expr_in(pair)?, once },
            Rule::model_line if has(Rule::k_picks) => {
                Move::Picks(children(pair, Rule::call).map(|call| self.call(&call)).collect::<Option<_>>()?)
            }
            Rule::model_line if has(Rule::k_says) => Move::Says(self.text_in(pair)?),
            Rule::model_line => Move::Consulted { purpose: name_in(pair), value: self.expr_in(pair)?, once },
            Rule::user_line if has(Rule::k_says) => Move::UserSays(self.text_in(pair)?),
            Rule::user_line if has(Rule::k_requires) => Move::Requires(self.text_in(pair)?),
            Rule::user_line if has(Rule::k_disputes) => Move::Disputes(self.target(&child(pair, Rule::target)?)?),
            Rule::user_line => {
                self.assignment(&child(pair, Rule::assignment)?).map(|(target, value)| Move::Corrects(target, value))?
            }
            Rule::wait => Move::Wait(literal_in(pair, Rule::duration)?),
            Rule::new_run => Move::NewRun,
            Rule::verdict => Move::Approves(pair.as_str() == "approve"),
            Rule::outcome => Move::Outcome { happened: !has(Rule::not), result: self.expr_in(pair) },
            Rule::expect => Move::Expect(self.expectation(pair)?),
            Rule::against => Move::AnyModel(literal_in(pair, Rule::number)),
            Rule::always => Move::Always { on: name_in(pair), holds: self.expr_in(pair)? },
            _ => return None,
        })
    }

    fn expectation(&mut self, pair: &Pair) -> Option<Expectation> {
        let inner = pair.clone().into_inner().nth(1)?;
        Some(match inner.as_rule() {
            Rule::denied => {
                let rule = self.text_in(&inner).map(|text| Name { text: text.literal(), span: text.span });
                Expectation::Denied { action: name_in(&inner)?, rule: rule.or(names_in(&inner).into_iter().nth(1)) }
            }
            Rule::offered => {
                Expectation::Offered { actions: names_in(&inner), wanted: child(&inner, Rule::not).is_none() }
            }
            Rule::status => Expectation::Status {
                status: name(&child(&inner, Rule::status_word)?),
                wanted: child(&inner, Rule::not).is_none(),
                kind: name_in(&inner),
                words: self.text_in(&inner),
            },
            _ => Expectation::Holds(self.expr_in(pair)?),
        })
    }

    fn assignment(&mut self, pair: &Pair) -> Option<(Target, Expr)> {
        Some((self.target(&child(pair, Rule::target)?)?, self.expr_in(pair)?))
    }

    fn call(&mut self, pair: &Pair) -> Option<(Name, Vec<(Name, Expr)>)> {
        Some((name_in(pair)?, self.entries(pair)?))
    }
}
