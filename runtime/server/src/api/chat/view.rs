//! A conversation as its end user may see it: what each side said, and which actions are at work.

use std::collections::BTreeMap;

use belay_engine::log::{CallId, Event, Wait, WaitKind};
use belay_engine::model::Stop;
use belay_ir::Name;

pub(super) struct Message {
    pub(super) id: String,
    pub(super) is_users: bool,
    pub(super) text: String,
}

/// It is given a thread's events as its owner may see them, and keeps none but words that were meant for them.
#[derive(Default)]
pub(super) struct View {
    pub(super) messages: Vec<Message>,
    /// What the model is writing. It may yet come to nothing.
    pub(super) draft: Option<Message>,
    /// A message has asked for another run in place of this one.
    pub(super) has_new_task: bool,
    run: Name,
    events: usize,
    proposed: BTreeMap<CallId, Name>,
    at_work: BTreeMap<CallId, Name>,
    /// The user's last message has its name, and may yet get its text.
    is_named: bool,
    last_question: Option<(String, String)>,
}

impl View {
    pub(super) fn at_work(&self) -> impl Iterator<Item = &Name> {
        self.at_work.values()
    }

    pub(super) fn take(&mut self, event: &Event) {
        self.events += 1;
        match event {
            Event::Started { run, .. } => {
                let messages = std::mem::take(&mut self.messages);
                // A run that takes over begins with a message that the thread has already.
                *self = Self { run: run.clone(), is_named: self.has_new_task, messages, ..Self::default() };
            }
            Event::Resumed => self.has_new_task = false,
            Event::NewTask { .. } => self.has_new_task = true,
            Event::MessageNamed { id } => {
                self.messages.push(Message { id: id.clone(), is_users: true, text: String::new() });
                self.is_named = true;
            }
            Event::Message { text, .. } => self.hear(text),

            Event::ModelAsked { speech, .. } => {
                let id = speech.map(|speech| format!("{}.s{speech}", self.run));
                self.draft = id.map(|id| Message { id, is_users: false, text: String::new() });
            }
            // Words before a call, such as "Let me look", have been seen by now.
            Event::ModelReplied { reply } if self.draft.is_some() && !reply.calls.is_empty() => {
                self.say(if reply.stop == Stop::Complete { reply.text.trim() } else { "" });
            }
            Event::ModelFailed { .. } | Event::ModelSkipped { .. } | Event::ModelWanted { .. } => self.draft = None,
            Event::Said { text } | Event::SaidAside { text } => self.say(text),
            Event::Ended { reply, .. } => {
                self.say(reply.as_deref().filter(|_| !self.has_new_task).unwrap_or_default());
                self.at_work.clear();
            }
            Event::Waiting { wait, .. } => {
                (self.draft, self.at_work) = Default::default();
                self.ask(wait);
            }

            Event::Proposed { call, proposal } => drop(self.proposed.insert(*call, proposal.action.clone())),
            Event::Sent { call, .. } => self.at_work.extend(self.proposed.get(call).map(|name| (*call, name.clone()))),
            Event::Succeeded { call, .. } | Event::Failed { call, .. } | Event::Held { call, .. } => {
                self.at_work.remove(call);
            }
            _ => {}
        }
    }

    fn hear(&mut self, text: &str) {
        match self.messages.iter_mut().rfind(|message| message.is_users).filter(|_| self.is_named) {
            Some(named) => named.text = text.into(),
            None => self.messages.push(Message { id: self.new_id(), is_users: true, text: text.into() }),
        }
        self.is_named = false;
    }

    fn say(&mut self, text: &str) {
        self.is_named = false;
        let id = self.draft.take().map_or_else(|| self.new_id(), |draft| draft.id);
        if !text.is_empty() {
            self.messages.push(Message { id, is_users: false, text: text.into() });
        }
    }

    /// A question is a message like any other, so that the user can just type the answer.
    fn ask(&mut self, Wait { id, kind, prompt, .. }: &Wait) {
        let question = Some((id.clone(), prompt.clone()));
        let was_said = self.messages.last().is_some_and(|last| !last.is_users && last.text == *prompt);
        let is_asked_again = self.last_question == question && self.messages.last().is_some_and(|last| !last.is_users);
        if matches!(kind, WaitKind::Question | WaitKind::Message) && !was_said && !is_asked_again {
            self.last_question = question;
            self.say(prompt);
        }
        self.is_named = false;
    }

    fn new_id(&self) -> String {
        format!("{}.e{}", self.run, self.events)
    }
}
