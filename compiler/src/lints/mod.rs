//! The diagnostic codes. Each has a file with its reason, an example and, for a lint, the check itself.

use belay_ir::Wanted;

use crate::Severity;
use crate::agent::Lowered;
use crate::analysis::Subject;
use crate::analysis::supply::Supply;
use crate::policy::Gate;

pub struct About {
    pub name: &'static str,
    pub severity: Severity,
    /// The program would run with it, so a level or a comment may turn it down.
    pub can_be_allowed: bool,
    pub summary: &'static str,
    pub why: &'static str,
    pub example: Example,
}

/// Sources with just this fault. With `fault` replaced by `mended`, they have none.
pub struct Example {
    /// Without its first line.
    pub agent: &'static str,
    /// The file `policies/rules.rego`, if there is one.
    pub rego: &'static str,
    pub fault: &'static str,
    pub mended: &'static str,
}

macro_rules! codes {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum Code { $($variant,)* }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn about(self) -> &'static About {
                match self { $(Self::$variant => &$module::ABOUT,)* }
            }
        }
    };
}

mod assumed_fact;
mod constant_condition;
mod contradiction;
mod cycle;
mod dead_action;
mod duplicate_name;
mod limit_exceeded;
mod missing_checkpoint;
mod missing_criteria;
mod missing_description;
mod missing_undo;
mod overlapping_actions;
mod policy_may_lapse;
mod policy_syntax;
mod policy_type_mismatch;
mod policy_unknown_action;
mod policy_unknown_field;
mod policy_unknown_function;
mod policy_unknown_stage;
mod self_certified_goal;
mod syntax;
mod too_many_parameters;
mod type_mismatch;
mod ungated_write;
mod unknown_name;
mod unreachable_goal;
mod unsafe_retry;
mod unused_fact;
mod vague_criterion;

codes! {
    Syntax => syntax,
    LimitExceeded => limit_exceeded,
    UnknownName => unknown_name,
    DuplicateName => duplicate_name,
    TypeMismatch => type_mismatch,
    Cycle => cycle,
    MissingCriteria => missing_criteria,
    UnreachableGoal => unreachable_goal,
    Contradiction => contradiction,
    PolicySyntax => policy_syntax,
    PolicyUnknownStage => policy_unknown_stage,
    PolicyUnknownField => policy_unknown_field,
    PolicyUnknownAction => policy_unknown_action,
    PolicyUnknownFunction => policy_unknown_function,
    PolicyTypeMismatch => policy_type_mismatch,
    VagueCriterion => vague_criterion,
    SelfCertifiedGoal => self_certified_goal,
        AssumedFact => assumed_fact,
UngatedWrite => ungated_write,
    UnsafeRetry => unsafe_retry,
    MissingUndo => missing_undo,
    MissingCheckpoint => missing_checkpoint,
    DeadAction => dead_action,
    UnusedFact => unused_fact,
    ConstantCondition => constant_condition,
    OverlappingActions => overlapping_actions,
    TooManyParameters => too_many_parameters,
    MissingDescription => missing_description,
    PolicyMayLapse => policy_may_lapse,
}

/// The agent that the examples of faults in Rego are for.
const SHOP: &str = r#"
agent shop {
  policy "policies"
  /// Refunds an order.
  action refund(order: string, amount: number, tip: number?) { effect write; via host }
}"#;

pub fn all_codes() -> impl Iterator<Item = &'static About> {
    Code::ALL.iter().map(|code| code.about())
}

/// Runs every lint on an agent that compiled without error.
pub(crate) fn check(lowered: &Lowered, gate: &Gate) {
    let subject = &Subject::new(lowered, gate);
    let mut supply = Supply::of(subject);
    let output = subject
        .agent
        .output
        .iter()
        .zip(&subject.syntax.outputs)
        .map(|(expr, written)| (subject.placed(written, expr, "the output"), Wanted::Known));
    let goals = subject
        .to_finish()
        .into_iter()
        .filter(|_| subject.agent.goal.is_some())
        .map(|condition| (condition, Wanted::True))
        .chain(output);
    let goals: Vec<_> = goals.map(|(placed, wanted)| (supply.watch(placed.expr, wanted), placed)).collect();
    // In this order, since each leaves out the causes that those before it have given.
    unreachable_goal::check(subject, &mut supply, &goals);
    dead_action::check(subject, &mut supply);
    unused_fact::check(subject, &supply);

    let others = [
        contradiction::check,
        constant_condition::check,
        vague_criterion::check,
        self_certified_goal::check,
        assumed_fact::check,
        ungated_write::check,
        unsafe_retry::check,
        missing_undo::check,
        missing_checkpoint::check,
        overlapping_actions::check,
        too_many_parameters::check,
        missing_description::check,
    ];
    others.iter().for_each(|check| check(subject));
}
