//! A message in the middle of a run. A model says what it holds, and code accepts only what the
//! user's own words back.

use belay_ir::{Purpose, text};
use serde_json::Value as Json;

use super::{Flow, Step};
use crate::log::Task;
use crate::log::{Event, Requirement, Status, Wait, WaitKind, WaitsOn};
use crate::{BadInput, Typed};

impl Step<'_> {
    pub(super) fn message(&mut self, text: String, wait: Option<Wait>) -> Result<(), BadInput> {
        let question = wait.filter(|wait| wait.kind == WaitKind::Question && wait.on != WaitsOn::Message);
        match (self.sorts_messages(), question) {
            (false, Some(question)) => return self.answer(&question, &Typed::Text(text)).map_err(BadInput),
            (false, None) if self.state.ending.output.is_some() => {
                return Err(BadInput(
                    "the run has finished, and reading a follow-up needs a model; use --correct or --constrain".into(),
                ));
            }
            (sort, _) => self.emit(Event::Message { text, sort }),
        }
        Ok(())
    }

    pub(super) fn sort_inbox(&mut self) -> Option<Flow> {
        self.state.inbox.front()?;
        self.want(if self.missing_input().is_some() && self.has_model(Purpose::Extract) {
            Task::Extract
        } else {
            Task::Classify
        });
        Some(Flow::Again)
    }

    pub(super) fn sort_message(&mut self, json: &Json) -> Result<(), String> {
        let mut changes: Vec<&Json> =
            json["changes"].as_array().ok_or("\"changes\" must be a list")?.iter().take(32).collect();
        // The answer goes first, since any other change withdraws the question.
        changes.sort_by_key(|change| change["kind"] != "answer");
        let message = self.state.inbox.front().cloned().unwrap_or_default();
        let mut refused = Vec::new();
        for change in changes {
            let field = |name: &str| {
                change[name].as_str().map_or_else(
                    || change.get(name).filter(|v| !v.is_null()).map(Json::to_string).unwrap_or_default(),
                    str::to_owned,
                )
            };
            let outcome = match quoted(&message, &field("quote")) {
                true => self.apply_change(&field, &message),
                false => Err(format!("the user never wrote {:?}", text::clip(&field("quote"), 80))),
            };
            refused.extend(outcome.err().map(|problem| {
                format!("{} {}: {problem}", text::clip(&field("kind"), 20), text::clip(&field("name"), 40))
            }));
        }
        self.emit(Event::MessageSorted { refused });
        if self.state.ending.new_task.is_some() && self.state.ending.output.is_some() {
            self.emit(Event::Ended { status: Status::Finished, reason: None, reply: self.state.ending.reply.clone() });
        }
        Ok(())
    }

    fn apply_change(&mut self, field: &dyn Fn(&str) -> String, message: &str) -> Result<(), String> {
        let (name, value, quote) = (field("name"), field("value"), field("quote"));
        match field("kind").as_str() {
            "answer" => match self
                .awaited()
                .filter(|wait| wait.kind == WaitKind::Question && wait.on != WaitsOn::Message)
                .ok_or("no question is open")?
            {
                Wait { on: WaitsOn::Input(input), .. } => self.correct_fact(&input, &Typed::Text(value), Some(&quote)),
                // Free text is the user's own words, not the model's account of them.
                wait if self.expected(&wait) == Some(belay_ir::Type::STRING) && !message.contains(&value) => {
                    self.answer(&wait, &Typed::Text(quote))
                }
                wait => self.answer(&wait, &Typed::Text(value)),
            },
            "input" | "fact" if value.is_empty() => self.dispute(&name, Some(&quote)),
            "input" | "fact" => self.correct_fact(&name, &Typed::Text(value), Some(&quote)),
            "constraint" => {
                let requirement =
                    self.comparison(&name, &field("op"), &value).unwrap_or_else(|_| Requirement::Judged(quote.clone()));
                self.add_constraint(&quote, requirement);
                Ok(())
            }
            "lift" => self.unconstrain(&name),
            "new_task" if self.state.round.number == 0 || !self.path.is_empty() => {
                Err("this run has only begun".into())
            }
            "new_task" => {
                self.emit(Event::NewTask { message: message.into() });
                Ok(())
            }
            other => Err(format!("`{}` is not a kind of change", text::clip(other, 20))),
        }
    }

    /// Without a usable reading, a message that fits the open question as it stands is its answer.
    pub(super) fn leave_unsorted(&mut self, why: String) {
        let question = self.awaited().filter(|wait| wait.kind == WaitKind::Question && wait.on != WaitsOn::Message);
        if let (Some(question), Some(message)) = (question, self.state.inbox.front().cloned()) {
            self.answer(&question, &Typed::Text(message)).ok();
        }
        self.emit(Event::MessageSorted { refused: vec![why] });
    }
}

/// Case, spacing and the style of apostrophes aside, the words must be the user's.
fn quoted(message: &str, quote: &str) -> bool {
    let plain = |text: &str| text.replace('’', "'").to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    quote.chars().any(char::is_alphanumeric) && plain(message).contains(&plain(quote))
}
