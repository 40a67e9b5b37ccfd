//! Agents and their members.

use super::{Builder, Pair, child, children, literal, literal_in, name, name_in, names_in, span};
use crate::ast::{Agent, Constraint, Criterion, Fact, Filter, Goal, Input, Ledger, Research, Selector, Window};
use crate::grammar::Rule;

impl Builder {
    pub(super) fn agent(&mut self, pair: Pair) -> Option<Agent> {
        let mut agent = Agent { name: name_in(&pair)?, doc: self.doc(&pair).unwrap_or_default(), ..Agent::default() };
        for member in pair.clone().into_inner() {
            self.member(&mut agent, member)?;
        }
        let broken = self.broken_in(&pair, Rule::bad_member);
        agent.broken.extend(broken);
        Some(agent)
    }

    fn member(&mut self, agent: &mut Agent, pair: Pair) -> Option<()> {
        match pair.as_rule() {
            Rule::instructions => agent.instructions.push(self.text_in(&pair)?),
            Rule::model => agent.models.push((name_in(&pair)?, names_in(&pair).split_off(1))),
            Rule::policy => agent.policies.extend(self.texts_in(&pair)?),
            Rule::type_def => agent.types.push(self.type_def(&pair)?),
            Rule::input => {
                let default = child(&pair, Rule::input_default).and_then(|default| self.expr_in(&default));
                agent.inputs.push(Input { field: self.field(&pair)?, default });
            }
            Rule::fact => agent.facts.push(self.fact(&pair)?),
            Rule::let_def => agent.lets.push((name_in(&pair)?, self.expr_in(&pair)?)),
            Rule::ledger => agent.ledgers.push(Ledger {
                name: name_in(&pair)?,
                kind: name(&child(&pair, Rule::ledger_kind)?),
                amount: self.expr_in(&pair),
                on: selection_in(&child(&pair, Rule::on)?),
                key: child(&pair, Rule::ledger_key).and_then(|key| self.expr_in(&key)),
                window: match child(&pair, Rule::period) {
                    Some(period) => Window::Calendar(name_in(&period)?, self.text_in(&period)?),
                    None => Window::Last(literal_in(&pair, Rule::duration)?),
                },
            }),
            Rule::goal => {
                let (text, criteria) = (self.text_in(&pair)?, self.criteria(&pair)?);
                agent.goals.push(Goal {
                    text,
                    criteria,
                    has_errors: !self.broken_in(&pair, Rule::bad_criterion).is_empty(),
                });
            }
            Rule::output => agent.outputs.push(self.expr_in(&pair)?),
            Rule::reply => agent.replies.push(self.text_in(&pair)?),
            Rule::constraint => agent.constraints.push(Constraint {
                strength: name(&child(&pair, Rule::strength)?),
                rule: self.criterion(&pair)?,
                on: child(&pair, Rule::on).map(|on| selection_in(&on)).unwrap_or_default(),
            }),
            Rule::limits => {
                for limit in children(&pair, Rule::limit) {
                    agent.limits.push((name_in(&limit)?, self.primary(limit.into_inner().last()?)?));
                }
                self.broken_in(&pair, Rule::bad_limit);
            }
            Rule::action => agent.actions.push(self.action(pair)?),
            Rule::uses => agent.uses.extend(selection_in(&pair)),
            Rule::filter | Rule::memory => {
                pair.clone().into_inner().try_for_each(|part| self.member(agent, part))?;
                self.broken_in(&pair, Rule::bad_filter);
                self.broken_in(&pair, Rule::bad_memory);
            }
            Rule::filter_rule => agent.filters.push(Filter {
                only: child(&pair, Rule::filter_kind)?.as_str() == "only",
                selection: selection_in(&pair),
                when: self.expr_in(&pair),
                span: span(&pair),
            }),
            Rule::min_success => {
                let mut numbers = children(&pair, Rule::number).map(|number| literal(&number));
                agent.min_success.push((numbers.next()?, numbers.next()?));
            }
            Rule::recall => agent.recall.push(literal_in(&pair, Rule::number)?),
            Rule::shortlist => agent.shortlist.push((literal_in(&pair, Rule::number)?, name_in(&pair))),
            Rule::window => agent.window.push(literal_in(&pair, Rule::number)?),
            Rule::remember => {
                let lifetime = literal_in(&pair, Rule::duration)?;
                agent.remember.extend(names_in(&pair).into_iter().map(|fact| (fact, lifetime.clone())));
            }
            Rule::plan => match child(&pair, Rule::generated) {
                Some(generated) => agent.generated.push(self.generated(&generated)?),
                None => agent.plans.push(self.plan(&pair)?),
            },
            Rule::research => agent.research.push(Research {
                keyword: span(&child(&pair, Rule::k_research)?),
                question: self.expr_in(&pair),
                settings: self.settings(&pair)?,
            }),
            Rule::checkpoint => agent.checkpoints.push(self.checkpoint(&pair)?),
            Rule::trigger => agent.triggers.push(self.trigger(&pair)?),
            Rule::supervise => {
                agent.supervise.push((literal_in(&child(&pair, Rule::every)?, Rule::number)?, name_in(&pair)))
            }
            _ => {}
        }
        Some(())
    }

    fn fact(&mut self, pair: &Pair) -> Option<Fact> {
        self.broken_in(pair, Rule::bad_fact_part);
        Some(Fact {
            span: super::span(pair),
            field: self.field(pair)?,
            key: child(pair, Rule::fact_key).and_then(|key| self.type_in(&key)),
            default: child(pair, Rule::input_default).and_then(|default| self.expr_in(&default)),
            expires: child(pair, Rule::expires).and_then(|expires| literal_in(&expires, Rule::duration)),
            correctable: child(pair, Rule::correctable).is_some(),
            hidden: child(pair, Rule::hidden).is_some(),
        })
    }

    pub(super) fn criteria(&mut self, block: &Pair) -> Option<Vec<Criterion>> {
        children(block, Rule::criterion).map(|criterion| self.criterion(&criterion)).collect()
    }

    fn criterion(&mut self, pair: &Pair) -> Option<Criterion> {
        Some(Criterion { name: name_in(pair)?, description: self.description(pair), expr: self.expr_in(pair)? })
    }
}

pub(super) fn selection_in(pair: &Pair) -> Vec<Selector> {
    let selector = |item: Pair| match item.as_rule() {
        Rule::tag => name_in(&item).map(Selector::Tag),
        Rule::name => Some(Selector::Action(name(&item))),
        _ => None,
    };
    children(pair, Rule::selection).flat_map(Pair::into_inner).filter_map(selector).collect()
}
