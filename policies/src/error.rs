//! What can go wrong while a policy is evaluated.

use std::fmt;

use belay_ir::Name;

use crate::budget::{MAX_STEPS, MAX_VALUE_BYTES};
use crate::eval::MAX_CALL_DEPTH;

/// A failed evaluation. At the gate it is a denial by the rule `policy_error`.
#[derive(Clone, Debug)]
pub struct EvalError {
    /// As `path:line`.
    pub(crate) at: Option<Name>,
    pub(crate) failure: Failure,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the decision takes more than the work limit of {MAX_STEPS} steps")]
    Work,
    #[error("a value would be larger than the memory limit of {} MiB", MAX_VALUE_BYTES >> 20)]
    Memory,
    #[error("rules use each other more than {MAX_CALL_DEPTH} deep, or in a circle")]
    Depth,
    #[error("operand {position} of `{function}` must be {expected}, not {given}")]
    Operand { function: &'static str, position: usize, expected: &'static str, given: &'static str },
    #[error("`{function}`: {cause}")]
    Builtin { function: &'static str, cause: String },
    #[error("`{0}` has several values, and may have only one")]
    Conflict(String),
    #[error("it must be a set; write its rules as `NAME contains ENTRY if {{ … }}`")]
    NotASet,
    #[error("each entry must be a string, or an object with a string `rule` and `message`")]
    NotAnEntry,
    #[error("`of` must be \"user\" or \"approver\"")]
    NotAParty,
    #[error("`role` must be a name and `people` a number from 1 to 9, and both are only for approvers")]
    NotAQuorum,
    #[error("it must be true or false")]
    NotABoolean,
    #[error("{0} is not a mask: write a pointer such as \"/input/args/card\", or an object with `op` and `path`")]
    NotAMask(String),
    #[error("regorus could not evaluate the rule: {0}")]
    Evaluator(String),
}

impl Failure {
    /// Whether it is about the decision as a whole, and not about the values that one expression met.
    pub(crate) fn is_fatal(&self) -> bool {
        matches!(self, Self::Work | Self::Memory | Self::Depth | Self::Evaluator(_))
    }
}

impl EvalError {
    /// The innermost place is the one that is kept.
    pub(crate) fn or_at(self, at: &Name) -> Self {
        Self { at: self.at.or_else(|| Some(at.clone())), ..self }
    }
}

impl From<Failure> for EvalError {
    fn from(failure: Failure) -> Self {
        Self { at: None, failure }
    }
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.at {
            Some(at) => write!(f, "{at}: {}", self.failure),
            None => self.failure.fmt(f),
        }
    }
}

impl std::error::Error for EvalError {}
