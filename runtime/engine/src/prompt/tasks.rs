//! The prompts for everything but a decision. Each asks one narrow question, and code checks the answer.

use belay_ir::{Action, Name, Reach, text};
use serde_json::Value as Json;

use crate::disclosure::Disclosure;
use crate::log::{Alarm, Cause, Comparison, Task, WaitKind};
use crate::model::{ModelRequest, Wants};
use crate::prompt::blocks::{self, block, comment, data, join, own_part};
use crate::prompt::facts::{Known, Showing, facts};
use crate::prompt::form::{ask, ask_for, flag, list, object, one_of, score, string};
use crate::prompt::{history, research, tools};
use crate::query::progress::describe_steps;
use crate::query::standing::Standing;
use crate::query::{gap, relevance};
use crate::recall::first_sentence;
use crate::recovery::change::Bounds;
use crate::state::State;

const JUDGE: &str = "Score how well the value meets the rubric, from 0 (not at all) to 1 (fully).";
const REPLY: &str = "The goal is met. Word the result for the user, in their language, using only the output and \
    the facts.";
const SORT: &str = "List what the user's message gives or changes, and nothing else. The kinds are: answer (to \
    the open question), input (a value for an input), fact (a corrected fact; leave the value \
    empty if they only say it is wrong), constraint (something they require or rule out: give \
    name, op and value when it is about a listed fact), lift (they withdraw a constraint of \
    their own, by its name), new_task (they want something unrelated to this goal). Each needs a \
    quote, copied exactly from the message. Write values as plain text in the form that their \
    type needs. Use \"\" for fields that do not apply.";
const PLAN: &str = "Write a plan that meets the goal. Each step names the actions it uses, the steps it comes \
    after, and the facts it makes known. Steps that do not wait for each other run in parallel. \
    Every fact that a criterion reads must be made known by some step.";
const VERIFY: &str = "Review this plan for the goal. Score it from 0 to 1 for being complete, in a workable order \
    and free of needless steps, and list its issues.";
const TRIAGE: &str = "Something went wrong in a run. Judge whether its plan must change, and how widely: one step, \
    the local steps around it, or the whole plan. Choose the narrowest that will do.";
const REPLAN: &str = "Change the plan as little as will cure the failure. List each step as kept, modified, \
    cancelled or added, with a reason, and cite evidence for every change from the list given. \
    Leave using and facts empty to keep them. You cannot change the goal, constraints or \
    checkpoints.";
const DIAGNOSE: &str = "A run failed, and several earlier facts could be the root cause. Name the likeliest.";
const SUPERVISE: &str = "You watch an agent at work. Say whether its recent calls serve the goal and respect the \
    constraints.";
const SHORTLIST: &str = "Pick the actions that are likeliest to be needed next, the best first.";
const ASIDE: &str = "Answer the user's last message in plain text, in their language, from what is shown. The calls \
    that wait for approval have not been made. You cannot make, change or withdraw any call until a person has ruled.";
const SUMMARIZE: &str = "Bring the summary of an agent's earlier work up to date with these rounds, in at most 200 \
    words. Keep what the user asked for or ruled out, what was decided, what failed, and ids \
    that may be needed again.";

pub(super) fn request(shown: Disclosure, task: &Task) -> ModelRequest {
    let state = shown.state;
    match task {
        Task::Judge(judgement) => {
            let blocks = [block("rubric", [judgement.rubric.clone()]), block("value", [data(&judgement.value)])];
            ask(JUDGE, blocks, object([("reason", string()), ("score", score())]))
        }
        Task::Embed(topic) => {
            let query = state.catalog.recall_index().for_vectors(topic);
            let wants = Wants::Nearest { query, documents: state.catalog.passages() };
            ModelRequest { system: String::new(), messages: Vec::new(), wants }
        }
        Task::Shortlist { among, most } => shortlist(shown, among, *most),
        Task::Summarize => {
            let earlier = &state.transcript.earlier;
            let rounds = history::as_lines(shown, &earlier.unsummarized);
            ask_for(SUMMARIZE, [block("summary", [data(&earlier.summary)]), block("rounds", rounds)], Wants::Text)
        }
        Task::Extract | Task::Classify => sort(shown),
        Task::Plan => plan(shown),
        Task::Outline if let Some(inquiry) = &state.inquiry => research::outline(shown, inquiry),
        Task::Review if let Some(inquiry) = &state.inquiry => research::review(shown, inquiry),
        Task::Verify => {
            let draft = state.plan.draft.iter().map(|draft| describe_steps(state, &draft.plan.steps));
            let blocks = with_state(shown, [actions(shown), block("plan", draft)]);
            ask(VERIFY, blocks, object([("issues", list(string())), ("score", score())]))
        }
        Task::Triage => {
            let alarm = state.recovery.replanning.as_ref().map(|replanning| &replanning.alarm);
            let schema =
                object([("reason", string()), ("replan", flag()), ("scope", one_of(["step", "local", "global"]))]);
            ask(TRIAGE, with_state(shown, [blocks::plan_in_full(shown), failure(shown, alarm)]), schema)
        }
        Task::Replan(scope) => replan(shown, *scope),
        Task::Diagnose { alarm, causes, .. } => diagnose(shown, alarm, causes),
        Task::Supervise => {
            let calls = state.calls.next_id();
            let recent = (calls.saturating_sub(16)..calls).map(|id| format!("- {}", own_part(shown, id)));
            let blocks =
                with_state(shown, [blocks::plan_in_full(shown), user_words(state), block("recent_calls", recent)]);
            ask(SUPERVISE, blocks, object([("on_track", flag()), ("reason", string())]))
        }
        Task::Aside => {
            let waiting = state.calls.open.iter().map(|id| data(blocks::own_part(shown, *id)));
            let turns = Vec::from_iter(state.transcript.turns().rev().take(16));
            let said = block("conversation", history::as_lines(shown, turns.into_iter().rev()));
            let blocks = [blocks::instructions(shown), said, block("waiting_for_approval", waiting)];
            ask_for(ASIDE, with_state(shown, blocks), Wants::Text)
        }
        Task::Reply | Task::Decide | Task::Outline | Task::Review => {
            let output = block("output", state.ending.output.iter().map(|output| data(shown.output(output))));
            let asked = state.agent().reply.iter().map(|reply| shown.say(reply)).collect();
            ask_for(
                REPLY,
                with_state(shown, [blocks::instructions(shown), user_words(state), output, asked]),
                Wants::Text,
            )
        }
    }
}

fn shortlist(shown: Disclosure, among: &[Name], most: usize) -> ModelRequest {
    let line = |action: &Action| format!("- {}: {}", action.name, text::clip(first_sentence(&action.description), 200));
    let topic = relevance::current_topic(shown.state).into_iter().map(|(part, _)| data(shown.text(&part)));
    let blocks = [
        block("actions", among.iter().filter_map(|name| shown.state.catalog.action(name)).map(line)),
        block("at_hand", topic),
        format!("Pick at most {most}."),
    ];
    ask(SHORTLIST, blocks, object([("actions", list(one_of(among)))]))
}

fn sort(shown: Disclosure) -> ModelRequest {
    let (state, agent) = (shown.state, shown.state.agent());
    let inputs = agent.inputs.iter().map(|input| &input.field);
    let inputs = inputs.map(|field| format!("- {}: {}{}", field.name, field.ty, comment(field.description.as_ref())));
    let facts =
        agent.facts.iter().map(|(name, fact)| format!("- {name}: {}{}", fact.ty, comment(fact.description.as_ref())));
    let question = state.wait.iter().filter(|wait| wait.kind == WaitKind::Question).map(|wait| shown.wait(wait));
    let question = question
        .map(|wait| format!("{} (expects {})", data(&wait.prompt), wait.expects.as_deref().unwrap_or("string")));
    let blocks = [
        block("input_types", inputs),
        block("fact_types", facts),
        block("open_question", question),
        block("message", state.person.inbox.front().map(data)),
    ];

    let mut kinds = vec!["answer", "input", "fact", "constraint"];
    if state.round.number > 0 {
        kinds.extend(["lift", "new_task"]);
    }
    let signs = one_of(Comparison::SIGNS.iter().map(|(sign, _)| *sign).chain([""]));
    let change =
        object([("kind", one_of(kinds)), ("name", string()), ("op", signs), ("value", string()), ("quote", string())]);
    ask(SORT, with_state(shown, blocks), object([("changes", list(change))]))
}

fn plan(shown: Disclosure) -> ModelRequest {
    let state = shown.state;
    let missing = gap::closure(state, Standing::of(state).needs);
    let length =
        state.agent().generated.iter().map(|each| format!("Use {} to {} steps.", each.min_steps, each.max_steps));
    let blocks = [
        blocks::instructions(shown),
        user_words(state),
        actions(shown),
        block("missing", missing.names().take(100).map(|name| data(shown.text(&name)))),
        block("rejected_draft", state.plan.rejected.iter().map(|plan| describe_steps(state, &plan.steps))),
        block("issues_to_mend", state.plan.issues.iter().map(|issue| format!("- {}", data(shown.text(issue))))),
        length.collect(),
    ];
    let schema =
        object([("why", string()), ("alternatives", list(string())), ("steps", list(object(step_fields(state))))]);
    ask(PLAN, with_state(shown, blocks), schema)
}

fn replan(shown: Disclosure, scope: Reach) -> ModelRequest {
    let state = shown.state;
    let alarm = state.recovery.replanning.as_ref().map(|replanning| &replanning.alarm);
    let mut limits = Vec::new();
    if let Some(bounds) = alarm.map(|alarm| Bounds::of(state, alarm, scope)) {
        let adding = if scope == Reach::Step { "You may not add steps." } else { "You may add steps." };
        limits.push(format!("You may modify or cancel only: {}. {adding}", text::list(&bounds.steps, 64)));
        limits.push(format!("Evidence that you may cite: {}", text::list(&bounds.evidence, 100)));
    }
    let blocks = [actions(shown), blocks::plan_in_full(shown), failure(shown, alarm), block("scope", limits)];
    let mut fields = step_fields(state);
    fields.push(("change", one_of(["kept", "modified", "cancelled", "added"])));
    fields.extend([("reason", string()), ("evidence", list(string()))]);
    ask(REPLAN, with_state(shown, blocks), object([("why", string()), ("steps", list(object(fields)))]))
}

fn diagnose(shown: Disclosure, alarm: &Alarm, causes: &[Cause]) -> ModelRequest {
    let suspects = causes.iter().map(|cause| format!("- {}, from {}", data(shown.fact_ref(&cause.fact)), cause.action));
    let schema = object([("cause", one_of(causes.iter().map(|cause| shown.fact_ref(&cause.fact))))]);
    ask(DIAGNOSE, with_state(shown, [failure(shown, Some(alarm)), block("suspects", suspects)]), schema)
}

/// The goal, the constraints and the facts, and then these.
fn with_state(shown: Disclosure, more: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    [blocks::goal(shown), blocks::constraints(shown), facts(shown, &mut Showing::within(None), Known::Whenever)]
        .into_iter()
        .chain(more)
}

fn actions(shown: Disclosure) -> String {
    let mut lines = Vec::new();
    for action in relevance::actions_to_plan_with(shown.state) {
        let effect = if action.is_read() { "read" } else { "write" };
        let mut line = format!("- {} ({effect}): {}", action.name, tools::description(action).replace('\n', " "));
        let needs = text::list(gap::needs_of(shown.state, action).names(), 12);
        if !needs.is_empty() {
            line += &format!(" Needs: {}", shown.text(&needs));
        }
        lines.push(line);
    }
    block("actions", lines)
}

/// The failure, with past cases as examples.
fn failure(shown: Disclosure, alarm: Option<&Alarm>) -> String {
    let what = alarm.map(|alarm| {
        let place = alarm.step.as_ref().map(|step| format!(" in the step {step}")).unwrap_or_default();
        format!("{}{place}: {}", alarm.title(), data(shown.text_about(alarm.call, &alarm.message)))
    });
    let cases = shown.state.plan.experience.cases.iter().take(8);
    let cases = cases
        .map(|(failure, case)| format!("- {failure} was cured by going back to {} from {}", case.fact, case.action));
    join([block("failure", what), block("past_cases", cases)])
}

fn user_words(state: &State) -> String {
    block("user_messages", state.transcript.user_words().map(data))
}

fn step_fields(state: &State) -> Vec<(&'static str, Json)> {
    let actions = one_of(relevance::actions_to_plan_with(state).iter().map(|action| &action.name));
    vec![
        ("name", string()),
        ("description", string()),
        ("using", list(actions)),
        ("after", list(string())),
        ("facts", list(one_of(state.agent().facts.keys()))),
    ]
}
