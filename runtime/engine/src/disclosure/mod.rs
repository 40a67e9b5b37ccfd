//! The door of disclosure: what each audience is shown of a run.
//!
//! A value's provenance says whether it is hidden: a `hidden` fact, an argument that is filled from one, or the part
//! of a result that becomes one. Text from outside has no provenance within it, so it is searched for those values.
//! Only what the author quotes, in a text or in the output, passes.

pub(crate) mod events;
pub(crate) mod excerpts;
pub(crate) mod fate;
pub(crate) mod handles;
pub(crate) mod notation;
pub(crate) mod parts;
pub(crate) mod picture;
mod question;
pub(crate) mod report;

use std::borrow::Cow;

use belay_ir::{Condition, Expr, FactRef, Name, Value, Via};

use crate::log::{CallId, Wait, WaitsOn};
use crate::provenance::placeholder;
use crate::query::waits::Waits;
use crate::state::State;
use crate::state::hidden::{HiddenValues, is_distinctive};
use crate::state::view::View;

/// Whom something is rendered for. Only an admin is shown `hidden` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Model,
    Owner,
    Approver,
    Admin,
}

/// The one renderer of a run's values and texts.
#[derive(Clone, Copy)]
pub(crate) struct Disclosure<'a> {
    pub(crate) state: &'a State,
    /// The audience may see everything, or there is nothing to keep from it.
    is_open: bool,
}

impl<'a> Disclosure<'a> {
    pub(crate) fn new(state: &'a State, audience: Audience) -> Self {
        Self { state, is_open: audience == Audience::Admin || !state.catalog.has_hidden_facts() }
    }

    pub(crate) fn hides(self, fact: &str) -> bool {
        !self.is_open && self.state.catalog.is_hidden(fact)
    }

    /// A value of an input or a fact, or all the entries of a keyed one.
    pub(crate) fn fact(self, fact: &FactRef, value: &Value) -> Value {
        match value {
            _ if self.is_open => value.clone(),
            Value::Map(entries) if self.state.catalog.is_whole_map(fact) => {
                let entry = |(key, item): (&Name, &Value)| {
                    (self.name(key), self.fact(&FactRef { key: Some(key.clone()), ..fact.clone() }, item))
                };
                entries.iter().map(entry).collect()
            }
            _ if self.hides(&fact.name) => placeholder(&fact.name).as_str().into(),
            _ => match self.state.facts.get(fact).and_then(|entry| entry.source.call()) {
                Some(id) => self.value(&scrub(value, &[&self.state.calls[id].hidden], Numbers::Distinctive)),
                None => self.value(value),
            },
        }
    }

    pub(crate) fn fact_ref(self, fact: &FactRef) -> FactRef {
        FactRef { name: fact.name.clone(), key: fact.key.as_ref().map(|key| self.name(key)) }
    }

    pub(crate) fn args(self, action: &str, args: &Value) -> Value {
        match self.is_open {
            true => args.clone(),
            false => self.value(&self.state.catalog.provenance(action).hide_args(args)),
        }
    }

    pub(crate) fn result(self, id: CallId, result: &Value) -> Value {
        if self.is_open {
            return result.clone();
        }
        let call = &self.state.calls[id];
        let shown = self.state.catalog.provenance(&call.proposal.action).hide_parts(result, &mut |_, _| {});
        self.value(&scrub(&shown, &[&call.hidden], Numbers::All))
    }

    /// The run's output, in which the author may have put a hidden value.
    pub(crate) fn output(self, output: &Value) -> Value {
        let Some(expr) = self.state.agent().output.as_ref().filter(|_| !self.is_open) else { return output.clone() };
        let quoted = self.state.catalog.reveals(expr, None);
        scrub(output, &[&self.state.hidden.except(|fact| quoted.contains(fact))], Numbers::Distinctive)
    }

    /// Any other value, which may have come from outside.
    pub(crate) fn value(self, value: &Value) -> Value {
        if self.is_open { value.clone() } else { scrub(value, &self.known_values(), Numbers::Distinctive) }
    }

    /// One of the author's texts. What it quotes on purpose stays.
    pub(crate) fn say(self, text: &Expr) -> String {
        let view = View::of(self.state);
        match text {
            Expr::Text(parts) if !self.is_open => parts.iter().map(|part| self.say(part)).collect(),
            Expr::Const(_) => view.say(text),
            _ if self.is_open || !self.state.catalog.reveals(text, None).is_empty() => view.say(text),
            _ => self.text(&view.say(text)),
        }
    }

    /// A message, which may hold words of the author's, of a policy's and of a tool's.
    pub(crate) fn text(self, text: &str) -> String {
        self.scrub_message(text, self.known_values())
    }

    /// A message about one call, which may echo its hidden arguments however short they are.
    pub(crate) fn text_about(self, id: Option<CallId>, text: &str) -> String {
        let mut values = self.known_values();
        values.extend(id.and_then(|id| self.state.calls.get(id)).map(|call| &call.hidden));
        self.scrub_message(text, values)
    }

    pub(crate) fn name(self, name: &Name) -> Name {
        if self.is_open { name.clone() } else { scrub_text(name, &self.known_values()).into() }
    }

    pub(crate) fn wait(self, wait: &Wait) -> Wait {
        if self.is_open {
            return wait.clone();
        }
        // The agent that is asking knows what is hidden in its own call.
        if let WaitsOn::Sub(call) = wait.on
            && let Some(sub) = self.state.subs.get(&call)
        {
            let inner = sub.wait.iter().chain(&sub.other_waits).find(|inner| inner.id == wait.id).cloned();
            let outcomes = || Waits { state: sub, path: &[] }.requests().into_iter();
            if let Some(inner) = inner.or_else(|| outcomes().find(|inner| inner.call == wait.call)) {
                return Wait { id: wait.id.clone(), on: wait.on.clone(), ..Self { state: sub, ..self }.wait(&inner) };
            }
        }
        let mut shown = wait.clone();
        shown.prompt = self.text_about(wait.call_id(), &wait.prompt);
        shown.expects = wait.expects.as_deref().map(|ty| self.text(ty));
        shown.rules = wait.rules.iter().map(|rule| self.text(rule)).collect();
        shown.call = wait.call.as_ref().map(|(action, args)| match self.state.catalog.action(action) {
            Some(_) => (action.clone(), self.args(action, args)),
            None => (action.clone(), self.output(args)),
        });
        if let WaitsOn::Approval(subject) = &mut shown.on {
            *subject = without_digest(subject);
        }
        shown
    }

    /// Those of this agent, and of the sub-agents that are at work for it.
    fn known_values(self) -> Vec<&'a HiddenValues> {
        let mut values = Vec::new();
        let mut pending = Vec::from_iter((!self.is_open).then_some(self.state));
        while let Some(state) = pending.pop() {
            values.push(&state.hidden);
            pending.extend(state.subs.values());
        }
        values
    }

    fn scrub_message(self, text: &str, values: Vec<&HiddenValues>) -> String {
        if self.is_open || scrub_text(text, &values) == text {
            return text.into();
        }
        scrub_around(text, &self.quotations(), &values)
    }

    /// Each hidden value that one of the author's texts quotes, with the author's words on both sides of it.
    fn quotations(self) -> Vec<String> {
        let (state, agent) = (self.state, self.state.agent());
        let checks = agent.checkpoints.iter().flat_map(|checkpoint| &checkpoint.checks);
        let on_calls = agent.actions.iter().flat_map(|action| &action.constraints);
        let conditions =
            agent.criteria().iter().chain(&agent.hard).chain(&agent.assumptions).chain(checks).chain(on_calls);
        let ladders = agent.triggers.iter().map(|trigger| &trigger.ladder);
        let corrections = ladders.chain(agent.checkpoints.iter().map(|checkpoint| &checkpoint.otherwise)).flatten();
        let descriptions = conditions.filter_map(|condition: &Condition| condition.description.as_ref());

        let mut quotations = Vec::new();
        for text in descriptions.chain(corrections.filter_map(|correction| correction.text())) {
            quoted_in(View::of(state), text, None, &mut quotations);
        }
        for id in &state.calls.open {
            if let Some(action) = state.action_of(*id)
                && let Via::User(question) = &action.via
            {
                quoted_in(
                    View::of(state).with_args(state.calls[*id].arg_map()),
                    question,
                    Some(&action.name),
                    &mut quotations,
                );
            }
        }
        quotations
    }
}

fn quoted_in(view: View, text: &Expr, action: Option<&str>, quotations: &mut Vec<String>) {
    let Expr::Text(parts) = text else { return };
    let literal = |position: Option<usize>| match position.and_then(|position| parts.get(position)) {
        Some(Expr::Const(words)) => words.to_text(),
        _ => String::new(),
    };
    for (position, part) in parts.iter().enumerate() {
        let (before, after) = (literal(position.checked_sub(1)), literal(Some(position + 1)));
        let has_words = before.chars().chain(after.chars()).any(char::is_alphabetic);
        if has_words && !view.state().catalog.reveals(part, action).is_empty() {
            quotations.push(format!("{before}{}{after}", view.say(part)));
        }
    }
}

fn scrub_around(text: &str, quotations: &[String], values: &[&HiddenValues]) -> String {
    let Some((quotation, others)) = quotations.split_first() else { return scrub_text(text, values).into_owned() };
    Vec::from_iter(text.split(quotation).map(|rest| scrub_around(rest, others, values))).join(quotation)
}

fn scrub_text<'t>(text: &'t str, values: &[&HiddenValues]) -> Cow<'t, str> {
    let mut shown = Cow::Borrowed(text);
    for values in values {
        if let Cow::Owned(scrubbed) = values.scrub(&shown) {
            shown = scrubbed.into();
        }
    }
    shown
}

/// Which numbers are taken for a hidden one that they equal. Outside its own call, a small one is a coincidence.
#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    All,
    Distinctive,
}

fn scrub(value: &Value, values: &[&HiddenValues], numbers: Numbers) -> Value {
    match value {
        _ if values.iter().all(|values| values.is_empty()) => value.clone(),
        Value::Null | Value::Bool(_) => value.clone(),
        Value::Number(_) if numbers == Numbers::Distinctive && !is_distinctive(value) => value.clone(),
        Value::List(items) => Value::List(items.iter().map(|item| scrub(item, values, numbers)).collect()),
        Value::Map(fields) => {
            fields.iter().map(|(key, item)| (scrub_text(key, values).into(), scrub(item, values, numbers))).collect()
        }
        leaf => match scrub_text(&leaf.to_text(), values) {
            Cow::Owned(scrubbed) => scrubbed.as_str().into(),
            Cow::Borrowed(_) => leaf.clone(),
        },
    }
}

/// A digest of a few values gives them away to whoever tries them all.
fn without_digest(subject: &str) -> String {
    let is_digest = |word: &&str| word.len() >= 16 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    Vec::from_iter(subject.split(' ').filter(|word| !is_digest(word))).join(" ")
}
