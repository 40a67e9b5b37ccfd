//! From a reply to an outcome: its secrets, its failure, its type, the `result` gate, and the facts that it proves.

use belay_ir::{Action, Expr, Mismatch, Type, Value, Var, Via, text};
use belay_policy::{Finding, Stage, Verdict};

use crate::effects::{Outcome, Proof};
use crate::input::{ActionError, Reply};
use crate::intake::unfinished::{Abandoned, Reached, reached};
use crate::journal::Journal;
use crate::journal::gate::{self, Matter, Pass};
use crate::log::{CallError, CallId, ErrorKind, Event, Observed};
use crate::model::Attachment;
use crate::query::needs::why_unknown;
use crate::query::provides::{CannotProvide, observe};
use crate::state::State;
use crate::state::hidden::{HiddenValues, each_leaf};
use crate::state::view::View;

/// How much of an error's text is kept.
const ERROR_EXCERPT: usize = 600;

/// Why a reply is not what its action declares. It may quote the reply.
#[derive(Debug, thiserror::Error)]
enum Misfit {
    #[error("it is not JSON: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("{0}")]
    Type(Mismatch),
}

/// What a reply says, before any policy has seen it.
pub(crate) enum Reading {
    Result(Observed),
    /// The call needs another request, as this event says.
    Unfinished(Box<Event>),
    /// Each has Belay's own words, and then words from outside.
    Failure {
        error: CallError,
        words: String,
        proof: Proof,
    },
    Unreadable {
        error: CallError,
        words: String,
    },
}

/// The screen for the replies to one call.
pub(crate) struct Intake<'j, 'a> {
    pub(crate) journal: &'j mut Journal<'a>,
    pub(crate) id: CallId,
    pub(crate) action: &'a Action,
}

impl Intake<'_, '_> {
    pub(crate) fn reply(&mut self, returned: Result<Reply, ActionError>) -> Outcome {
        let secrets = self.journal.context.secrets;
        let mut reply = match returned {
            Ok(reply) => reply,
            Err(ActionError { mut error, maybe_sent }) => {
                secrets.blank(&mut error.message);
                // It may quote a server, as an MCP error does.
                if maybe_sent && error.kind != ErrorKind::Timeout {
                    error.message = self.screen_words(&error.message, &[]);
                }
                let proof = if maybe_sent { Proof::Nothing } else { Proof::NeverSent };
                return Outcome::Failed { error, proof, retry_after: None };
            }
        };
        for text in
            [&mut reply.raw, &mut reply.stderr].into_iter().chain(&mut reply.data).chain(reply.headers.values_mut())
        {
            secrets.blank(text);
        }
        let reading = read(self.journal.state(), self.id, self.action, &reply);
        self.screen(reading, &reply)
    }

    /// A result that is already a value: an answer, a computation, or a sub-agent's output.
    pub(crate) fn value(&mut self, value: &Value) -> Outcome {
        let reading = read_value(self.journal.state(), self.id, self.action, value);
        self.screen(reading, &Reply { raw: value.to_text(), ..Reply::default() })
    }

    fn screen(&mut self, reading: Reading, reply: &Reply) -> Outcome {
        match reading {
            Reading::Result(observed) => {
                let attachments = reply.attachments.iter().map(|each| Attachment { content: None, ..each.clone() });
                let also = if self.is_gated() { rest_that_is_kept(self.action, reply) } else { Vec::new() };
                self.release(Observed { age: reply.age, attachments: attachments.collect(), also, ..observed })
            }
            Reading::Unfinished(event) => Outcome::Unfinished(event),
            Reading::Failure { error, words, proof } => {
                Outcome::Failed { error: self.with_words(error, &words, reply), proof, retry_after: reply.retry_after }
            }
            Reading::Unreadable { error, words } => Outcome::Unreadable(self.with_words(error, &words, reply)),
        }
    }

    /// Passes a result through the `result` gate, for the first time or after an approval.
    pub(crate) fn release(&mut self, observed: Observed) -> Outcome {
        let mut verdict = self.ask([&observed.result].into_iter().chain(&observed.also));
        self.unquote(&mut verdict, &observed.result);
        let args = &self.journal.state().calls[self.id].args;
        let matter = Matter::of_call(Stage::Result, self.action, args, format!("result {}", self.id));
        match gate::record(self.journal, &matter, verdict) {
            Pass::Cleared => Outcome::Succeeded(Observed { also: Vec::new(), ..observed }),
            Pass::Waiting => Outcome::Held(observed),
            Pass::Denied(_, findings) => {
                let why = format!("its result is withheld: {}", text::list(findings, 8));
                Outcome::Lost(CallError::new(ErrorKind::Denied, why))
            }
        }
    }

    fn is_gated(&self) -> bool {
        self.journal.rules.covers(Stage::Result)
    }

    fn ask<'v>(&mut self, results: impl IntoIterator<Item = &'v Value>) -> Verdict {
        let mut verdict = Verdict::default();
        if !self.is_gated() {
            return verdict;
        }
        for result in results {
            let args = &self.journal.state().calls[self.id].args;
            let parts = [
                ("action", self.journal.catalog.action_doc(self.action)),
                ("args", args.into()),
                ("result", result.into()),
            ];
            verdict.merge(gate::ask(self.journal, Stage::Result, &parts));
        }
        gate::excuse(&mut verdict, &self.journal.rules, self.journal.catalog, self.action);
        verdict
    }

    /// A rule's message may quote a hidden part of a result that then never becomes a fact.
    fn unquote(&self, verdict: &mut Verdict, result: &Value) {
        let mut hidden = HiddenValues::default();
        if *verdict != Verdict::default() {
            self.journal.catalog.provenance(&self.action.name).hide_parts(result, &mut |fact, part| {
                each_leaf(part, &Type::Json, &mut |leaf| hidden.add(fact, &leaf.to_text()));
            });
        }
        for Finding { rule, message, .. } in verdict.deny.iter_mut().chain(&mut verdict.ask).chain(&mut verdict.warn) {
            *rule = hidden.scrub(rule).into_owned();
            *message = hidden.scrub(message).into_owned();
        }
    }

    fn with_words(&mut self, mut error: CallError, words: &str, reply: &Reply) -> CallError {
        if !words.is_empty() {
            let whole = if self.is_gated() { forms_of(&reply.raw) } else { Vec::new() };
            error.message = format!("{}: {}", error.message, self.screen_words(words, &whole));
        }
        error
    }

    /// Words from outside reach a model just as a result does. The gate sees all of them, and the reply that they quote.
    fn screen_words(&mut self, words: &str, whole: &[Value]) -> String {
        let quoted = Value::from(words);
        let verdict = self.ask([&quoted].into_iter().chain(whole.iter().filter(|form| **form != quoted)));
        match verdict.grounds() {
            [] => text::clip(words, ERROR_EXCERPT),
            rules => format!("its text is withheld by {}", text::list(rules.iter().map(|finding| &finding.rule), 4)),
        }
    }
}

/// The text, and the JSON that it is with all its fields, since JSON can spell a word in many ways.
fn forms_of(raw: &str) -> Vec<Value> {
    [Value::from(raw)].into_iter().chain(Value::parse_json(raw)).filter(|_| !raw.is_empty()).collect()
}

/// What of a reply, beside its typed result, the action keeps in a fact or sends on in its `undo`.
fn rest_that_is_kept(action: &Action, reply: &Reply) -> Vec<Value> {
    let undo = action.undo.iter().flat_map(|undo| undo.args.iter().map(|(_, expr)| expr));
    let keys = action.invalidates.iter().filter_map(|(_, key)| key.as_ref());
    let kept: Vec<&Expr> = action.provides.iter().flat_map(|provide| provide.exprs()).chain(undo).chain(keys).collect();
    let keeps = |var: Var| kept.iter().any(|expr| expr.contains(|part| *part == Expr::Var(var)));
    let mut rest = Vec::new();
    if keeps(Var::Raw) {
        rest.extend(forms_of(&reply.raw));
    }
    if keeps(Var::Stderr) {
        rest.extend(forms_of(&reply.stderr));
    }
    if keeps(Var::Headers) {
        rest.push(headers(reply));
    }
    rest
}

fn headers(reply: &Reply) -> Value {
    reply.headers.iter().map(|(name, value)| (name.as_str().into(), value.as_str().into())).collect()
}

pub(crate) fn read(state: &State, id: CallId, action: &Action, reply: &Reply) -> Reading {
    interpret(state, id, action, reply, typed_result(state, action, reply))
}

pub(crate) fn read_value(state: &State, id: CallId, action: &Action, value: &Value) -> Reading {
    let result = action.result.conform(value).map_err(Misfit::Type);
    let raw = result.as_ref().map(Value::to_text).unwrap_or_default();
    interpret(state, id, action, &Reply { raw, ..Reply::default() }, result)
}

/// Applies `fails when`, the result type, then `provides`.
fn interpret(state: &State, id: CallId, action: &Action, reply: &Reply, result: Result<Value, Misfit>) -> Reading {
    let mut vars = vec![
        (Var::Raw, reply.raw.as_str().into()),
        (Var::Status, reply.status.into()),
        (Var::Stderr, reply.stderr.as_str().into()),
        (Var::Headers, headers(reply)),
    ];
    vars.extend(result.iter().map(|result| (Var::Result, result.clone())));
    let view = View::of(state).with_args(state.calls[id].arg_map()).with_vars(&vars);
    let has_failed = match &action.fails_when {
        // For a write it only adds to the transport's own test. Nothing makes a receipt of an HTTP 500.
        Some(_) if reply.failed && !action.is_read() => Ok(true),
        Some(condition) => view.truth(&condition.expr),
        None => Ok(reply.failed),
    };
    let unreadable = |problem: String, words: String| {
        // What does not fit may be the hidden value itself.
        let may_quote = state.catalog.provenance(&action.name).hidden_parts.is_empty();
        let words = if may_quote { words } else { String::new() };
        Reading::Unreadable { error: CallError::new(ErrorKind::BadResult, problem), words }
    };
    match (has_failed, result) {
        (Ok(true), _) => failure(state, id, action, reply),
        (_, Err(_)) if reply.failed => failure(state, id, action, reply),
        (_, Err(misfit)) => {
            let declared = text::clip(&action.result.to_string(), 60);
            unreadable(format!("the result of `{}` is not {declared}", action.name), misfit.to_string())
        }
        (Err(unknown), _) => unreadable(
            format!("`fails when` of `{}` is unknown", action.name),
            why_unknown(&unknown, &Default::default()),
        ),
        (Ok(false), Ok(result)) => match reached(view, id, action, result, reply) {
            Ok(Reached::Unfinished(event)) => Reading::Unfinished(event),
            Ok(Reached::Whole(result)) => {
                let vars: Vec<_> = [(Var::Result, result)].into_iter().chain(vars.iter().cloned()).collect();
                match observe(view.with_vars(&vars), action) {
                    Ok(observed) => Reading::Result(observed),
                    Err(CannotProvide { fact, why }) => {
                        unreadable(format!("`{}` cannot provide `{fact}`", action.name), why)
                    }
                }
            }
            Err(why) => {
                let is_poll = matches!(why, Abandoned::NeverTrue(..));
                let words = if is_poll { without_hidden_parts(state, action, reply) } else { String::new() };
                Reading::Failure {
                    error: CallError::new(ErrorKind::Failed, why.to_string()),
                    words,
                    proof: Proof::Nothing,
                }
            }
        },
    }
}

fn failure(state: &State, id: CallId, action: &Action, reply: &Reply) -> Reading {
    let error = match action.via {
        _ if state.is_session => CallError::new(ErrorKind::Failed, "the action reported an error"),
        Via::Http { .. } if reply.failed => {
            CallError::new(ErrorKind::of_status(reply.status), format!("HTTP {}", reply.status))
        }
        Via::Command(_) if reply.failed => CallError::new(ErrorKind::Failed, format!("exit status {}", reply.status)),
        _ => CallError::new(ErrorKind::Failed, "the action reported an error"),
    };
    let body = without_hidden_parts(state, action, reply);
    let texts: Vec<&str> = [reply.stderr.trim(), body.trim()].into_iter().filter(|text| !text.is_empty()).collect();
    let proof = Proof::of_reply(action, reply.status, state.calls[id].effect);
    Reading::Failure { error, words: texts.join("; "), proof }
}

/// A failure's body may still be a whole result, with the parts that would have become hidden facts.
fn without_hidden_parts(state: &State, action: &Action, reply: &Reply) -> String {
    let provenance = state.catalog.provenance(&action.name);
    let body = match Value::parse_json(&reply.raw) {
        _ if provenance.hidden_parts.is_empty() => return reply.raw.clone(),
        Ok(json) => json,
        Err(_) if reply.failed => return reply.raw.clone(),
        Err(_) => reply.raw.as_str().into(),
    };
    let mut taken = HiddenValues::default();
    let shown = provenance.hide_parts(&body, &mut |fact, part| {
        each_leaf(part, &Type::Json, &mut |leaf| taken.add(fact, &leaf.to_text()));
    });
    taken.scrub(&shown.to_text()).into_owned()
}

fn typed_result(state: &State, action: &Action, reply: &Reply) -> Result<Value, Misfit> {
    let fit = |value: Value| state.agent().conform_result(&action.result, &value).map_err(Misfit::Type);
    let raw = reply.raw.as_str();
    let from_text = || match action.result.present() {
        Type::String(_) => fit(raw.into()),
        _ if raw.trim().is_empty() && (action.result.is_optional() || action.result == Type::Json) => Ok(Value::Null),
        Type::Enum(_) | Type::Time | Type::Duration(_) => {
            fit(parse(raw).ok().filter(|json| json.as_str().is_some()).unwrap_or_else(|| raw.trim().into()))
        }
        Type::Json => fit(parse(raw).unwrap_or_else(|_| raw.into())),
        _ => fit(parse(raw)?),
    };
    let Some(data) = &reply.data else { return from_text() };
    match parse(data).map_err(Misfit::from).and_then(fit) {
        // An MCP tool may wrap in its data what its text gives plainly, and a string may be all of a JSON file.
        Err(misfit) if matches!(action.via, Via::Mcp { .. }) || action.result.present() == &Type::STRING => {
            from_text().or(Err(misfit))
        }
        typed => typed,
    }
}

/// A byte order mark is part of a text, and no part of the JSON in it.
fn parse(text: &str) -> Result<Value, serde_json::Error> {
    Value::parse_json(text.strip_prefix('\u{feff}').unwrap_or(text))
}
