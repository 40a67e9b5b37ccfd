//! A run, as a pure state machine.
//!
//! The engine takes [`Input`] and returns the events to store and the [`Command`]s to carry out.
//! It does no I/O: time, model replies and tool results arrive from outside, and its state is a
//! fold over its own events. It serves the other Belay crates and has no stable interface of its own.
//!
//! - `log`: the events, which are the stored format.
//! - `state`: the fold.
//! - `look`: questions about a state, such as the gap and the candidates.
//! - `gate`: verdicts, approvals, and the only way to make a command.
//! - `audit`, `rehearse`: drivers for recorded conversations and for tests.
//! - `step`: what happens next. `correct`: what happens when something is wrong.

mod audit;
mod catalog;
mod correct;
mod disclosure;
mod gate;
mod input;
pub mod log;
mod look;
pub mod model;
mod picture;
mod prompt;
mod recall;
pub mod rehearse;
mod rejudge;
mod repair;
pub mod report;
mod run;
mod secrets;
mod state;
mod step;
mod tally;

pub use audit::{Audit, Judged, Recorded};
pub use belay_policy::{
    Doc, Finding, Party, Policies, PolicyError, RuleAt, Ruling, Stage, Verdict, collect as collect_policies,
    is_policy_file, is_ready_made, take_fired,
};
pub use catalog::Catalog;
pub use disclosure::{Audience, EventFeed};
pub use gate::input::DecisionObserver;
pub use gate::permit::{ActionCall, Caller, Command, ModelCall, Reuse, Ticket};
pub use input::{ActionError, Answer, BadInput, Context, Input, Reply, Route, Sender, Start, Typed};
pub use look::target::{Body, Target};
pub use picture::{Picture, prompt_of};
pub use rejudge::{Rejudged, rejudge};
pub use repair::read_json;
pub use run::{Corrupt, Run};
pub use secrets::Secrets;
pub use step::start::principal;
pub use step::{Output, Receipt};
pub use tally::Tally;
