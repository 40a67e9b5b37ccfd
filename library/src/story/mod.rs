//! A run's events, told as lines for a person. `belay run` tells them as they happen, and `belay show` afterwards.
//!
//! The lines are coloured with ANSI escapes, which [`without_colour`] removes. Text from users, tools and models
//! can hold no escape of its own.

mod calls;
mod corrections;
mod people;
mod research;
mod summary;

use std::collections::BTreeMap;

use belay_engine::log::{CallId, Event, Withheld};
use belay_ir::{Name, text};
pub use summary::{evidence, question, status_word, summary};

pub use crate::style::without_colour;
use crate::style::{BAD, BOLD, DIM, NOTED, PLAIN, WARY, paint, row};
use crate::{Ruling, Stage, Verdict};

/// How much a story tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Long lists and long text are cut.
    Live,
    Full,
}

/// Tells one run. It must be given every event in order, since later ones name calls that earlier ones proposed.
pub struct Story {
    detail: Detail,
    run: Option<Name>,
    calls: Vec<calls::Call>,
    /// The first call of this round, to cut a wide fan-out short.
    first_call: CallId,
    sub_agents: BTreeMap<CallId, Story>,
}

/// Why some actions are withheld. Reasons that are routine sort last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reason<'a> {
    is_routine: bool,
    rule: &'a str,
    why: &'a str,
    at: Option<&'a str>,
}

impl Story {
    pub fn new(detail: Detail) -> Self {
        Self { detail, run: None, calls: Vec::new(), first_call: 0, sub_agents: BTreeMap::new() }
    }

    /// The id of the run, once it has started.
    pub fn run(&self) -> Option<&str> {
        self.run.as_deref()
    }

    /// Whole lines, or none.
    pub fn tell(&mut self, event: &Event) -> String {
        match event {
            Event::Started { run, agent, .. } => {
                *self = Self { run: Some(run.clone()), ..Self::new(self.detail) };
                format!("{} {}\n", paint(BOLD, agent), paint(DIM, run))
            }
            Event::Round { number, steps, gap, offered, withheld, as_before, unrecalled } => {
                self.first_call = self.calls.len();
                let mut lines = paint(BOLD, format!("Round {number}"));
                if !steps.is_empty() {
                    lines += &paint(DIM, format!(" · {}", steps.join(", ")));
                }
                lines.push('\n');
                if !gap.is_empty() {
                    lines += &row(PLAIN, "gap", gap.join(", "));
                }
                if self.is_full() {
                    lines += &row(PLAIN, "offered", offered.join(", "));
                }
                if *unrecalled > 0 {
                    lines += &row(DIM, "recall", format!("left out {unrecalled} more"));
                }
                lines += &self.withheld(withheld);
                if *as_before > 0 {
                    lines += &row(DIM, "withheld", format!("{as_before} more, as in the round before"));
                }
                lines
            }
            Event::Research { step } => research::step(step),
            Event::Sub { call, event } => {
                let told = self.sub_agents.entry(*call).or_insert_with(|| Self::new(self.detail)).tell(event);
                told.lines().map(|line| format!("    {} {line}\n", paint(DIM, "│"))).collect()
            }
            Event::Verdict { stage, about, verdict, revision, .. } => {
                self.verdict(*stage, about.as_deref(), verdict, revision)
            }
            _ => (self.tell_call(event))
                .or_else(|| self.tell_correction(event))
                .or_else(|| self.tell_person(event))
                .or_else(|| self.tell_model(event))
                .unwrap_or_default(),
        }
    }

    fn is_full(&self) -> bool {
        self.detail == Detail::Full
    }

    /// How many of something to show.
    fn most(&self, live: usize) -> usize {
        if self.is_full() { usize::MAX } else { live }
    }

    fn words(&self, words: &str) -> String {
        text::clip(words, self.most(300))
    }

    fn verdict(&self, stage: Stage, about: Option<&str>, verdict: &Verdict, revision: &str) -> String {
        let about = about.map(|name| format!(" on {name}")).unwrap_or_default();
        let mut lines = String::new();
        for (kind, findings) in [("deny", &verdict.deny), ("ask", &verdict.ask), ("warn", &verdict.warn)] {
            for finding in findings {
                if self.is_full()
                    && let Some(at) = &finding.at
                {
                    let said = format!("{}{about}: {kind} {} at {at}, revision {revision}", stage.name(), finding.rule);
                    lines += &row(DIM, "gate", said);
                }
            }
        }
        for finding in &verdict.warn {
            lines += &row(WARY, "warning", format!("{finding}{about}"));
        }
        // The other stages' refusals are told by the events that follow them.
        if stage == Stage::Finish && verdict.ruling() == Ruling::Deny {
            lines += &row(BAD, "refused", format!("to finish: {}", text::list(&verdict.deny, 8)));
        }
        lines
    }

    /// Actions that are out for the same reason share a line.
    fn withheld(&self, withheld: &[Withheld]) -> String {
        let mut by_reason: BTreeMap<Reason, Vec<&Name>> = BTreeMap::new();
        for Withheld { action, rule, why, at, .. } in withheld {
            let is_routine = matches!(&**rule, "known" | "step");
            let at = if self.is_full() { at.as_deref() } else { None };
            by_reason.entry(Reason { is_routine, rule, why, at }).or_default().push(action);
        }
        let mut lines = String::new();
        for (reason, actions) in by_reason.iter().take(self.most(8)) {
            let mut said = format!("{}: {}", text::list(actions, self.most(6)), self.words(reason.why));
            if !reason.is_routine && reason.rule != reason.why {
                said += &format!(" ({})", reason.rule);
            }
            if let Some(at) = reason.at {
                said += &format!(" at {at}");
            }
            lines += &row(DIM, "withheld", said);
        }
        let more = by_reason.len().saturating_sub(self.most(8));
        if more > 0 {
            lines += &row(DIM, "withheld", format!("more, for {more} other reasons that `belay show` lists"));
        }
        lines
    }

    fn tell_model(&self, event: &Event) -> Option<String> {
        if let Some(warning) = warning(event) {
            return Some(row(WARY, "warning", warning));
        }
        Some(match event {
            Event::ModelAsked { purpose, profile, .. } => {
                row(DIM, "asking", format!("the model `{profile}` to {}", purpose.name()))
            }
            Event::ModelWanted { complaint: Some(complaint), .. } => row(WARY, "ask again", self.words(complaint)),
            Event::ModelFailed { error, retry_at, .. } => {
                let next = if retry_at.is_some() { "; trying again" } else { "" };
                row(WARY, "model error", self.words(&error.message) + next)
            }
            Event::ModelReplied { reply, .. } if reply.cached => {
                row(DIM, "cached", "the same request was answered before")
            }
            Event::Widened { need } => row(NOTED, "more tools", format!("are asked for: {}", self.words(need))),
            Event::Summarized { text: Some(text) } => row(DIM, "summary", self.words(text)),
            Event::ProfilesRuledOut { profiles } => {
                row(WARY, "ruled out", format!("{}, for this question", profiles.join(", ")))
            }
            Event::ModelSkipped { why } => row(WARY, "not asked", why),
            Event::Told { text } => row(WARY, "told model", self.words(text)),
            Event::Scored { score, reason, .. } => row(NOTED, "judged", format!("{score}: {}", self.words(reason))),
            _ => return None,
        })
    }
}

/// What a person should hear of even if they follow no story.
pub fn warning(event: &Event) -> Option<String> {
    match event {
        Event::Ranked { trouble: Some(why), .. } => Some(format!("actions are recalled by text alone, since {why}")),
        _ => None,
    }
}
