//! A run's events, told as lines for a person. `run` tells them as they happen, and `show` afterwards.

mod calls;
mod course;
pub(crate) mod summary;

use std::collections::BTreeMap;

use belay_engine::log::{CallId, Event, Withheld};
use belay_engine::{Ruling, Stage};
use belay_ir::{Name, text};

use crate::terminal::{BAD, BOLD, DIM, GOOD, NOTED, PLAIN, WARY, paint, row};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Long lists and long text are cut.
    Live,
    Full,
}

pub(crate) struct Story {
    detail: Detail,
    run: Option<Name>,
    calls: Vec<calls::Told>,
    /// The first call of this round, to cut a wide fan-out short.
    first_call: CallId,
    subs: BTreeMap<CallId, Story>,
}

impl Story {
    pub(crate) fn new(detail: Detail) -> Self {
        Self { detail, run: None, calls: Vec::new(), first_call: 0, subs: BTreeMap::new() }
    }

    pub(crate) fn run(&self) -> Option<&str> {
        self.run.as_deref()
    }

    /// Whole lines, or none.
    pub(crate) fn tell(&mut self, event: &Event) -> String {
        match event {
            Event::Started { run, agent, .. } => {
                *self = Self { run: Some(run.clone()), ..Self::new(self.detail) };
                format!("{} {}\n", paint(BOLD, agent), paint(DIM, run))
            }
            Event::Round { number, steps, gap, offered, withheld, unrecalled } => {
                self.first_call = self.calls.len();
                let steps =
                    if steps.is_empty() { String::new() } else { paint(DIM, format!(" · {}", steps.join(", "))) };
                let gap = if gap.is_empty() { String::new() } else { row(PLAIN, "gap", gap.join(", ")) };
                let offered =
                    if self.detail == Detail::Full { row(PLAIN, "offered", offered.join(", ")) } else { String::new() };
                let offered = offered
                    + &if *unrecalled > 0 {
                        row(DIM, "recall", format!("left out {unrecalled} more"))
                    } else {
                        String::new()
                    };
                format!("{}{steps}\n{gap}{offered}{}", paint(BOLD, format!("Round {number}")), self.withheld(withheld))
            }
            Event::Sub { call, event } => {
                let told = self.subs.entry(*call).or_insert_with(|| Self::new(self.detail)).tell(event);
                told.lines().map(|line| format!("    {} {line}\n", paint(DIM, "│"))).collect()
            }
            Event::Verdict { stage, about, verdict, revision } => {
                let about = about.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
                let warnings = verdict.warn.iter().map(|finding| row(WARY, "warning", format!("{finding}{about}")));
                // The other stages' refusals are told by the events that follow them.
                let refused = (*stage == Stage::Finish && verdict.ruling() == Ruling::Deny)
                    .then(|| row(BAD, "refused", format!("to finish: {}", text::list(&verdict.deny, 8))));
                let findings = [("deny", &verdict.deny), ("ask", &verdict.ask), ("warn", &verdict.warn)].into_iter();
                let lines = findings.flat_map(|(kind, all)| all.iter().map(move |finding| (kind, finding)));
                let lines = lines.filter(|_| self.detail == Detail::Full).filter_map(|(kind, finding)| {
                    let (at, stage) = (finding.at.as_ref()?, stage.name());
                    Some(row(
                        DIM,
                        "gate",
                        format!("{stage}{about}: {kind} {} at {at}, revision {revision}", finding.rule),
                    ))
                });
                lines.chain(warnings).chain(refused).collect()
            }
            _ => (self.tell_call(event))
                .or_else(|| self.tell_course(event))
                .or_else(|| self.tell_person(event))
                .or_else(|| self.tell_model(event))
                .unwrap_or_default(),
        }
    }

    fn most(&self, live: usize) -> usize {
        if self.detail == Detail::Live { live } else { usize::MAX }
    }

    fn words(&self, words: &str) -> String {
        text::clip(words, self.most(300))
    }

    /// Actions that are out for the same reason share a line.
    fn withheld(&self, withheld: &[Withheld]) -> String {
        let is_routine = |rule: &str| matches!(rule, "known" | "step");
        let mut groups: BTreeMap<(bool, &str, &str, Option<&str>), Vec<&Name>> = BTreeMap::new();
        for Withheld { action, rule, why, at } in withheld {
            groups
                .entry((is_routine(rule), rule, why, at.as_deref().filter(|_| self.detail == Detail::Full)))
                .or_default()
                .push(action);
        }
        let line = |(&(routine, rule, why, at), actions): (&(bool, &str, &str, Option<&str>), &Vec<&Name>)| {
            let rule = if routine || rule == why { String::new() } else { format!(" ({rule})") };
            let rule = rule + &at.map(|at| format!(" at {at}")).unwrap_or_default();
            row(DIM, "withheld", format!("{}: {}{rule}", text::list(actions, self.most(6)), self.words(why)))
        };
        let more = groups.len().saturating_sub(self.most(8));
        let more =
            (more > 0).then(|| row(DIM, "withheld", format!("more, for {more} other reasons that `belay show` lists")));
        groups.iter().take(self.most(8)).map(line).chain(more).collect()
    }

    fn tell_person(&self, event: &Event) -> Option<String> {
        let quoting = |quote: &Option<String>| {
            quote.as_ref().map(|quote| format!(", from “{}”", self.words(quote))).unwrap_or_default()
        };
        Some(match event {
            Event::Message { text, .. } => row(NOTED, "user", self.words(text)),
            Event::Said { text } if self.detail == Detail::Full => row(NOTED, "agent", text),
            Event::Waiting { wait } if self.detail == Detail::Full && wait.kind != belay_runtime::WaitKind::Message => {
                row(WARY, "waited", &wait.prompt)
            }
            Event::Ended { reason: Some(reason), .. } if self.detail == Detail::Full => row(WARY, "stopped", reason),
            Event::Achieved { output } if self.detail == Detail::Full => row(GOOD, "goal met", output),
            Event::MessageSorted { refused } => {
                refused.iter().map(|why| row(WARY, "not applied", self.words(why))).collect()
            }
            Event::NewTask { .. } => {
                row(NOTED, "new task", "the message asks for something else, so a new run takes it")
            }
            Event::UserSet { fact, value, quote } => {
                row(NOTED, "user set", format!("{fact} = {}{}", value.brief(), quoting(quote)))
            }
            Event::Disputed { fact, quote } => {
                row(NOTED, "disputed", format!("{fact}, which is read again{}", quoting(quote)))
            }
            Event::ConstraintAdded { constraint } => row(
                NOTED,
                "constraint",
                format!("{}: {}, from “{}”", constraint.name, constraint.requirement, self.words(&constraint.quote)),
            ),
            Event::ConstraintDropped { name } => row(NOTED, "lifted", name),
            Event::ApprovalAsked { rules, .. } => row(WARY, "approval", format!("is needed ({})", rules.join(", "))),
            Event::ApprovalAnswered { granted, .. } => {
                row(NOTED, "approval", if *granted { "was given" } else { "was refused" })
            }
            Event::Signed { by } => row(DIM, "by", by),
            Event::Recalled { facts } => {
                row(NOTED, "recalled", text::list(facts.iter().map(|memory| &memory.fact), self.most(8)))
            }
            Event::Doubted { facts } => {
                row(WARY, "doubted", format!("{}, from memory, to be read afresh", text::list(facts, self.most(8))))
            }
            Event::Remembered { facts, .. } if !facts.is_empty() => {
                row(DIM, "remembered", text::list(facts.iter().map(|memory| &memory.fact), self.most(8)))
            }
            Event::Expired { facts } => row(WARY, "expired", text::list(facts, self.most(8))),
            _ => return None,
        })
    }

    fn tell_model(&self, event: &Event) -> Option<String> {
        Some(match event {
            Event::ModelAsked { purpose, profile } => {
                row(DIM, "asking", format!("the model `{profile}` to {}", purpose.name()))
            }
            Event::ModelWanted { complaint: Some(complaint), .. } => row(WARY, "ask again", self.words(complaint)),
            Event::ModelFailed { error, retry_at } => row(
                WARY,
                "model error",
                self.words(&error.message) + if retry_at.is_some() { "; trying again" } else { "" },
            ),
            Event::ModelReplied { reply } if reply.cached => row(DIM, "cached", "the same request was answered before"),
            Event::Ranked { trouble: Some(trouble), .. } => row(WARY, "warning", by_text_alone(trouble)),
            Event::Widened { need } => row(NOTED, "more tools", format!("are asked for: {}", self.words(need))),
            Event::Summarized { text: Some(text) } => row(DIM, "summary", self.words(text)),
            Event::ModelSkipped { why } => row(WARY, "not asked", why),
            Event::Told { text } => row(WARY, "told model", self.words(text)),
            Event::Scored { score, reason, .. } => row(NOTED, "judged", format!("{score}: {}", self.words(reason))),
            _ => return None,
        })
    }
}

pub(crate) fn by_text_alone(trouble: &str) -> String {
    format!("actions are recalled by text alone, since {trouble}")
}
