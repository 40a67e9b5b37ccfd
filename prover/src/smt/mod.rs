//! Formulas, and the solver that decides them. Nothing here knows of agents.

pub(crate) mod arena;
mod arithmetic;
mod model;
mod pattern;
mod print;
mod solver;
mod term;

pub(crate) use model::Model;
pub(crate) use pattern::{matches, matches_in, starts_visibly};
pub(crate) use print::Precision;
pub(crate) use solver::{Answer, Effort, Query};
pub use solver::{Solver, SolverError};
pub(crate) use term::{Sort, Term};
