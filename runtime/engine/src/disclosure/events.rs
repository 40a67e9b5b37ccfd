//! A run's events, for an audience.

use std::sync::Arc;

use belay_ir::{FactRef, Judgement, Name, Value};
use belay_policy::Finding;

use crate::catalog::Catalog;
use crate::disclosure::{Audience, Disclosure, without_digest};
use crate::fold;
use crate::log::{
    Alarm, CallId, Cause, Claim, Event, Memory, Observed, PlanSpec, Record, Remedy, Requirement, Rollback, Task,
};
use crate::model::ModelReply;
use crate::provenance::placeholder;
use crate::repair::read_value;
use crate::state::State;

/// Renders a run's events for an audience. It must be given every event, in order from the first.
pub struct EventFeed {
    audience: Audience,
    /// Kept only if something can be hidden from the audience.
    state: Option<State>,
}

impl EventFeed {
    pub fn new(catalog: Arc<Catalog>, audience: Audience) -> Self {
        let hides = audience != Audience::Admin && catalog.has_hidden_facts();
        Self { audience, state: hides.then(|| State::new(catalog, Default::default())) }
    }

    pub fn render(&mut self, record: &Record) -> Record {
        let (path, event) = record.event.innermost();
        let mut event = event.clone();
        if let Event::ModelReplied { reply } = &mut event {
            reply.opaque = None;
            reply.reasoning.take_if(|_| self.audience != Audience::Admin);
        }
        // A result that waits for approval has not been let through to the user.
        if let Event::Held { observed, .. } = &mut event
            && self.audience != Audience::Admin
        {
            *observed = Observed::default();
        }
        // Nor has a page, since the gate sees a list when it is whole.
        if let Event::Paged { items, digest, .. } = &mut event
            && self.audience != Audience::Admin
        {
            items.clear();
            digest.clear();
        }
        // A total may be of other people's calls.
        if let Event::Sent { grounds, .. } = &mut event
            && self.audience != Audience::Admin
        {
            grounds.totals.clear();
            grounds.postings.clear();
        }
        if let Some(state) = &mut self.state {
            let is_judging = state
                .descend(&path)
                .and_then(|agent| agent.consult.as_ref())
                .is_some_and(|consult| matches!(consult.task, Task::Judge(_)));
            let followed = fold::apply(state, record.at, &record.event).ok().and_then(|()| state.descend(&path));
            match followed.filter(|_| !yields_hidden_result(state, &path)) {
                Some(agent) => Redactor { shown: Disclosure::new(agent, self.audience), is_judging }.event(&mut event),
                None => event = Event::Told { text: "(hidden)".into() },
            }
        }
        let event = path.into_iter().rev().fold(event, |event, call| Event::Sub { call, event: event.into() });
        Record { at: record.at, event }
    }
}

/// Whether these calls lead to a sub-agent whose output becomes a hidden fact. All its work leads up to that.
fn yields_hidden_result(top: &State, path: &[CallId]) -> bool {
    (0..path.len()).any(|depth| {
        let caller = top.descend(&path[..depth]);
        caller.is_some_and(|caller| {
            !caller.catalog.provenance(&caller.calls[path[depth]].proposal.action).hidden_parts.is_empty()
        })
    })
}

/// Takes the hidden values out of one event. The state is that just after it.
struct Redactor<'a> {
    shown: Disclosure<'a>,
    /// The event may be a judge's reply.
    is_judging: bool,
}

impl Redactor<'_> {
    /// Every kind of event is listed, so that a new one cannot be forgotten.
    fn event(&self, event: &mut Event) {
        use Event as E;
        match event {
            E::Started { given, experience, .. } => {
                for (fact, value) in given {
                    self.fact(fact, value);
                }
                *experience = Default::default();
            }
            E::Learned { experience } => *experience = Default::default(),
            E::Waiting { wait, others } => {
                others.iter_mut().chain([wait]).for_each(|wait| *wait = self.shown.wait(wait));
            }
            E::Achieved { output } => *output = self.shown.output(output),
            E::Ended { reason, .. } => self.texts(reason),
            E::Verdict { verdict, about, .. } => {
                let calls = &self.shown.state.calls;
                let call = calls.open.iter().copied().find(|id| Some(&calls[*id].proposal.action) == about.as_ref());
                self.findings(call, verdict.deny.iter_mut().chain(&mut verdict.ask).chain(&mut verdict.warn));
            }
            E::ApprovalAsked { subject, rules, .. } => {
                *subject = without_digest(subject);
                self.texts(rules);
            }
            E::ApprovalAnswered { subject, reason, .. } => {
                *subject = without_digest(subject);
                self.texts([reason]);
            }
            E::Amended { call, changed } => *changed = self.args(*call, changed),
            E::MessageSorted { refused: texts } | E::PlanRejected { issues: texts } => self.texts(texts),
            E::Claimed { claim: Claim::Answer { question, .. } } => **question = self.shown.wait(question),
            E::UserSet { fact, value, .. } => self.fact(fact, value),
            E::Disputed { fact, .. } => self.refs([fact]),
            E::ConstraintAdded { constraint } => {
                self.texts([&mut constraint.quote]);
                if let Requirement::Compare { value, .. } = &mut constraint.requirement {
                    *value = self.shown.value(value);
                }
            }
            E::Expired { facts } | E::Doubted { facts } | E::CheckpointPassed { read: facts, .. } => self.refs(facts),
            E::Recalled { facts } => self.memories(facts),
            E::Remembered { facts, forgotten } => {
                self.memories(facts);
                self.refs(forgotten);
            }
            E::Round { gap, withheld, .. } => {
                self.texts(gap.iter_mut().chain(withheld.iter_mut().flat_map(|each| [&mut each.why, &mut each.rule])))
            }
            E::Ranked { trouble: text, .. } | E::Summarized { text } | E::Supervised { drift: text } => {
                self.texts(text)
            }
            E::ModelWanted { task, complaint } => {
                self.task(task);
                self.texts(complaint);
            }
            E::ModelReplied { reply } => self.reply(reply),
            E::ModelFailed { error, .. } => self.texts([&mut error.message]),
            E::ModelSkipped { why: text } | E::Told { text } | E::Dropped { why: text, .. } => self.texts([text]),
            E::Scored { judgement, reason, .. } => {
                self.judgement(judgement);
                reason.clear();
            }
            E::Proposed { proposal, .. } => {
                proposal.args = self.shown.args(&proposal.action, &proposal.args);
                self.texts(&mut proposal.reason);
                self.refs(&mut proposal.cited);
            }
            E::ArgumentGiven { call, name, value } => {
                let args = self.args(*call, &Value::from_iter([(name.clone(), value.clone())]));
                *value = args.get(name).cloned().unwrap_or_default();
            }
            E::Refused { call, args, findings, behind, .. } => {
                *args = self.args(*call, args);
                self.findings(Some(*call), findings);
                self.refs(behind);
            }
            E::Sent { call, args, grounds } => {
                *args = self.args(*call, args);
                let listed = grounds.lists.iter_mut().flat_map(|(_, facts)| facts);
                self.refs(
                    grounds.values.iter_mut().chain(&mut grounds.lacked).chain(&mut grounds.guards).chain(listed),
                );
            }
            E::Retrying { call, error, .. } | E::Failed { call, error, .. } | E::OutcomeUnknown { call, error } => {
                error.message = self.shown.text_about(Some(*call), &error.message);
            }
            E::Held { call, observed } | E::Succeeded { call, observed } => self.observed(*call, observed),
            E::Paged { next, .. } => *next = self.shown.value(next),
            E::PlanDrafted { plan, .. } => self.plan(plan),
            E::Planned { plan, note } => {
                self.texts(note);
                if let Some(plan) = plan {
                    self.plan(plan);
                }
            }
            E::Corrected { alarm, remedy, .. } => {
                self.alarm(alarm);
                self.remedy(remedy);
            }
            E::ReplanBegan { alarm, .. } => self.alarm(alarm),
            E::RungSpent { signature, why, .. } => {
                signature.clear();
                self.texts([why]);
            }
            // These hold names, numbers, or the words of the user or of a model that was shown no hidden value.
            E::Admitted
            | E::Resumed
            | E::Signed { .. }
            | E::MessageNamed { .. }
            | E::Traced { .. }
            | E::PrincipalChanged { .. }
            | E::Requested { .. }
            | E::SaidAside { .. }
            | E::Message { .. }
            | E::Attached { .. }
            | E::Claimed { claim: Claim::Set { .. } | Claim::Lift { .. } }
            | E::ClaimSettled { .. }
            | E::NewTask { .. }
            | E::Said { .. }
            | E::ConstraintDropped { .. }
            | E::Restored { .. }
            | E::Shortlisted { .. }
            | E::Widened { .. }
            | E::Excerpted { .. }
            | E::Research { .. }
            | E::Polled { .. }
            | E::ProfilesRuledOut { .. }
            | E::ModelAsked { .. }
            | E::Disproved { .. }
            | E::Throttled { .. }
            | E::Sub { .. }
            | E::PlanVerified { .. }
            | E::PlanSkipped { .. }
            | E::PlannedFor { .. }
            | E::CheckpointDue { .. }
            | E::Probing { .. }
            | E::WritesReviewed { .. }
            | E::ReadsReviewed { .. }
            | E::UndoneByHand { .. } => {}
        }
    }

    fn texts<'t>(&self, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            *text = self.shown.text(text);
        }
    }

    fn refs<'f>(&self, facts: impl IntoIterator<Item = &'f mut FactRef>) {
        for fact in facts {
            *fact = self.shown.fact_ref(fact);
        }
    }

    fn findings<'f>(&self, call: Option<CallId>, findings: impl IntoIterator<Item = &'f mut Finding>) {
        for finding in findings {
            finding.rule = self.shown.text_about(call, &finding.rule);
            finding.message = self.shown.text_about(call, &finding.message);
            for fact in &mut finding.lacks {
                fact.key = fact.key.as_ref().map(|key| self.shown.name(key));
            }
        }
    }

    fn fact(&self, fact: &mut FactRef, value: &mut Value) {
        *value = self.shown.fact(fact, value);
        *fact = self.shown.fact_ref(fact);
    }

    fn memories(&self, memories: &mut [Memory]) {
        for Memory { fact, value, .. } in memories {
            self.fact(fact, value);
        }
    }

    fn args(&self, call: CallId, args: &Value) -> Value {
        self.shown.args(&self.shown.state.calls[call].proposal.action, args)
    }

    fn observed(&self, call: CallId, observed: &mut Observed) {
        let state = self.shown.state;
        let action = state.action_of(call);
        // A result that waits for approval has not passed the gate.
        if state.calls.open.contains(&call) {
            *observed = Observed::default();
        }
        observed.result = self.shown.result(call, &observed.result);
        for provided in &mut observed.facts {
            self.fact(&mut provided.fact, &mut provided.value);
            self.refs(&mut provided.read);
        }
        self.refs(&mut observed.invalidates);
        let undo = action.and_then(|action| action.undo.as_ref());
        observed.undo = undo.zip(observed.undo.as_ref()).map(|(undo, args)| self.shown.args(&undo.action, args));
        if action.is_some_and(|action| !state.catalog.provenance(&action.name).hidden_parts.is_empty()) {
            observed.attachments.clear();
        }
    }

    /// A model may conclude a hidden value, and a judge may have been shown one.
    fn reply(&self, reply: &mut ModelReply) {
        if self.is_judging {
            reply.text.clear();
            reply.calls.clear();
        }
        for call in &mut reply.calls {
            if !self.shown.state.catalog.provenance(&call.name).hidden_args.is_empty() {
                call.arguments =
                    self.shown.args(&call.name, &read_value(&call.arguments).unwrap_or_default()).to_string();
            }
        }
    }

    fn task(&self, task: &mut Task) {
        match task {
            Task::Judge(judgement) => self.judgement(judgement),
            Task::Embed(query) => self.texts(query.iter_mut().map(|(text, _)| text)),
            Task::Diagnose { alarm, causes, .. } => {
                self.alarm(alarm);
                self.refs(causes.iter_mut().map(|cause| &mut cause.fact));
            }
            _ => {}
        }
    }

    fn judgement(&self, judgement: &mut Judgement) {
        let (catalog, mut judged) = (&self.shown.state.catalog, None::<Name>);
        for expr in catalog.agent().exprs() {
            expr.walk(&mut |part| {
                if let belay_ir::Expr::Judge(value, _) = part {
                    judged = judged.take().or_else(|| catalog.reveals(value, None).pop_first());
                }
            });
        }
        judgement.value =
            judged.map_or_else(|| self.shown.value(&judgement.value), |fact| placeholder(&fact).as_str().into());
        self.texts([&mut judgement.rubric]);
    }

    fn plan(&self, plan: &mut PlanSpec) {
        self.texts([&mut plan.why].into_iter().chain(plan.steps.iter_mut().map(|step| &mut step.description)));
    }

    fn alarm(&self, alarm: &mut Alarm) {
        alarm.message = self.shown.text_about(alarm.call, &alarm.message);
        alarm.signature.clear();
        self.refs(&mut alarm.facts);
    }

    fn remedy(&self, remedy: &mut Remedy) {
        match remedy {
            Remedy::Rollback(rollback) | Remedy::Replan { retracted: Some(rollback), .. } => {
                let Rollback { cause: Cause { fact, .. }, behind, .. } = &mut **rollback;
                self.refs(behind.iter_mut().chain([fact]));
            }
            Remedy::Clarify { question } => self.texts([question]),
            Remedy::Tell | Remedy::Retry { .. } | Remedy::Replan { .. } | Remedy::Interrupt => {}
        }
    }
}
