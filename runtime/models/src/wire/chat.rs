//! Messages of chat completions, with the fields that compatible servers add.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Content, or_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    #[serde(deserialize_with = "or_default")]
    pub role: String,
    #[serde(deserialize_with = "or_default")]
    pub content: Content<Part>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// In a message of the role `tool`, the call that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
    /// The older form of a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function_call: Option<Function>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// The reasoning of DeepSeek, Qwen and llama.cpp.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<String>,
    /// OpenRouter's signed reasoning.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub reasoning_details: Vec<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text {
        text: String,
    },
    Refusal {
        refusal: String,
    },
    ImageUrl {
        image_url: Json,
    },
    File {
        file: Json,
    },
    /// Mistral's reasoning.
    Thinking {
        thinking: Json,
    },
    #[serde(untagged)]
    Other(Json),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    /// In a stream, the call that this is a piece of.
    #[serde(skip_serializing)]
    pub index: Option<u64>,
    #[serde(deserialize_with = "or_default")]
    pub id: String,
    #[serde(rename = "type", deserialize_with = "or_default")]
    pub kind: String,
    #[serde(deserialize_with = "or_default")]
    pub function: Function,
    /// Holds Gemini's thought signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra_content: Option<Json>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    /// JSON in a string, though some servers give the object itself.
    pub arguments: Json,
}
