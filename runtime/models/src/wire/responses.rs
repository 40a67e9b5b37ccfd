//! Items of OpenAI's Responses protocol, in `input` and in `output`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::Content;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item {
    Message(Message),
    FunctionCall(FunctionCall),
    FunctionCallOutput {
        call_id: String,
        output: Content<Part>,
    },
    Reasoning(Map<String, Json>),
    /// A message in `input` may leave out its `type`.
    #[serde(untagged)]
    Untyped(Message),
    #[serde(untagged)]
    Other(Json),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: Content<Part>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    /// Whether it is `commentary` or the `final_answer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionCall {
    /// Of the item, which ties it to the reasoning before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub call_id: String,
    pub name: String,
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    InputText {
        text: String,
    },
    OutputText {
        text: String,
        #[serde(default, deserialize_with = "super::or_default")]
        annotations: Vec<Json>,
        #[serde(default, deserialize_with = "super::or_default")]
        logprobs: Vec<Json>,
    },
    Refusal {
        refusal: String,
    },
    InputImage {
        image_url: Option<String>,
        detail: Option<String>,
    },
    InputFile {
        filename: Option<String>,
        file_data: Option<String>,
    },
    #[serde(untagged)]
    Other(Json),
}
