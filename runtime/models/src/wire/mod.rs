//! The messages of each protocol as its vendor writes them. Requests are built from these types, replies are read
//! into them, and so are the logs that `belay audit` is given.
//!
//! Nothing is dropped in silence: a part of a kind that has no variant here is kept whole as `Other`.

pub mod anthropic;
pub mod bedrock;
pub mod chat;
pub mod gemini;
pub mod responses;

use serde::{Deserialize, Deserializer, Serialize};

pub use crate::markup::find_call;

/// A message's content, which several protocols allow to be bare text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content<Part> {
    Text(String),
    Parts(Vec<Part>),
}

impl<Part> Default for Content<Part> {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

/// Servers write `null` where others leave a field out.
pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
