//! A `deny` or an `ask` that the gate lets fall silent: for an optional value that is left out, or for a fact at a stage
//! that waits for none.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::Name;

use super::entries::Stop;
use super::flow::{Absent, Need};
use super::{Checker, Declared, Remark};
use crate::entry::Kind;
use crate::{Fault, Stage};

fn is_about_an_action(stage: Stage) -> bool {
    stage.adds().contains(&"action")
}

impl Checker<'_> {
    pub(super) fn check_lapses(&mut self, stops: &[Stop]) {
        // Another rule may fire in just that case.
        let mut handlers: BTreeMap<&Absent, Vec<&Stop>> = BTreeMap::new();
        for stop in stops {
            for what in &stop.flow.handled {
                handlers.entry(what).or_default().push(stop);
            }
        }
        let (mut remarks, mut reported) = (Vec::new(), BTreeSet::new());
        for stop in stops {
            remarks.extend(self.comes_too_late(stop));
            for need in stop.flow.lapses() {
                let mut others = handlers.get(&need.what).cloned().unwrap_or_default();
                others.retain(|other| {
                    let comes_first = other.stage < stop.stage && is_about_an_action(other.stage);
                    let is_asked = other.stage == stop.stage || (comes_first && is_about_an_action(stop.stage));
                    is_asked && !(need.is_negated && other.place == stop.place)
                });
                if let Some(remark) = self.unhandled(stop, &need, &others)
                    && reported.insert((need.place.module, need.place.start))
                {
                    remarks.push(remark);
                }
            }
        }
        self.found.remarks.extend(remarks);
    }

    /// A remark, if the read may find nothing and none of the other rules then steps in.
    fn unhandled(&self, stop: &Stop, need: &Need, others: &[&Stop]) -> Option<Remark> {
        if matches!(need.what, Absent::Fact(_)) && stop.stage.waits_for_facts() {
            return None;
        }
        if !is_about_an_action(stop.stage) {
            return others.is_empty().then(|| self.lapse(stop, need, None));
        }
        let actions = match &need.actions {
            Some(own) => self.actions.common(own, &stop.flow.actions),
            None => stop.flow.actions.clone(),
        };
        let is_unhandled = |action: &usize| !others.iter().any(|other| other.flow.actions.has(*action));
        let action = match &need.what {
            Absent::Lacking(_, action) => Some(*action).filter(is_unhandled),
            Absent::Argument(name) => {
                let optional = self.actions.with_optional.get(&**name)?;
                actions.iter().filter(is_unhandled).find(|action| optional.has(*action))
            }
            Absent::Fact(_) | Absent::Input(_) | Absent::Field(_) => actions.iter().find(is_unhandled),
        };
        Some(self.lapse(stop, need, Some(&self.actions.list[action?].name)))
    }

    fn lapse(&self, stop: &Stop, need: &Need, action: Option<&Name>) -> Remark {
        let rule = if stop.kind == Kind::Ask { "`ask`" } else { "`deny`" };
        let name = action.cloned().unwrap_or_default();
        let (absent, fix, declared) = match &need.what {
            Absent::Fact(fact) => (
                format!("the fact `{fact}` is not known, since `belay.{}` waits for no fact", stop.stage.name()),
                "add a rule that fires without the fact".into(),
                Some(Declared::Value(fact.clone())),
            ),
            Absent::Input(input) => (
                format!("the optional input `{input}` is not given"),
                "give the input a default, or use `object.get`".into(),
                Some(Declared::Value(input.clone())),
            ),
            Absent::Argument(param) => (
                format!("`{name}` is called without its optional argument `{param}`"),
                format!("make it required, or use `object.get(input.args, \"{param}\", DEFAULT)`"),
                Some(Declared::Param(name, param.clone())),
            ),
            Absent::Field(path) => (
                format!("the optional field `{path}` is left out"),
                "make it required, or use `object.get`".into(),
                action.cloned().map(Declared::Action),
            ),
            Absent::Lacking(param, _) => {
                let message = format!("the {rule} never fires for `{name}`, which has no argument `{param}`");
                let help = "take the action off the list, or give it a rule of its own";
                let remark = self.remark(Fault::MayLapse, need.place, message, help);
                return Remark { declared: Some(Declared::Action(name)), ..remark };
            }
        };
        let message = format!("the {rule} does not fire if {absent}");
        let help = format!("{fix}; if that is meant, say so first with `!= null`");
        Remark { declared, ..self.remark(Fault::MayLapse, need.place, message, help) }
    }

    /// A rule on writes that could have been asked before the call, and is asked after it.
    fn comes_too_late(&self, stop: &Stop) -> Option<Remark> {
        let is_late = stop.stage == Stage::Result && !stop.flow.reads_result;
        let write = stop
            .flow
            .actions
            .iter()
            .filter(|_| is_late)
            .map(|action| &self.actions.list[action])
            .find(|action| !action.is_read())?;
        let message = format!("this rule reads no result, yet is asked only after `{}` has taken effect", write.name);
        let remark =
            self.remark(Fault::MayLapse, stop.place, message, "to stop the call itself, move the rule to `belay.call`");
        Some(Remark { declared: Some(Declared::Action(write.name.clone())), ..remark })
    }
}
