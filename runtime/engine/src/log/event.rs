//! Everything that can happen in a run.

use belay_ir::time::Time;
use belay_ir::{FactRef, Judgement, Name, Value};
use belay_policy::{Finding, Party, Quorum, Stage, Verdict};
use serde::{Deserialize, Serialize};

use crate::log::call::{CallError, CallId, Grounds, Observed, Proposal, Refusal, Withheld};
use crate::log::person::{Claim, Memory, UserConstraint, Wait};
use crate::log::plan::{Alarm, Experience, PlanSpec, Remedy};
use crate::log::research::ResearchStep;
use crate::log::task::Task;
use crate::model::{Attachment, ModelError, ModelReply, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub at: Time,
    pub event: Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    Running,
    Waiting,
    Finished,
    /// Handed to a person, who can resume it.
    Interrupted,
    /// Ended for good, by a limit or by the `start` gate.
    Failed,
}

impl Status {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Finished => "finished",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Started {
        run: Name,
        agent: Name,
        principal: Value,
        given: Vec<(FactRef, Value)>,
        experience: Experience,
        /// A client outside picks each call, and the goal and plans are not followed.
        #[serde(default, skip_serializing_if = "is_default")]
        has_client: bool,
        /// It also makes the calls.
        #[serde(default, skip_serializing_if = "is_default")]
        is_session: bool,
    },
    /// The `start` gate passed on the inputs as they now are.
    Admitted,
    Resumed,
    Waiting {
        wait: Wait,
        /// The approvals that wait with it.
        #[serde(default, skip_serializing_if = "is_default")]
        others: Vec<Wait>,
    },
    Achieved {
        output: Value,
    },
    Ended {
        status: Status,
        reason: Option<String>,
        reply: Option<String>,
    },

    Verdict {
        stage: Stage,
        about: Option<Name>,
        verdict: Verdict,
        revision: Name,
    },
    ApprovalAsked {
        subject: String,
        party: Party,
        rules: Vec<String>,
        expires: Time,
        #[serde(default, skip_serializing_if = "is_default")]
        quorums: Vec<Quorum>,
    },
    ApprovalAnswered {
        subject: String,
        party: Party,
        granted: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        by: String,
        /// Those of theirs that a rule asked for.
        #[serde(default, skip_serializing_if = "is_default")]
        roles: Vec<Name>,
        #[serde(default, skip_serializing_if = "is_default")]
        reason: String,
    },
    /// Whoever was asked to approve a call has given it these arguments.
    Amended {
        call: CallId,
        changed: Value,
    },

    /// Who gave the answer, the approval or the change that comes just before.
    Signed {
        by: String,
    },
    /// The run acts for this principal from now on, since the credential that spoke to it says so.
    PrincipalChanged {
        principal: Value,
    },
    /// The run's client asks for a call, or in a session asks about this one. Limits count anew.
    Requested {
        #[serde(default, skip_serializing_if = "is_default")]
        call: Option<CallId>,
    },

    /// `sort` is whether a model is to read it for answers and changes.
    Message {
        text: String,
        sort: bool,
    },
    /// A client calls the message that follows so, and may send it again.
    MessageNamed {
        id: String,
    },
    /// What follows belongs to the caller's span that this W3C `traceparent` names.
    Traced {
        parent: String,
    },
    /// With the changes that the model claimed and code refused.
    MessageSorted {
        refused: Vec<String>,
    },
    /// Images and PDFs from the user.
    Attached {
        attachments: Vec<Attachment>,
    },
    /// A model read this from a message whose words do not back it, so the user is asked.
    Claimed {
        claim: Claim,
    },
    /// Of the earliest claim that is open.
    ClaimSettled {
        confirmed: bool,
    },
    NewTask {
        message: String,
    },
    /// The model's words to the user, in a conversation.
    Said {
        text: String,
    },
    /// The same while a call waits for approval, after which the model's turn goes on.
    SaidAside {
        text: String,
    },
    /// `quote` is the user's words, when a model read the value from them.
    UserSet {
        fact: FactRef,
        value: Value,
        quote: Option<String>,
    },
    Disputed {
        fact: FactRef,
        quote: Option<String>,
    },
    ConstraintAdded {
        constraint: UserConstraint,
    },
    ConstraintDropped {
        name: Name,
    },
    Expired {
        facts: Vec<FactRef>,
    },
    Recalled {
        facts: Vec<Memory>,
    },
    /// Recalled facts that a failure rests on, which are therefore read afresh.
    Doubted {
        facts: Vec<FactRef>,
    },
    /// A write was undone, so the remembered facts that only writes give are as they were before it.
    Restored {
        call: CallId,
    },
    Remembered {
        facts: Vec<Memory>,
        forgotten: Vec<FactRef>,
    },

    Round {
        number: u32,
        steps: Vec<Name>,
        gap: Vec<String>,
        offered: Vec<Name>,
        withheld: Vec<Withheld>,
        /// How many more are withheld just as in the round before. A long list is recorded only as its changes.
        #[serde(default, skip_serializing_if = "is_default")]
        as_before: usize,
        /// The candidates that `recall` left out.
        #[serde(default, skip_serializing_if = "is_default")]
        unrecalled: usize,
    },
    /// The actions that are nearest by vector to the query of this hash, or why there are none.
    Ranked {
        query: String,
        nearest: Vec<(Name, i32)>,
        trouble: Option<String>,
    },
    Shortlisted {
        key: String,
        actions: Vec<Name>,
    },
    /// The model asks to be shown more actions.
    Widened {
        need: String,
    },
    /// What the model is shown of a large value, for the tool call at this position in its last reply.
    Excerpted {
        slot: usize,
        text: String,
    },
    Research {
        step: ResearchStep,
    },
    /// Of the rounds that have left the window. `None` if no model could write it.
    Summarized {
        text: Option<String>,
    },
    /// `complaint` is what was wrong with the last reply, on the one re-ask.
    ModelWanted {
        task: Task,
        complaint: Option<String>,
    },
    ModelAsked {
        purpose: belay_ir::Purpose,
        profile: Name,
        /// Present if its words go to the user with no gate in between. It tells this attempt from the run's others.
        #[serde(default, skip_serializing_if = "is_default")]
        speech: Option<usize>,
    },
    ModelReplied {
        reply: ModelReply,
    },
    ModelFailed {
        error: ModelError,
        retry_at: Option<Time>,
    },
    /// These profiles will not answer the question that is wanted now.
    ProfilesRuledOut {
        profiles: Vec<Name>,
    },
    /// The question to the model is withdrawn.
    ModelSkipped {
        why: String,
    },
    /// A note for the model's next prompt.
    Told {
        text: String,
    },
    Scored {
        judgement: Judgement,
        score: Value,
        reason: String,
    },

    Proposed {
        call: CallId,
        proposal: Proposal,
    },
    ArgumentGiven {
        call: CallId,
        name: Name,
        value: Value,
    },
    Refused {
        call: CallId,
        args: Value,
        refusal: Refusal,
        findings: Vec<Finding>,
        behind: Vec<FactRef>,
    },
    /// A call that is no longer wanted, and was never made.
    Dropped {
        call: CallId,
        why: String,
    },
    /// The intent. It is stored before the call is made.
    Sent {
        call: CallId,
        args: Value,
        grounds: Grounds,
    },
    /// Proof that a write's last attempt did nothing, or a person's word that none of its attempts did.
    Disproved {
        call: CallId,
        #[serde(default, skip_serializing_if = "is_default")]
        by_person: bool,
    },
    Retrying {
        call: CallId,
        error: CallError,
        at: Time,
    },
    /// A poll's result is not yet the one that it waits for.
    Polled {
        call: CallId,
        again: Time,
    },
    /// A page that is not the last. `next` is the next one's cursor, number or query.
    Paged {
        call: CallId,
        items: Vec<Value>,
        /// Of the items as they were sent, with the fields that their type leaves out.
        digest: String,
        next: Value,
    },
    /// The action's `rate` or its breaker holds a call back.
    Throttled {
        call: CallId,
        until: Time,
    },
    /// A result that waits for approval.
    Held {
        call: CallId,
        observed: Observed,
    },
    Succeeded {
        call: CallId,
        observed: Observed,
    },
    /// `took_effect`: a write happened, though its result cannot be used.
    Failed {
        call: CallId,
        error: CallError,
        took_effect: bool,
    },
    OutcomeUnknown {
        call: CallId,
        error: CallError,
    },
    /// An event of the sub-agent that a call started.
    Sub {
        call: CallId,
        event: Box<Event>,
    },

    PlanDrafted {
        plan: PlanSpec,
        verified: bool,
    },
    PlanVerified {
        score: Value,
    },
    PlanRejected {
        issues: Vec<String>,
    },
    /// A template whose `when` can never be told.
    PlanSkipped {
        template: usize,
    },
    /// Without a plan the run is one loop on the goal's gap.
    Planned {
        plan: Option<PlanSpec>,
        note: Option<String>,
    },
    /// The gap that the first plan is made for, by which a later run finds it.
    PlannedFor {
        gap: String,
    },
    CheckpointDue {
        name: Name,
    },
    CheckpointPassed {
        name: Name,
        read: Vec<FactRef>,
    },
    Supervised {
        drift: Option<String>,
    },
    /// `rung` is the position in the event's ladder.
    Corrected {
        alarm: Alarm,
        rung: usize,
        remedy: Remedy,
    },
    ReplanBegan {
        alarm: Alarm,
        rung: usize,
        scope: belay_ir::Reach,
        probe: bool,
    },
    /// The rung has nothing left to try.
    RungSpent {
        signature: String,
        rung: usize,
        why: String,
    },
    /// Try: `call` probes `action`. Its result confirms or cancels the plan.
    Probing {
        call: Option<CallId>,
        action: Option<Name>,
    },
    /// What became of writes that rested on a corrected fact. The rest are unaffected.
    WritesReviewed {
        undo: Vec<CallId>,
        standing: Vec<CallId>,
    },
    /// Reads that were admitted on a fact since corrected. Those that would now go otherwise are taken back.
    ReadsReviewed {
        kept: Vec<CallId>,
        reopened: Vec<CallId>,
    },
    UndoneByHand {
        call: CallId,
    },
    Learned {
        experience: Experience,
    },
}

impl Event {
    /// The calls that lead to the sub-agent whose event this is, and that event itself.
    pub fn innermost(&self) -> (Vec<CallId>, &Self) {
        let mut path = Vec::new();
        let mut event = self;
        while let Self::Sub { call, event: inner } = event {
            path.push(*call);
            event = inner;
        }
        (path, event)
    }

    /// What it asks of the outside, if it is an intent.
    pub fn asks(&self) -> Option<Asked> {
        match self.innermost() {
            (path, Self::Sent { call, .. }) => Some(Asked { path, call: Some(*call) }),
            (path, Self::ModelAsked { .. }) => Some(Asked { path, call: None }),
            _ => None,
        }
    }

    /// What has had its reply, if it records one that ends the asking.
    pub(crate) fn answers(&self) -> Option<Asked> {
        match self.innermost() {
            (path, Self::Succeeded { call, .. } | Self::Failed { call, .. }) => Some(Asked { path, call: Some(*call) }),
            (path, Self::ModelReplied { .. }) => Some(Asked { path, call: None }),
            _ => None,
        }
    }
}

/// A call or, without one, an agent's question to its model.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Asked {
    /// The calls that lead to the sub-agent, from the top.
    pub path: Vec<CallId>,
    pub call: Option<CallId>,
}
