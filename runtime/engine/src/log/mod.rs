//! The event log. Its JSON is a stored format: add variants and optional fields, and change none.
//!
//! Events record decisions as well as what came from outside. So folding them needs no policy,
//! model or tool, and a later release that would decide otherwise still reads them alike.

mod call;
mod event;
mod person;
mod plan;
mod research;
mod task;

pub use call::{
    CallError, CallId, Chooser, ErrorKind, Grounds, Observed, Origin, Posted, Proposal, Provided, Refusal, Withheld,
};
pub use event::{Asked, Event, Record, Status};
pub use person::{Claim, Comparison, Memory, Requirement, UserConstraint, Wait, WaitKind, WaitsOn};
pub use plan::{
    Alarm, Case, Cause, CauseKind, Change, ChangeKind, Experience, Picker, PlanOrigin, PlanSpec, Remedy, Rollback,
    StepSpec, Until,
};
pub use research::{How, Need, ResearchStep, Verification};
pub use task::Task;
