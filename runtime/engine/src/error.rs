//! What the engine refuses, and why.

use belay_ir::{FactRef, Mismatch, Name};

use crate::log::{CallId, WaitKind};

/// Input that the run cannot take. Nothing is recorded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BadInput {
    #[error("there is no input `{name}`; {fix}")]
    UnknownInput { name: String, fix: String },
    #[error("there is no input or fact `{name}`; {fix}")]
    UnknownFact { name: String, fix: String },
    #[error("`{fact}` has no field `{field}`; {fix}")]
    UnknownField { fact: Name, field: Name, fix: String },
    #[error("`{0}` has no keys; name it alone")]
    NotKeyed(String),
    #[error("`{0}` is keyed; name one entry, as in `{0}[key]`")]
    NeedsKey(FactRef),
    #[error("`{0}` is given twice; keep one")]
    GivenTwice(String),
    #[error("a user cannot set `{0}`; only inputs, and facts that are `correctable` or come `via user`, can be given")]
    NotGiven(String),
    #[error("a user cannot set `{fact}`, since it is not `correctable`, and {cause}")]
    NotCorrectable { fact: FactRef, cause: Box<BadInput> },
    #[error("that is not a value for `{name}`: {mismatch}")]
    BadValue { name: String, mismatch: Mismatch },
    #[error("that does not answer {question:?}: {mismatch}")]
    BadAnswer { question: String, mismatch: Mismatch },
    #[error("that is not a result of `{action}`: {mismatch}")]
    BadResult { action: Name, mismatch: Mismatch },
    #[error(r#"the principal is not valid: {0}; write it like {{"id": "ana", "roles": ["manager"]}}"#)]
    BadPrincipal(String),
    #[error("`{0}` has no value to dispute yet")]
    NothingToDispute(FactRef),
    #[error("no read provides `{0}`, so it cannot be read again")]
    NotReadable(FactRef),
    #[error("the answer is worked out from evidence; dispute the piece that is wrong, as in `evidence[1]`")]
    AnswerIsDerived,
    #[error(
        "a constraint in words needs a model to judge it; write it as `fact != value`, with ==, !=, <, <=, >, >=, in \
         or contains"
    )]
    ConstraintNeedsModel,
    #[error("`{0}` is not a comparison")]
    UnknownComparison(String),
    #[error("`{name}` is {ty}, which contains nothing")]
    NotAContainer { name: String, ty: String },
    #[error("`{name}` is {ty}, which has no order")]
    Unordered { name: String, ty: String },
    #[error("`{name}` is not a constraint that the user added, and no other can be lifted; {fix}")]
    UnknownConstraint { name: String, fix: String },
    #[error("{0} takes the `admin` role")]
    AdminOnly(&'static str),
    /// With the kind and the id of what it does wait for.
    #[error("{}", not_waiting(.0.as_ref()))]
    NotWaiting(Option<(WaitKind, String)>),
    #[error("the run is no longer waiting for {0}: it was answered, or the run has changed; look at it again")]
    StaleWait(String),
    #[error("the run has heard this message already")]
    AlreadyHeard,
    #[error("the run is not waiting for a call")]
    NoClientTurn,
    #[error("call {0} was never allowed in this session, so it has no result; give the `call` of an `allow`")]
    NotAllowed(usize),
    #[error("approving this takes one of the roles: {0}")]
    LacksRole(String),
    #[error("you have approved this already, and it needs another person; at the command line, name each with --by")]
    AlreadyAgreed,
    #[error("the arguments cannot be changed like that: {0}")]
    BadAmendment(String),
    #[error("the run has finished, and reading a follow-up needs a model; use --correct or --constrain")]
    FollowUpNeedsModel,
    #[error("the run has ended for good ({0}); start a new one")]
    Failed(String),
    #[error("the run has already ended")]
    Ended,
    #[error("no policies were given for `{0}`")]
    NoPolicies(Name),
    #[error(transparent)]
    Corrupt(#[from] Corrupt),
    #[error("the engine reached a state that it should not ({0}); please report this")]
    Bug(#[from] Inconsistency),
}

fn not_waiting(waits_for: Option<&(WaitKind, String)>) -> String {
    let Some((kind, id)) = waits_for else {
        return "the run is not waiting for that; resume it with no flag, or change something with --correct or --message"
            .into();
    };
    let wanted = match kind {
        WaitKind::Message => return "the run is waiting for a message; give --message".into(),
        WaitKind::Question => "for an answer; give --answer",
        WaitKind::Approval => "for approval; give --approve or --reject",
        WaitKind::Outcome => "to hear whether a write happened; give --outcome done or --outcome not-done",
    };
    format!("the run is waiting {wanted}, with --for {id}")
}

/// A log that no run could have written.
#[derive(Debug, thiserror::Error)]
#[error("event {index} does not follow from those before it: {problem}")]
pub struct Corrupt {
    pub(crate) index: usize,
    pub(crate) problem: Inconsistency,
}

/// Why an event cannot follow a state. Only a damaged log or a bug causes one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Inconsistency {
    #[error("a log must begin with the start of its run")]
    NoStart,
    #[error("there is no {0}")]
    Missing(&'static str),
    #[error("there is no call {0}")]
    NoSuchCall(CallId),
    #[error("call {0} is not open")]
    NotOpen(CallId),
    #[error("call {0} is out of order")]
    OutOfOrder(CallId),
    #[error("call {0} is to an action that the agent does not have")]
    UnknownAction(CallId),
    #[error("call {0} is not to a sub-agent")]
    NoSubAgent(CallId),
    #[error("call {0} may have happened, and cannot be closed as if it had not")]
    WriteForgotten(CallId),
    #[error("the score is not a number")]
    BadScore,
    #[error("the log says that the goal was met, but its facts do not meet it")]
    GoalNotMet,
    #[error("the log has the output {logged}, but its facts give {derived}")]
    WrongOutput { logged: String, derived: String },
    #[error("the run is blocked on nothing")]
    BlockedOnNothing,
}
