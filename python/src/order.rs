//! What Python asks of an agent: to start a run, or to go on with one.

use std::collections::BTreeMap;
use std::path::PathBuf;

use belay::{Agent, Answer, Attachment, Decision, Report, Request, Runtime, Typed};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::error::Failure;

type Fields = BTreeMap<String, Json>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Order {
    traceparent: Option<String>,
    message: Option<String>,
    attach: Vec<PathBuf>,

    inputs: Fields,
    facts: Fields,
    principal: Option<Json>,

    run: Option<String>,
    /// The id of the wait that a reply is for.
    wait: Option<String>,
    approve: Option<bool>,
    reason: Option<String>,
    args: Fields,
    by: Option<String>,
    answer: Option<Json>,
    happened: Option<bool>,
    correct: Fields,
    dispute: Vec<String>,
    constrain: Vec<String>,
}

/// Keeps every digit of a number.
pub(crate) fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Failure> {
    let value = belay_ir::Value::parse_json(text).map_err(Failure::saying)?;
    serde_json::from_value(value.to_tagged_json()).map_err(Failure::saying)
}

impl Order {
    pub(crate) async fn carry_out(mut self, runtime: &Runtime, agent: &Agent) -> Result<Report, Failure> {
        let (attachments, traceparent) = (self.attachments()?, self.traceparent.take());
        let Some(run) = self.run.take() else {
            let request = attachments.into_iter().fold(self.request(), Request::attach);
            return Ok(runtime.run(agent, request.traceparent(&traceparent.unwrap_or_default())).await?);
        };
        // Another agent's action of the same name must not get this one's function.
        let (stored, own) = (runtime.store().report(&run)?, &agent.catalog.agent().name);
        if stored.agent != **own {
            return Err(Failure::saying(format!("{} is a run of `{}`, not of `{own}`", stored.run, stored.agent)));
        }
        let mut answers = Vec::from_iter((!attachments.is_empty()).then_some(Answer::Attach(attachments)));
        answers.extend(self.answers()?);
        Ok(runtime.resume_under(traceparent.as_deref(), &stored.run, answers).await?)
    }

    fn attachments(&self) -> Result<Vec<Attachment>, belay::Error> {
        self.attach.iter().map(belay::read_attachment).collect()
    }

    fn request(self) -> Request {
        let request = self.inputs.into_iter().fold(Request::new(), |request, (name, value)| request.input(name, value));
        let request = self.facts.into_iter().fold(request, |request, (name, value)| request.fact(name, value));
        let request = self.message.into_iter().fold(request, Request::message);
        self.principal.into_iter().fold(request, Request::principal)
    }

    fn answers(self) -> Result<Vec<Answer>, Failure> {
        let Self { approve, reason, args, by, answer, happened, .. } = self;
        if approve.is_none() && (reason.is_some() || by.is_some() || !args.is_empty()) {
            return Err(Failure::saying("`reason`, `args` and `by` go with `approve`"));
        }
        let args = args.into_iter().map(|(name, value)| (name, value.into())).collect();
        let reply = match (approve, happened, answer.map(Typed::from)) {
            (None, None, None) => None,
            (Some(approve), None, None) => Some(Answer::Decide(Decision { approve, reason, args, by })),
            (None, Some(true), result) => Some(Answer::Done(result)),
            (None, Some(false), None) => Some(Answer::NotDone),
            (None, None, Some(value)) => Some(Answer::Value(value)),
            _ => {
                return Err(Failure::saying(
                    "give one of `approve`, `answer` and `happened`, or a result with happened=True",
                ));
            }
        };
        let mut all = Vec::from_iter(reply.map(|reply| match self.wait {
            Some(wait) => Answer::To(wait, reply.into()),
            None => reply,
        }));
        all.extend(self.message.map(Answer::Message));
        all.extend(self.correct.into_iter().map(|(name, value)| Answer::Correct(name, value.into())));
        all.extend(self.dispute.into_iter().map(Answer::Dispute));
        all.extend(self.constrain.into_iter().map(Answer::Constrain));
        Ok(all)
    }
}
