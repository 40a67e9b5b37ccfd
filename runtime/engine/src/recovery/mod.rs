//! Planning, and recovery when something turns out wrong. It adds events and proposals, and makes no command.

pub(crate) mod alarms;
pub(crate) mod causes;
pub(crate) mod change;
pub(crate) mod draft;
pub(crate) mod ladder;
pub(crate) mod memory;
pub(crate) mod outline;
pub(crate) mod planning;
pub(crate) mod probe;
pub(crate) mod replan;
pub(crate) mod review;
pub(crate) mod rollback;
pub(crate) mod rung;
pub(crate) mod undo;
