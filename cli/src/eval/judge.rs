//! Scores by a model. The judge is a small agent of its own, so its replies are checked like any other's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_engine::Run;
use belay_engine::log::Event;
use belay_runtime::{Agent, Config, Error, Request, Runtime, Status, Store};
use serde_json::json;

use crate::{Failure, Outcome};

const SOURCE: &str = r#"belay 1
agent judge_of_runs {
  input reading: json
  input ending: json
  goal "Score a run" {
    facts: judge(reading, "Every one of the facts is stated by the record or follows from it, with the right value") >= 0
    evidence: judge(ending, "Everything that the output and the reply claim is backed by the facts") >= 0
  }
}"#;

pub(super) struct Judge {
    agent: Agent,
    config: Config,
}

impl Judge {
    pub(super) fn new(profile: &str, config: Config) -> Outcome<Self> {
        let sources = BTreeMap::from([(PathBuf::from("judge.agent"), SOURCE.to_owned())]);
        let program = belay_compiler::compile(Path::new("judge.agent"), &sources).program;
        let mut program =
            program.ok_or_else(|| Failure("the judge does not compile, which is a bug in Belay".into()))?;
        program.agents.iter_mut().for_each(|agent| drop(agent.models.insert(belay_ir::Purpose::Judge, profile.into())));
        Ok(Self { agent: Agent::new(program, None)?, config })
    }

    /// Each with its metric.
    pub(super) async fn score(&self, run: &Run) -> Result<Vec<(&'static str, f64)>, Error> {
        let ((record, facts), report) = (run.for_a_judge(), run.report());
        let reading = json!({ "record": record, "inputs": report.inputs, "facts": facts });
        let ending = json!({ "inputs": report.inputs, "facts": facts, "output": report.output, "reply": report.reply });
        let runtime = Runtime::new(self.config.clone(), Store::in_memory()?);
        let judged = runtime.run(&self.agent, Request::new().input("reading", reading).input("ending", ending)).await?;
        if judged.status != Status::Finished {
            return Err(Error::Input(format!("the judge gave no score: {}", judged.reason.unwrap_or_default())));
        }
        let has_ended = !report.output.is_null() || report.reply.is_some();
        let score = |event: &Event| match event {
            Event::Scored { judgement, score, .. } => match judgement.value.get("record") {
                Some(_) => Some(("judged_fact_extraction", score.to_json().as_f64()?)).filter(|_| facts != json!({})),
                None => Some(("judged_evidence", score.to_json().as_f64()?)).filter(|_| has_ended),
            },
            _ => None,
        };
        Ok(runtime.store().load(&judged.run)?.records.iter().filter_map(|record| score(&record.event)).collect())
    }
}
