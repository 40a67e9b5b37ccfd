//! Nothing that is proved is ever broken by the search.

use std::collections::BTreeMap;

use belay_engine::log::{Event, Record};
use belay_simulator::Simulation;

use super::agents::generate;
use super::{Built, deadline, for_each_seed};
use crate::{Outcome, Prover};

const AGENTS: u64 = 2000;
const RUNS_FOR_A_PROOF: u64 = 4;

#[test]
#[ignore = "needs Z3"]
fn nothing_that_is_proved_of_a_random_agent_is_broken_by_the_search() {
    let results = for_each_seed(AGENTS, |solver, number| {
        // The compiler refuses some, such as those whose goal is out of reach.
        let attempt = |retry: u64| {
            let (seed, made) = (number + retry * AGENTS, generate(number + retry * AGENTS));
            Built::of(&made.agent, &made.rules, &made.data).map(|built| (seed, built, made))
        };
        let compiled = (1..20).fold(attempt(0), |earlier, retry| earlier.or_else(|_| attempt(retry)));
        let (seed, built, sources) = compiled.unwrap_or_else(|errors| panic!("{errors}"));
        let test = &built.program.tests[0];
        let mut prover = Prover { solver, program: &built.program, setting: built.setting(), is_thorough: false };
        match prover.line(test, test.lines.len() - 1, deadline()) {
            Outcome::Proved(_) => {
                let (simulation, mut has_paid) =
                    (Simulation::new(&built.program, test, built.setting()).unwrap(), false);
                let mut see = |records: &[Record]| has_paid |= pays(records);
                if let Err(failed) = simulation.search(0..RUNS_FOR_A_PROOF, &mut see) {
                    let lines = simulation.shrink(*failed).lines.join("\n");
                    panic!(
                        "seed {seed} is proved, and broken by\n{lines}\n{}\n{}\n{}",
                        sources.agent, sources.rules, sources.data
                    );
                }
                if has_paid {
                    "proved, and the search got as far as `pay`"
                } else {
                    "proved, and the search did not get to `pay`"
                }
            }
            Outcome::Refuted(_) => "refuted",
            Outcome::Unknown(obstacle) if obstacle.is_vacuous => "unknown, as its action can never be called",
            Outcome::Unknown(_) => {
                println!("seed {seed} is unknown: {}", test.lines[test.lines.len() - 1].text);
                "unknown"
            }
        }
    });
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for result in &results {
        *counts.entry(result).or_default() += 1;
    }
    println!("of {} random agents: {counts:#?}", results.len());
    let percent = |start: &str| 100 * results.iter().filter(|result| result.starts_with(start)).count() / results.len();
    assert!(percent("proved, and the search got") >= 15 && percent("refuted") >= 15 && percent("unknown") < 15);
}

fn pays(records: &[Record]) -> bool {
    records.iter().any(|record| matches!(&record.event, Event::Sent { args, .. } if args.get("amount").is_some()))
}
