//! A run, as a pure state machine.
//!
//! The engine takes [`Input`] and returns an [`Output`]: the events to store and, once they are stored, the
//! [`Command`]s to carry out. It does no I/O. Time, model replies and tool results arrive from outside, and its state
//! is a fold over its own events. It serves the other Belay crates and has no stable interface of its own.
//!
//! The modules below are in layers, and each imports only from its own layer and those before it. No file imports
//! itself back through others. `tests/engine/layers.rs` holds both.

// Events, and what an agent's definition says.
pub mod books;
mod breaker;
mod catalog;
mod error;
mod input;
pub mod log;
pub mod model;
mod provenance;
mod recall;
mod repair;
mod replies;
pub mod report;
mod secrets;

// The state, and the fold that makes it.
mod fold;
mod state;

// Questions about a state.
mod query;

// The one way to add an event or to ask a policy.
mod journal;

// The four doors.
mod admission;
mod disclosure;
mod effects;
mod intake;

// Planning and recovery.
mod recovery;

// Prompts.
mod prompt;

// The machine that emits commands.
mod machine;

// The front.
mod audit;
mod briefing;
mod inspect;
mod ledgers;
mod preview;
mod replay;
mod run;
mod tally;

pub use audit::{Audit, Judged, Recorded};
pub use belay_policy::{
    Doc, Finding, Party, Policies, PolicyError, RuleAt, Ruling, Stage, Verdict, collect as collect_policies,
    is_policy_file, is_ready_made, take_fired,
};
pub use breaker::Breakers;
pub use briefing::Briefing;
pub use catalog::Catalog;
pub use disclosure::Audience;
pub use disclosure::events::EventFeed;
pub use disclosure::fate::{Fate, Settlement};
pub use disclosure::picture::Picture;
pub use error::{BadInput, Corrupt, Inconsistency};
pub use input::{ActionError, Answer, CallEnding, Decision, Input, Lead, Reply, Route, Sender, Start, Ticket, Typed};
pub use inspect::Inspector;
pub use intake::given::principal;
pub use journal::context::{Context, DecisionObserver, Monitor, Ruled};
pub use ledgers::{Limit, limits_of};
pub use machine::client::Unserved;
pub use machine::command::{ActionCall, Caller, Command, ModelCall, Output, Receipt, Reuse};
pub use machine::session::Answered;
pub use preview::{Preview, preview};
pub use query::needs::why_unknown;
pub use query::target::{Body, Target};
pub use repair::{NotJson, read_json};
pub use replay::{Rejudged, prompt_of, rejudge};
pub use run::Run;
pub use secrets::Secrets;
pub use state::view::View;
pub use tally::Tally;
