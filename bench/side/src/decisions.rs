//! The gate.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow, bail};
use belay_engine::{
    Audit, Catalog, Command, Context, DecisionObserver, Doc, Input, Policies, Recorded, Reply, Run, Stage, Start,
    Verdict,
};
use belay_ir::Program;
use belay_ir::time::Time;
use serde_json::{Value as Json, json};

use crate::micros;

const NOW: &str = "2024-05-15T15:00:00-05:00";

/// Each decision's input, its verdict, and the verdict with no shortcut.
#[derive(Default)]
struct Cases(Mutex<Vec<Json>>);

impl DecisionObserver for Cases {
    fn wants_whole_input(&self) -> bool {
        true
    }

    fn saw(&self, stage: Stage, input: &Doc, verdict: &Verdict, policies: &[&Policies]) {
        let plain = policies[0].decide_plainly(stage, input);
        let case = json!({ "input": input.to_json(), "rules": verdict.rules(), "plain": plain.rules() });
        self.0.lock().into_iter().for_each(|mut cases| cases.push(case.clone()));
    }
}

fn load(program: Program) -> Result<(Arc<Catalog>, Policies, Time)> {
    let catalog = Catalog::new(program.into(), None)?;
    let policies = Policies::load(&catalog.agent().policy).map_err(|errors| anyhow!("{errors:?}"))?;
    Ok((catalog, policies, Time::parse(NOW).context("no time")?))
}

/// `conversations` is lists of `[action, arguments, result]`.
pub(crate) fn on_recorded_calls(
    program: Program,
    conversations: &[Vec<(String, Json, String)>],
    with_cases: bool,
) -> Result<Json> {
    let ((catalog, policies, now), cases) = (load(program)?, Cases::default());
    let pass = |witness: Option<&dyn DecisionObserver>| {
        let mut times = Vec::new();
        for calls in conversations {
            let mut audit = Audit::supposing(catalog.clone(), (&policies, witness), &Start::default(), now)?;
            for (action, arguments, result) in calls {
                let call = Recorded { action, arguments: Ok(arguments.clone()), result: None };
                let started = Instant::now();
                audit.call(&call);
                times.push(micros(started));
                audit.recall(&Recorded { result: Some((result, false)), ..call });
            }
        }
        Result::<_>::Ok(times.iter().sum::<f64>() / times.len() as f64)
    };
    // The first pass builds each action's slice of the rules.
    pass(with_cases.then_some(&cases))?;
    let means: Vec<f64> = (0..if with_cases { 0 } else { 9 }).map(|_| pass(None)).collect::<Result<_>>()?;
    Ok(json!({ "times": means, "cases": cases.0.into_inner()? }))
}

/// Whole rounds of an agent whose one useful call changes a fact each time.
pub(crate) fn on_every_action(program: Program) -> Result<Json> {
    let ((catalog, policies, now), profiles) = (load(program)?, BTreeMap::new());
    let policies = [policies];
    let context = Context::new(now, &policies, &profiles);
    let start = Start { principal: Some(json!({ "roles": ["team0", "team1", "team2"] })), ..Start::default() };
    let ((mut run, mut output), mut times) = (Run::start(catalog.clone(), start, context)?, Vec::new());
    for round in 0..300 {
        let Some(Command::Action(call)) = output.commit(|_| anyhow::Ok(()))?.commands.pop() else {
            bail!("the run stopped: {:?}", run.report().reason)
        };
        let input = Input::Action(call.ticket().clone(), Ok(Reply { raw: round.to_string(), ..Reply::default() }));
        let started = Instant::now();
        output = run.handle(vec![input], context)?;
        times.push(micros(started));
    }
    let actions = catalog.agent().actions.iter().map(|action| &action.name);
    let withheld = Vec::from_iter(actions.filter(|action| run.inspect().withheld(action).is_some()));
    Ok(json!({ "times": times, "withheld": withheld }))
}
