//! Questions about a state. Nothing here changes it or asks a policy.

pub(crate) mod attempts;
pub(crate) mod checkpoints;
pub(crate) mod choices;
pub(crate) mod compute;
pub(crate) mod examine;
pub(crate) mod findings;
pub(crate) mod focus;
pub(crate) mod gap;
pub(crate) mod needs;
pub(crate) mod progress;
pub(crate) mod provides;
pub(crate) mod readiness;
pub(crate) mod relevance;
pub(crate) mod shortfall;
pub(crate) mod standing;
pub(crate) mod target;
pub(crate) mod waits;
