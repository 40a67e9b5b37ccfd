//! AG-UI's `RunAgentInput`. Of all that a client sends again, only what the user has newly said is used.

use belay_runtime::{Answer, Attachment};
use serde::Deserialize;
use serde_json::Value as Json;
use utoipa::ToSchema;

use super::view::View;
use crate::api::values::{Fields, Upload, read_uploads};
use crate::problem::{HasUploads, Outcome, Problem};

const LONGEST_ID: usize = 200;

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Turn {
    pub(super) thread_id: String,
    pub(super) run_id: String,
    /// The user's messages at the end that the thread has not heard are new. The rest only say what the client has.
    #[serde(default)]
    #[schema(value_type = Vec<Object>)]
    pub(super) messages: Vec<Json>,
    #[serde(default)]
    #[schema(value_type = Option<Vec<Object>>)]
    pub(super) resume: Option<Vec<Resumption>>,
    /// `inputs` for a new thread, and a back end's `on_behalf_of`.
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    pub(super) forwarded_props: Option<Forwarded>,
}

/// A history grows with the thread, so the usual limit is held to the new message alone.
impl HasUploads for Turn {
    fn uploaded_bytes(&self) -> usize {
        usize::MAX
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Forwarded {
    pub(super) inputs: Option<Fields>,
    pub(super) on_behalf_of: Option<Json>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Resumption {
    pub(super) interrupt_id: String,
    status: String,
    #[serde(default)]
    payload: Json,
}

/// What the user has newly said, under the id of its last message.
pub(super) struct Said {
    pub(super) id: String,
    pub(super) text: String,
    pub(super) attachments: Vec<Attachment>,
}

impl Resumption {
    pub(super) fn answer(&self) -> Outcome<Answer> {
        let is_approved = match (&*self.status, self.payload.get("approved").unwrap_or(&self.payload)) {
            ("resolved", Json::Bool(is_approved)) => *is_approved,
            ("cancelled", _) => false,
            _ => {
                return Err(Problem::invalid(
                    r#"resolve a confirmation with {"approved": true} or false, or cancel it"#,
                ));
            }
        };
        Ok(Answer::To(self.interrupt_id.clone(), if is_approved { Answer::Approve } else { Answer::Reject }.into()))
    }
}

impl Turn {
    pub(super) fn check(&self) -> Outcome<()> {
        let ids = self.messages.iter().map(|message| message["id"].as_str());
        match ids.chain([Some(&*self.thread_id)]).all(|id| id.is_some_and(|id| (1..=LONGEST_ID).contains(&id.len()))) {
            true => Ok(()),
            false => {
                Err(Problem::invalid(format!("the thread and each message need an id of at most {LONGEST_ID} bytes")))
            }
        }
    }

    pub(super) fn newly_said(&self, view: &View, most_bytes: usize) -> Outcome<Option<Said>> {
        let is_new =
            |message: &&Json| message["role"] == "user" && view.messages.iter().all(|own| message["id"] != own.id);
        let new = &self.messages[self.messages.len() - self.messages.iter().rev().take_while(is_new).count()..];
        let Some(last) = new.last() else { return Ok(None) };
        let (mut texts, mut uploads) = (Vec::new(), Vec::new());
        for content in new.iter().map(|message| &message["content"]) {
            texts.extend(content.as_str());
            for part in content.as_array().into_iter().flatten() {
                match part["text"].as_str() {
                    Some(text) => texts.push(text),
                    None => uploads.push(upload(part)?),
                }
            }
        }
        let text = texts.join("\n");
        if text.len() > most_bytes {
            return Err(Problem::invalid(format!("a message may have at most {most_bytes} bytes")));
        }
        let id = last["id"].as_str().unwrap_or_default().into();
        Ok(Some(Said { id, text, attachments: read_uploads(uploads)? }))
    }
}

/// Belay fetches no address that a user gives. Clients before AG-UI 1.0 have `data` and `filename` in the part itself.
fn upload(part: &Json) -> Outcome<Upload> {
    let data = part["source"]["value"].as_str().filter(|_| part["source"]["type"] == "data").or(part["data"].as_str());
    let data = data.ok_or_else(|| Problem::invalid("send an image or a PDF as a source of the type `data`"))?;
    let name = part["metadata"]["filename"].as_str().or(part["filename"].as_str()).unwrap_or("attachment");
    Ok(Upload { name: name.into(), data: data.into() })
}
