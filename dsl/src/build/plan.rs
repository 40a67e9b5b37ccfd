//! Plans, checkpoints and triggers.

use super::agent::selection_in;
use super::{Builder, Pair, child, children, literal_in, name, name_in, names_in, span};
use crate::ast::{Checkpoint, Correction, Due, Generated, Name, Plan, Setting, Step, Trigger};
use crate::grammar::Rule;

impl Builder {
    pub(super) fn plan(&mut self, pair: &Pair) -> Option<Plan> {
        Some(Plan {
            keyword: span(&child(pair, Rule::k_plan)?),
            name: name_in(pair),
            when: self.expr_in(pair),
            why: children(pair, Rule::why).map(|why| self.text_in(&why)).collect::<Option<_>>()?,
            steps: children(pair, Rule::step).map(|step| self.step(&step)).collect::<Option<_>>()?,
            broken: self.broken_in(pair, Rule::bad_plan_part),
        })
    }

    fn step(&mut self, pair: &Pair) -> Option<Step> {
        Some(Step {
            name: name_in(pair)?,
            description: self.description(pair),
            using: children(pair, Rule::using).flat_map(|using| selection_in(&using)).collect(),
            after: children(pair, Rule::after).flat_map(|after| names_in(&after)).collect(),
            until: children(pair, Rule::until).map(|until| self.expr_in(&until)).collect::<Option<_>>()?,
            has_errors: !self.broken_in(pair, Rule::bad_step_part).is_empty(),
        })
    }

    pub(super) fn generated(&mut self, pair: &Pair) -> Option<Generated> {
        Some(Generated { keyword: span(&child(pair, Rule::k_generated)?), settings: self.settings(pair)? })
    }

    pub(super) fn settings(&mut self, block: &Pair) -> Option<Vec<(Name, Setting)>> {
        let mut settings = Vec::new();
        for setting in children(block, Rule::setting) {
            let value = match (child(&setting, Rule::range), literal_in(&setting, Rule::duration)) {
                (Some(range), _) => Setting::Range(self.range(&range)?),
                (_, Some(duration)) => Setting::Duration(duration),
                _ => literal_in(&setting, Rule::number).map_or(Setting::Flag, Setting::Number),
            };
            settings.push((name_in(&setting)?, value));
        }
        Some(settings)
    }

    pub(super) fn checkpoint(&mut self, pair: &Pair) -> Option<Checkpoint> {
        let due = (child(pair, Rule::due_after).and_then(|after| name_in(&after)).map(Due::After))
            .or_else(|| name_in(&child(pair, Rule::due_before)?).map(Due::Before))
            .or_else(|| literal_in(&child(pair, Rule::every)?, Rule::number).map(Due::Every))?;
        Some(Checkpoint {
            name: name_in(pair)?,
            due,
            checks: self.criteria(pair)?,
            otherwise: children(pair, Rule::otherwise)
                .map(|o| Some((span(&o), self.ladder_in(&o)?)))
                .collect::<Option<_>>()?,
            has_errors: !self.broken_in(pair, Rule::bad_check_part).is_empty(),
        })
    }

    pub(super) fn trigger(&mut self, pair: &Pair) -> Option<Trigger> {
        Some(Trigger {
            event: name_in(pair)?,
            subject: names_in(pair).into_iter().nth(1),
            count: literal_in(pair, Rule::number),
            when: self.expr_in(pair),
            ladder: self.ladder_in(pair)?,
        })
    }

    fn ladder_in(&mut self, pair: &Pair) -> Option<Vec<Correction>> {
        let rungs = child(pair, Rule::ladder)?.into_inner().filter(|rung| rung.as_rule() != Rule::k_then);
        rungs.map(|rung| self.correction(&rung)).collect()
    }

    fn correction(&mut self, pair: &Pair) -> Option<Correction> {
        Some(match pair.as_rule() {
            Rule::k_retry => Correction::Retry,
            Rule::replan => Correction::Replan {
                scope: name(&pair.clone().into_inner().nth(1)?),
                probe: child(pair, Rule::k_probe).is_some(),
            },
            Rule::clarify => Correction::Clarify(self.text_in(pair)?),
            Rule::rollback => Correction::Rollback(name_in(pair)),
            Rule::interrupt => Correction::Interrupt(self.text_in(pair)),
            _ => return None,
        })
    }
}
