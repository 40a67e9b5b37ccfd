//! The fold over what a person says and changes.

use belay_ir::{FactRef, Signal, Value};

use super::State;
use super::facts::Flaw;
use super::transcript::Turn;
use crate::log::{Alarm, Event, Requirement};

impl State {
    /// `None` if the event is of another family.
    pub(super) fn apply_person(&mut self, event: &Event) -> Option<Result<(), String>> {
        match event {
            Event::Message { text, sort } => {
                self.transcript.push(Turn::User(text.clone()));
                self.inbox.extend(sort.then(|| text.clone()));
                self.turn += 1;
                self.owes_reply = true;
                self.funnel.needs.clear();
                self.course.question = None;
                self.progress();
                if self.agent().goal.is_none() {
                    self.baseline = self.spent();
                }
            }
            Event::MessageSorted { .. } => drop(self.inbox.pop_front()),
            Event::NewTask { message } => self.ending.new_task = Some(message.clone()),
            Event::Said { text } => (self.ending.reply, self.owes_reply) = (Some(text.clone()), false),
            Event::UserSet { fact, value, quote } => self.user_set(fact, value, quote.as_deref()),
            Event::Disputed { fact, .. } => {
                self.refute(self.facts.within(fact).map(|(fact, _)| fact.clone()).collect());
                self.mark(fact, &Flaw::Refuted);
                self.changed_by_user(Signal::FactInvalid, fact, format!("the user says that {fact} is wrong"));
            }
            Event::ConstraintAdded { constraint } => {
                let fact =
                    if let Requirement::Compare { path, .. } = &constraint.requirement { path.first() } else { None };
                let message = format!("the user added {}: {}", constraint.name, constraint.requirement);
                let facts = fact.map(FactRef::whole).into_iter().collect();
                self.constraints.push(constraint.clone());
                self.course.constraints_added += 1;
                self.raise_for_user(Alarm { facts, ..Alarm::new(Signal::ConstraintAdded, fact, message) });
            }
            Event::ConstraintDropped { name } => {
                self.constraints.retain(|constraint| constraint.name != *name);
                self.ending.output = None;
                // Whatever it ruled out is open again.
                self.tried
                    .values_mut()
                    .flat_map(|tried| tried.paths.values_mut())
                    .for_each(|path| path.failures.clear());
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    fn user_set(&mut self, fact: &FactRef, value: &Value, quote: Option<&str>) {
        let replaces = self.facts.get(fact).is_some_and(|old| old.value != *value);
        let is_input = self.agent().input(&fact.name).is_some();
        if replaces {
            self.refute(vec![fact.clone()]);
        }
        // A value that a model worked out from the user's words is only the model's reading of them.
        self.set_by_user(fact, value, quote.is_none_or(|quote| quote.contains(&value.to_text())));
        self.admitted &= !is_input;
        self.ending.output = None;
        self.progress();
        if replaces {
            let signal = if is_input { Signal::GoalChanged } else { Signal::FactInvalid };
            let shown =
                if self.agent().is_hidden(&fact.name) { String::new() } else { format!(" to {}", value.brief()) };
            self.changed_by_user(signal, fact, format!("the user corrected {fact}{shown}"));
        }
    }

    fn changed_by_user(&mut self, signal: Signal, fact: &FactRef, message: String) {
        self.raise_for_user(Alarm { facts: vec![fact.clone()], ..Alarm::new(signal, Some(&fact.name), message) });
    }

    fn raise_for_user(&mut self, alarm: Alarm) {
        self.review_undos_again();
        self.ending.output = None;
        self.course.corrected = false;
        self.course.question = None;
        self.progress();
        self.course.raise(alarm.signed(self.events));
    }
}
