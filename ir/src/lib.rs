//! The compiled form of an agent: a versioned serde model, its values and types, and the
//! evaluation of its expressions.
//!
//! This crate does no I/O and knows nothing of source syntax. Its stable interface is the JSON
//! format and [`Program::from_json`]; the Rust items serve the other Belay crates.

mod action;
mod agent;
mod attention;
mod conform;
mod eval;
mod exact;
mod expr;
mod functions;
mod ledger;
mod operators;
mod plan;
mod prerequisite;
mod program;
mod repeat;
mod research;
mod schema;
pub mod sources;
mod test;
pub mod text;
pub mod time;
mod typed_text;
mod types;
mod unread;
mod validate;
mod value;
pub mod written;

pub use action::{Action, Effect, Fill, Method, Param, Provide, Rate, Sample, Undo, Via};
pub use agent::{Agent, Condition, Fact, Filter, Goal, Input, Limits, Purpose};
pub use attention::{Funnel, Memory, MinSuccess};
pub use conform::Mismatch;
pub use eval::{Evaluator, FactRef, Judgement, NoRun, Outcome, Scope, Trace, Unknown};
pub use exact::{Exact, InexactNumber, exact_json};
pub use expr::{BadPattern, BinaryOp, Clause, Expr, Function, Pattern, Var};
pub use ledger::{Ledger, Posting, Window};
pub use plan::{Checkpoint, Correction, Due, Generated, Plan, Reach, Signal, Step, Supervise, Trigger};
pub use prerequisite::{Prerequisite, Wanted};
pub use program::{LoadError, NoSuchAgent, PolicyFile, PolicySet, Program};
pub use repeat::{Pages, Paging, Poll};
pub use research::Research;
pub use rust_decimal::Decimal;
pub use schema::Records;
pub use test::{Expectation, Gives, Line, Move, Test};
pub use types::{Field, Range, Type};
pub use value::{Map, Value};

/// A name or a piece of text that is cheap to copy.
pub type Name = std::sync::Arc<str>;

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    sha2::Sha256::digest(bytes).iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
