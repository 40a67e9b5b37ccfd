//! Scores by a model. The judge is a small agent of its own, so its replies are checked like any other's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_engine::Run;
use belay_engine::log::Event;
use belay_ir::Purpose;
use serde_json::json;

use super::Metric;
use crate::{Agent, Config, Error, Request, RunError, Runtime, Status, Store};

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
    pub(super) fn new(profile: &str, config: Config) -> Result<Self, Error> {
        let sources = BTreeMap::from([(PathBuf::from("judge.agent"), SOURCE.to_owned())]);
        let compiled = belay_compiler::compile(Path::new("judge.agent"), &sources);
        let mut program = compiled.program.ok_or(Error::Bug("the judge does not compile"))?;
        for agent in &mut program.agents {
            agent.models.insert(Purpose::Judge, profile.into());
        }
        Ok(Self { agent: Agent::new(program, None)?, config })
    }

    pub(super) async fn score(&self, run: &Run) -> Result<Vec<(Metric, f64)>, RunError> {
        let (record, facts) = run.for_a_judge();
        let report = run.report();
        let reading = json!({ "record": record, "inputs": report.inputs, "facts": facts });
        let ending = json!({ "inputs": report.inputs, "facts": facts, "output": report.output, "reply": report.reply });
        let runtime = Runtime::new(self.config.clone(), Store::in_memory()?);
        let judged = runtime.run(&self.agent, Request::new().input("reading", reading).input("ending", ending)).await?;
        if judged.status != Status::Finished {
            return Err(RunError::Input(format!("the judge gave no score: {}", judged.reason.unwrap_or_default())));
        }

        let has_facts = facts != json!({});
        let has_ended = !report.output.is_null() || report.reply.is_some();
        let mut scores = Vec::new();
        for record in runtime.store().load(&judged.run)?.records {
            let Event::Scored { judgement, score, .. } = record.event else { continue };
            let Some(score) = score.to_json().as_f64() else { continue };
            match judgement.value.get("record") {
                Some(_) if has_facts => scores.push((Metric::JudgedFactExtraction, score)),
                None if has_ended => scores.push((Metric::JudgedEvidence, score)),
                _ => {}
            }
        }
        Ok(scores)
    }
}
