//! What a client has of a conversation, and the AG-UI events that bring it up to date.
//!
//! A client says what it has with each request. So a first reply, a dropped connection and a page that was loaded
//! again are all one case.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::Name;
use belay_runtime::{Report, Status, WaitKind, Waiting};
use serde_json::{Value as Json, json};

use super::view::{Message, View};

pub(super) struct Client {
    /// Its messages by id, as it sent them or was sent them.
    has: BTreeMap<String, Json>,
    /// The view's messages before this one need not be sent.
    next: usize,
    /// The draft that it has some words of.
    begun: Option<String>,
    /// The message that this stream has begun and not ended.
    open: Option<String>,
    steps: BTreeSet<Name>,
    /// It has words that the thread lacks, or lacks the thread's past.
    needs_snapshot: bool,
}

impl Client {
    /// `view` is the thread before the request is heard.
    pub(super) fn new(messages: Vec<Json>, view: &View, has_news: bool) -> Self {
        let with_id = |message: Json| Some((message["id"].as_str()?.to_owned(), message));
        let has: BTreeMap<_, _> = messages.into_iter().filter_map(with_id).collect();
        let known = || view.messages.iter().chain(&view.draft);
        // One that keeps no history gets only what comes from now on.
        let first = view.messages.iter().position(|message| has.contains_key(&message.id));
        let is_withdrawn = |(id, message): (&String, &Json)| {
            message["role"] == "assistant" && id.starts_with("run_") && known().all(|own| own.id != *id)
        };
        let needs_snapshot = (first.is_none() && !has_news) || has.iter().any(is_withdrawn);
        let begun = view.draft.as_ref().map(|draft| draft.id.clone()).filter(|id| has.contains_key(id));
        let next = first.unwrap_or(view.messages.len());
        Self { has, next, begun, open: None, steps: BTreeSet::new(), needs_snapshot }
    }

    pub(super) fn update(&mut self, view: &View, events: &mut Vec<Json>) {
        let new = &view.messages[self.next..];
        let is_kept = |id: &String| new.iter().chain(&view.draft).any(|message| message.id == *id);
        // The draft of a client that has just come back may be ahead of the view's, which begins empty.
        self.needs_snapshot |= self.begun.as_ref().is_some_and(|id| !is_kept(id))
            || new.iter().any(|message| !message.is_users && self.lacking(message).is_none());
        if std::mem::take(&mut self.needs_snapshot) {
            self.close(events);
            events.push(self.snapshot(view));
        }
        for message in new.iter().filter(|message| !message.is_users) {
            self.write(message, events);
            self.close(events);
        }
        self.next = view.messages.len();
        view.draft.iter().for_each(|draft| self.write(draft, events));
        self.begun = view.draft.as_ref().map(|draft| draft.id.clone()).filter(|id| self.has.contains_key(id));
        self.show_steps(view.at_work().cloned().collect(), events);
    }

    /// The rest of a message. `None` if the client's words are not those that it begins with.
    fn lacking<'m>(&self, message: &'m Message) -> Option<&'m str> {
        let had = self.has.get(&message.id).and_then(|own| own["content"].as_str()).unwrap_or_default();
        message.text.strip_prefix(had)
    }

    fn write(&mut self, message: &Message, events: &mut Vec<Json>) {
        let Some(rest) = self.lacking(message).filter(|rest| !rest.is_empty()) else { return };
        if self.open.as_ref() != Some(&message.id) {
            self.close(events);
            events.push(json!({ "type": "TEXT_MESSAGE_START", "messageId": message.id, "role": "assistant" }));
            self.open = Some(message.id.clone());
        }
        events.push(json!({ "type": "TEXT_MESSAGE_CONTENT", "messageId": message.id, "delta": rest }));
        self.has.insert(message.id.clone(), plain(message));
    }

    fn close(&mut self, events: &mut Vec<Json>) {
        events.extend(self.open.take().map(|id| json!({ "type": "TEXT_MESSAGE_END", "messageId": id })));
    }

    /// The client's own copy of a user's message is kept, since it has their attachments.
    fn snapshot(&mut self, view: &View) -> Json {
        let mut messages = Vec::new();
        for message in &view.messages {
            let own = self.has.remove(&message.id).filter(|own| message.is_users && own["role"] == "user");
            messages.extend(own.or_else(|| (!message.text.is_empty()).then(|| plain(message))));
        }
        self.has = messages.iter().map(|each| (each["id"].as_str().unwrap_or_default().into(), each.clone())).collect();
        json!({ "type": "MESSAGES_SNAPSHOT", "messages": messages })
    }

    fn show_steps(&mut self, now: BTreeSet<Name>, events: &mut Vec<Json>) {
        events.extend(self.steps.difference(&now).map(|name| json!({ "type": "STEP_FINISHED", "stepName": name })));
        events.extend(now.difference(&self.steps).map(|name| json!({ "type": "STEP_STARTED", "stepName": name })));
        self.steps = now;
    }

    /// The last events of a stream. `ids` has the thread's and the request's. Why a run stopped is not for its user.
    pub(super) fn finish(&mut self, report: &Report, mut ids: Json, events: &mut Vec<Json>) {
        self.close(events);
        self.show_steps(BTreeSet::new(), events);
        let waits_for = report.waiting.as_ref().map(|wait| match wait.kind {
            WaitKind::Approval if !is_confirmation(wait) => "approver",
            WaitKind::Outcome => "operator",
            _ => "user",
        });
        let standing = json!({ "run": report.run, "status": report.status, "waits_for": waits_for });
        events.push(json!({ "type": "CUSTOM", "name": "belay", "value": standing }));
        if matches!(report.status, Status::Failed | Status::Interrupted) {
            return events.push(error(report.status.name()));
        }
        let interrupts = Vec::from_iter(report.open_approvals().filter(|wait| is_confirmation(wait)).map(interrupt));
        if !interrupts.is_empty() {
            ids["outcome"] = json!({ "type": "interrupt", "interrupts": interrupts });
        }
        if !report.output.is_null() {
            ids["result"] = report.output.clone();
        }
        ids["type"] = "RUN_FINISHED".into();
        events.push(ids);
    }
}

pub(super) fn is_confirmation(wait: &Waiting) -> bool {
    wait.kind == WaitKind::Approval && wait.of.as_deref() == Some("user")
}

pub(super) fn error(code: &str) -> Json {
    json!({ "type": "RUN_ERROR", "code": code, "message": "The agent cannot go on with this for now." })
}

fn plain(message: &Message) -> Json {
    json!({ "id": message.id, "role": if message.is_users { "user" } else { "assistant" }, "content": message.text })
}

fn interrupt(wait: &Waiting) -> Json {
    let schema =
        json!({ "type": "object", "properties": { "approved": { "type": "boolean" } }, "required": ["approved"] });
    json!({
        "id": wait.id,
        "reason": "confirmation",
        "message": wait.prompt,
        "responseSchema": schema,
        "metadata": { "action": wait.action, "args": wait.args },
    })
}
