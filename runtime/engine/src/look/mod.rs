//! Questions about a state. Nothing here changes it or asks the gate.

pub(crate) mod examine;
pub(crate) mod gap;
pub(crate) mod lists;
pub(crate) mod narrow;
pub(crate) mod observe;
pub(crate) mod progress;
pub(crate) mod solver;
pub(crate) mod standing;
pub(crate) mod target;
pub(crate) mod view;
