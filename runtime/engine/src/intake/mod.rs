//! The door of intake: whatever comes from outside is screened here before anything else sees it.
//!
//! Secrets are blanked, values are read exactly and held to their types, all of a reply that can reach a fact or a
//! model passes the `result` gate, and what a model says that the user said is held to the user's words.

pub(crate) mod arguments;
pub(crate) mod changes;
pub(crate) mod evidence;
pub(crate) mod given;
pub(crate) mod recorded;
pub(crate) mod results;
pub(crate) mod unfinished;
pub(crate) mod words;
