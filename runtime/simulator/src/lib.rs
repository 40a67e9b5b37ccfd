//! Runs the tests of an agent.

pub use belay_engine::rehearse::*;
