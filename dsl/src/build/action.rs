//! Actions and their clauses.

use super::{Builder, Pair, child, children, literal, literal_in, name, name_in, names_in, span};
use crate::ast::{Action, Clause, Fill, Paging, Param, Provide, Target, Via};
use crate::grammar::Rule;

impl Builder {
    pub(super) fn action(&mut self, pair: Pair) -> Option<Action> {
        let mut action =
            Action { name: name_in(&pair)?, doc: self.doc(&pair).unwrap_or_default(), ..Action::default() };
        for part in pair.clone().into_inner() {
            match part.as_rule() {
                Rule::param => action.params.push(self.param(&part)?),
                Rule::ty => action.result = Some(self.ty(&part)?),
                _ => {
                    let keyword = part.clone().into_inner().next();
                    action.clauses.extend(
                        keyword.and_then(|keyword| Some((name(&keyword), self.clause(&part, keyword.as_str())?))),
                    );
                }
            }
        }
        action.has_errors = !self.broken_in(&pair, Rule::bad_clause).is_empty();
        Some(action)
    }

    fn param(&mut self, pair: &Pair) -> Option<Param> {
        let mut fill = Fill::Model;
        for part in pair.clone().into_inner() {
            match part.as_rule() {
                Rule::among => fill = Fill::Among(self.expr_in(&part)?),
                Rule::each => fill = Fill::Each(self.expr_in(&part)?),
                Rule::bound => fill = Fill::Bound(self.expr_in(&part)?),
                _ => {}
            }
        }
        Some(Param { field: self.field(pair)?, fill, prose: child(pair, Rule::k_prose).as_ref().map(span) })
    }

    fn clause(&mut self, pair: &Pair, keyword: &str) -> Option<Clause> {
        Some(match pair.as_rule() {
            Rule::tags => Clause::Tags(children(pair, Rule::tag).filter_map(|tag| name_in(&tag)).collect()),
            Rule::hint if keyword == "use_when" => Clause::UseWhen(self.text_in(pair)?),
            Rule::hint => Clause::AvoidWhen(self.text_in(pair)?),
            Rule::sample if keyword == "example" => Clause::Example(self.text_in(pair)?, self.expr_in(pair)),
            Rule::sample => Clause::Counterexample(self.text_in(pair)?, self.expr_in(pair)),
            Rule::effect => Clause::Effect(name_in(pair)?, names_in(pair).into_iter().nth(1)),
            Rule::untrusted => Clause::Untrusted,
            Rule::requires => Clause::Requires(self.expr_in(pair)?),
            Rule::via => Clause::Via(self.via(&pair.clone().into_inner().nth(1)?)?),
            Rule::http_header => Clause::Header(self.text_in(pair)?, self.expr_in(pair)?),
            Rule::fails => Clause::FailsWhen(self.expr_in(pair)?),
            Rule::provides => Clause::Provides(Provide {
                verified: child(pair, Rule::k_verified).as_ref().map(span),
                target: self.target(&child(pair, Rule::target)?)?,
                value: self.expr_in(pair)?,
                clauses: self.iterations(pair)?,
            }),
            Rule::invalidates => {
                Clause::Invalidates(children(pair, Rule::target).map(|t| self.target(&t)).collect::<Option<_>>()?)
            }
            Rule::timeout => Clause::Timeout(literal_in(pair, Rule::duration)?),
            Rule::retry => Clause::Retry(literal_in(pair, Rule::number)?),
            Rule::rate => Clause::Rate(literal_in(pair, Rule::number)?, literal_in(pair, Rule::duration)?),
            Rule::fallback => Clause::Fallback(name_in(pair)?),
            Rule::probe => Clause::Probe(name_in(pair)?),
            Rule::undo => Clause::Undo(name_in(pair)?, self.entries(pair)?),
            Rule::poll => {
                let mut durations = children(pair, Rule::duration).map(|duration| literal(&duration));
                Clause::Poll { every: durations.next()?, within: durations.next()?, until: self.expr_in(pair)? }
            }
            Rule::pages => {
                let by = name_in(pair).map_or(Paging::Link, |param| Paging::Param(param, self.expr_in(pair)));
                Clause::Pages(by, literal_in(pair, Rule::number)?)
            }
            _ => return None,
        })
    }

    pub(super) fn target(&mut self, pair: &Pair) -> Option<Target> {
        Some(Target { name: name_in(pair)?, key: self.expr_in(pair) })
    }

    fn via(&mut self, pair: &Pair) -> Option<Via> {
        Some(match pair.as_rule() {
            Rule::via_http => Via::Http {
                server: name_in(pair)?,
                method: names_in(pair).pop()?,
                path: self.text_in(pair)?,
                form: child(pair, Rule::k_form).as_ref().map(span),
            },
            Rule::via_mcp => Via::Mcp { server: name_in(pair)?, tool: self.text_in(pair)? },
            Rule::via_command => Via::Command(self.texts_in(pair)?),
            Rule::via_address => Via::Address(pair.clone().into_inner().next()?.as_str().into(), self.text_in(pair)?),
            Rule::via_eval => Via::Eval(self.expr_in(pair)?),
            Rule::via_user => Via::User(self.text_in(pair)?),
            Rule::via_agent => Via::Agent(name_in(pair)?),
            Rule::k_model => Via::Model,
            Rule::k_host => Via::Host,
            _ => return None,
        })
    }
}
