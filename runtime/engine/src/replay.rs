//! Questions that are put to a stored run afterwards: what a model was shown, and what other policies would have said.

use std::collections::BTreeSet;
use std::sync::Arc;

use belay_ir::{Name, Value};
use belay_policy::{Policies, Stage, Verdict};
use serde_json::{Value as Json, json};

use crate::admission::{Case, ask_policies};
use crate::catalog::Catalog;
use crate::error::Corrupt;
use crate::journal::context::Context;
use crate::journal::rulebook::Rulebook;
use crate::journal::{Journal, gate};
use crate::log::{CallId, Event, Record, Refusal, WaitsOn};
use crate::machine::command::model_doc;
use crate::model::{Message, Wants};
use crate::query::examine::{Examined, Mode};
use crate::recovery::replan::replan_doc;
use crate::run::Run;
use crate::state::State;
use crate::{fold, prompt};

/// Prompts are not stored. This makes again the one that the last record asked with, before any cut to fit a context.
pub fn prompt_of(catalog: Arc<Catalog>, records: &[Record]) -> Option<Json> {
    let run = Run::fold(catalog, records).ok()?;
    let (path, Event::ModelAsked { .. }) = records.last()?.event.innermost() else { return None };
    let state = run.state().descend(&path)?;
    let request = prompt::request(state, state.consult.as_ref()?, &Default::default());

    let mut parts = vec![("system", request.system)];
    for message in request.messages {
        match Arc::unwrap_or_clone(message) {
            Message::User(text) => parts.push(("user", text)),
            Message::Attachments(files) => parts.extend(files.into_iter().map(|file| ("attachment", file.name))),
            Message::Assistant { text, calls, .. } => {
                parts.push(("assistant", text));
                for (call, result) in calls {
                    parts.extend([("assistant", format!("{}({})", call.name, call.arguments)), ("tool", result)]);
                }
            }
        }
    }
    match request.wants {
        Wants::Call { tools, .. } => {
            parts.extend(
                tools
                    .iter()
                    .map(|tool| ("offered", format!("{}: {}\n{}", tool.name, tool.description, tool.parameters))),
            );
        }
        Wants::Json(schema) => parts.push(("schema", schema.to_string())),
        Wants::Nearest { query, .. } => parts.extend(query.into_iter().map(|(text, _)| ("query", text))),
        Wants::Text => {}
    }
    parts.retain(|(_, text)| !text.is_empty());
    Some(parts.into_iter().map(|(role, text)| json!({ "role": role, "text": text })).collect())
}

pub struct Rejudged {
    /// The position of the event that followed from the decision.
    pub event: usize,
    /// The action or, for another stage, its package.
    pub about: String,
    /// Those of a call. A decision at another stage has none.
    pub args: Option<Value>,
    pub verdict: Verdict,
}

/// Asks other policies the questions that a stored run's gate was asked, each on the state that the run had then.
///
/// The same policies bind every agent of the run. A decision that let nothing happen is found again only for a call.
pub fn rejudge(catalog: Arc<Catalog>, records: &[Record], policies: &Policies) -> Result<Vec<Rejudged>, Corrupt> {
    let mut top = State::new(catalog, records.first().map(|first| first.at).unwrap_or_default());
    let rules = Rulebook { policies: vec![policies], observer: None };
    let (mut all, mut judged) = (Vec::new(), BTreeSet::new());
    for (index, record) in records.iter().enumerate() {
        let corrupt = |problem| Corrupt { index, problem };
        let (path, event) = record.event.innermost();
        let mut state = &mut top;
        for call in &path {
            state = fold::sub_agent(state, *call, record.at).map_err(corrupt)?;
        }
        let catalog = state.catalog.clone();
        let mut journal = Journal::under(rules.clone(), state, &catalog, Context::without_models(record.at));
        journal.pass_time();
        for (call, args) in calls_in(event) {
            let Some(action) = journal.state().calls.get(call).map(|made| made.proposal.action.clone()) else {
                continue;
            };
            if !judged.insert((path.clone(), call)) {
                continue;
            }
            let verdict = match event {
                // The agent's own objections stand under any policies.
                Event::Refused { refusal, findings, .. } if *refusal != Refusal::Policy => {
                    Some(Verdict { deny: findings.clone(), ..Verdict::default() })
                }
                _ => ask_about_call(&mut journal, &action, args),
            };
            let (about, args) = (action.to_string(), Some(args.clone()));
            all.extend(verdict.map(|verdict| Rejudged { event: index, about, args, verdict }));
        }
        if let Some((about, verdict)) = ask_again(&mut journal, event) {
            all.push(Rejudged { event: index, about, args: None, verdict });
        }
        fold::apply(&mut top, record.at, &record.event).map_err(corrupt)?;
    }
    Ok(all)
}

/// The calls that an event sends, refuses or has wait for approval. Each is judged at the first of those.
fn calls_in(event: &Event) -> Vec<(CallId, &Value)> {
    match event {
        Event::Sent { call, args, .. } | Event::Refused { call, args, .. } => vec![(*call, args)],
        Event::Waiting { wait, others } => {
            let waits = [wait].into_iter().chain(others);
            let on_calls =
                waits.filter(|wait| matches!(&wait.on, WaitsOn::Approval(subject) if subject.starts_with("call ")));
            on_calls.filter_map(|wait| Some((wait.call_id()?, &wait.call.as_ref()?.1))).collect()
        }
        _ => Vec::new(),
    }
}

/// At the stages that are not a call's.
fn ask_again(journal: &mut Journal, event: &Event) -> Option<(String, Verdict)> {
    let state = journal.state();
    let (stage, parts) = match event {
        Event::Admitted => (Stage::Start, Vec::new()),
        Event::ModelAsked { purpose, profile, .. } => (Stage::Model, vec![("model", model_doc(profile, *purpose))]),
        Event::Succeeded { call, observed } => {
            let (action, args) = (state.catalog.action_doc(state.action_of(*call)?), (&state.calls[*call].args).into());
            (Stage::Result, vec![("action", action), ("args", args), ("result", (&observed.result).into())])
        }
        Event::ReplanBegan { alarm, scope, .. } => (Stage::Replan, vec![("replan", replan_doc(alarm, *scope))]),
        Event::Achieved { output } => (Stage::Finish, vec![("output", output.into())]),
        _ => return None,
    };
    let mut verdict = gate::ask(journal, stage, &parts);
    if let Event::Succeeded { call, .. } = event {
        gate::excuse(&mut verdict, &journal.rules, journal.catalog, journal.action_of(*call)?);
    }
    Some((format!("belay.{}", stage.name()), verdict))
}

fn ask_about_call(journal: &mut Journal, name: &Name, args: &Value) -> Option<Verdict> {
    let action = journal.catalog.action(name)?;
    let case = Case::Recorded { args: args.as_map()?, misfit: None };
    let grounds = Examined::of(journal.view(), action, args.as_map()?, Mode::Recorded).grounds;
    let totals = case.totals(journal);
    Some(ask_policies(journal, action, (args, &grounds), case, &totals))
}
