//! A `deny` or an `ask` that does not fire when something that it reads is absent.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::Name;

use super::actions::Actions;
use super::entries::Stop;
use super::flow::{Absent, Need};
use super::guarantees::Guarantees;
use super::{Checker, Declared, Remark};
use crate::slice::Kind;
use crate::{Fault, Stage};

impl Checker<'_> {
    pub(super) fn check_lapses(&mut self, stops: &[Stop]) {
        // Another rule may fire in just that case.
        let mut handlers: BTreeMap<&Absent, Vec<&Stop>> = BTreeMap::new();
        for stop in stops {
            stop.flow.handled.iter().for_each(|what| handlers.entry(what).or_default().push(stop));
        }
        let mut guarantees = std::cell::LazyCell::new(|| Guarantees::of(self.agent));
        let (mut remarks, mut reported) = (Vec::new(), BTreeSet::new());
        for stop in stops {
            remarks.extend(self.comes_too_late(stop));
            for need in stop.flow.lapses().filter(|need| !need.only_in_opa || !stop.flow.tested.contains(&need.what)) {
                let is_asked = |other: &&&Stop| {
                    other.stage == stop.stage
                        || (other.stage < stop.stage
                            && [other, &&stop].iter().all(|each| each.stage.adds().contains(&"action")))
                };
                let others: Vec<&&Stop> = handlers
                    .get(&need.what)
                    .into_iter()
                    .flatten()
                    .filter(is_asked)
                    .filter(|other| !need.only_in_opa || other.place != stop.place)
                    .collect();
                let actions = need
                    .actions
                    .as_ref()
                    .map_or(stop.flow.actions.clone(), |own| self.actions.common(own, &stop.flow.actions));
                let exposed = match stop.stage.adds().contains(&"action") {
                    true => self
                        .exposed(
                            &need,
                            &actions,
                            &|action| others.iter().any(|other| other.flow.actions.has(action)),
                            &mut guarantees,
                        )
                        .map(Some),
                    false => {
                        let is_certain = matches!(&need.what, Absent::Fact(fact) if stop.stage == Stage::Finish && guarantees.at_finish(fact));
                        (others.is_empty() && !is_certain).then_some(None)
                    }
                };
                if let Some(action) = exposed.filter(|_| reported.insert((need.place.module, need.place.start))) {
                    remarks.push(self.lapse(stop, &need, action.map(|action| &self.actions.list[action].name)));
                }
            }
        }
        self.found.remarks.extend(remarks);
    }

    /// An action for which the read may find nothing, and no other rule steps in.
    fn exposed(
        &self,
        need: &Need,
        actions: &Actions,
        is_handled: &dyn Fn(usize) -> bool,
        guarantees: &mut Guarantees,
    ) -> Option<usize> {
        let mut unhandled = actions.iter().filter(|action| !is_handled(*action));
        match &need.what {
            Absent::Lacking(_, action) => Some(*action).filter(|action| !is_handled(*action)),
            Absent::Fact(fact) => unhandled.find(|action| !guarantees.at_call(*action, fact)),
            Absent::Argument(name) => {
                unhandled.find(|action| self.actions.with_optional.get(&**name).is_some_and(|all| all.has(*action)))
            }
            Absent::Input(_) | Absent::Field(_) => unhandled.next(),
        }
    }

    fn lapse(&self, stop: &Stop, need: &Need, action: Option<&Name>) -> Remark {
        let rule = if stop.kind == Kind::Ask { "`ask`" } else { "`deny`" };
        let (name, on_purpose) =
            (action.cloned().unwrap_or_default(), "if that is meant, test for it first, on a line of its own");
        let (absent, fix, declared) = match &need.what {
            Absent::Fact(fact) if action.is_some() => {
                let known = if self.agent.is_keyed(fact) { format!("{fact}[…]") } else { fact.to_string() };
                let absent = format!("`{name}` is called before the fact `{fact}` is known");
                (
                    absent,
                    format!("add `requires known({known})` to the action, or a rule that fires without the fact"),
                    Some(Declared::Action(name)),
                )
            }
            Absent::Fact(fact) => (
                format!("the fact `{fact}` is not known"),
                "add a rule that fires without the fact".into(),
                Some(Declared::Value(fact.clone())),
            ),
            Absent::Input(input) => (
                format!("the optional input `{input}` is not given"),
                "give the input a default, or use `object.get`".into(),
                Some(Declared::Value(input.clone())),
            ),
            Absent::Argument(param) => {
                let absent = format!("`{name}` is called without its optional argument `{param}`");
                (
                    absent,
                    format!("make it required, or use `object.get(input.args, \"{param}\", DEFAULT)`"),
                    Some(Declared::Param(name, param.clone())),
                )
            }
            Absent::Field(path) => (
                format!("the optional field `{path}` is left out"),
                "make it required, or use `object.get`".into(),
                action.cloned().map(Declared::Action),
            ),
            Absent::Lacking(param, _) => {
                let message = format!("the {rule} never fires for `{name}`, which has no argument `{param}`");
                let remark = self.remark(
                    Fault::MayLapse,
                    need.place,
                    message,
                    "take the action off the list, or give it a rule of its own",
                );
                return Remark { declared: Some(Declared::Action(name)), ..remark };
            }
        };
        let (message, help) = match need.only_in_opa {
            true => (
                format!("if {absent}, this {rule} fires in Belay but not in OPA"),
                "put the test in a rule of its own and negate that rule, which means the same in both".into(),
            ),
            false => (format!("the {rule} does not fire if {absent}"), format!("{fix}; {on_purpose}")),
        };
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
