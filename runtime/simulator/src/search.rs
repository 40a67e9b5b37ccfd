//! `against any model`: seeded runs in which the model, the tools and the user do anything.
//!
//! Every move is a line that a person could have written, so a run that breaks an `always` is already a test.

use belay_ir::time::Duration;
use belay_ir::{Action, Expr, Gives, Input, Line, Map, Move, Name, Purpose, Type, Value, Via};

use crate::invent::{Inventor, Pool};
use crate::itinerary::{Guide, Itinerary};
use crate::player::Player;
use crate::{Failure, Played, Simulation};
use belay_engine::log::{Record, Status, WaitKind};
use belay_engine::{Command, Inspector};

/// The moves of one run, which would otherwise have no end in a conversation.
const MAX_MOVES: usize = 80;
const FAILURES: [&str; 5] = ["timeout", "unavailable", "failed", "invalid_args", "bad_result"];

/// A run's script: the test's own lines, and the moves that were made up around them.
#[derive(Clone, Default)]
pub(crate) struct Script {
    pub(crate) inputs: Vec<Move>,
    pub(crate) moves: Vec<Move>,
}

/// The first run of a search that fails.
pub struct Failed {
    pub seed: u64,
    pub(crate) script: Script,
    pub(crate) played: Played,
}

impl Failed {
    /// An `always` is broken, as opposed to a script that does not fit the run.
    pub fn is_violation(&self) -> bool {
        self.played.failure.as_ref().is_some_and(|failure| failure.is_violation)
    }
}

impl Simulation<'_> {
    /// Tries the seeds in order, and stops at the first run that fails. `see` is shown every run's records.
    pub fn search(&self, seeds: impl Iterator<Item = u64>, see: &mut dyn FnMut(&[Record])) -> Result<(), Box<Failed>> {
        self.try_seeds(None, seeds, see)
    }

    /// As [`search`](Self::search), but only what the itinerary leaves open is made up.
    pub fn follow(&self, itinerary: &Itinerary, seeds: impl Iterator<Item = u64>) -> Result<(), Box<Failed>> {
        self.try_seeds(Some(itinerary), seeds, &mut |_| {})
    }

    fn try_seeds(
        &self,
        itinerary: Option<&Itinerary>,
        seeds: impl Iterator<Item = u64>,
        see: &mut dyn FnMut(&[Record]),
    ) -> Result<(), Box<Failed>> {
        let conditions = self
            .test
            .lines
            .iter()
            .filter_map(|line| if let Move::Always { holds, .. } = &line.does { Some(holds) } else { None });
        let pool = Pool::of(self.catalog.program(), conditions);
        for seed in seeds {
            let (mut player, mut script) = (Player::new(self, &self.test.lines), Script::default());
            let inputs = itinerary.iter().flat_map(|itinerary| &itinerary.inputs);
            script.inputs.extend(inputs.map(|(name, value)| Move::Given(vec![(name.to_string(), value.clone())])));
            let guide = itinerary.map(|itinerary| Guide::new(itinerary, seed));
            let ended = self.explore(&mut player, &mut script, &mut Inventor::new(seed, &pool), guide);
            see(&player.records);
            ended.map_err(|failure| {
                Box::new(Failed { seed, script, played: Played { records: player.records, failure: Some(failure) } })
            })?;
        }
        Ok(())
    }

    fn explore(
        &self,
        player: &mut Player,
        script: &mut Script,
        inventor: &mut Inventor,
        mut guide: Option<Guide>,
    ) -> Result<(), Failure> {
        let (agent, lines) = (self.catalog.agent(), &self.test.lines);
        let given = || {
            lines.iter().filter_map(|line| if let Move::Given(all) = &line.does { Some(all) } else { None }).flatten()
        };
        given().for_each(|(_, value)| inventor.remember(value));
        let is_open = |input: &&Input| guide.is_none() && given().all(|(name, _)| **name != *input.field.name);
        for input in agent.inputs.iter().filter(is_open) {
            let value =
                (input.default.is_none() || inventor.chance(50)).then(|| inventor.valid(&input.field.ty)).flatten();
            script.inputs.extend(value.map(|value| Move::Given(vec![(input.field.name.to_string(), value)])));
        }
        script.inputs.iter().try_for_each(|given| player.play(0, given))?;
        for (position, Line { does, .. }) in lines.iter().enumerate() {
            player.reads_files &= !matches!(does, Move::AnyModel(_));
            player.play(position, does)?;
        }
        player.finish()?;
        // A stand-in is written above the move that leads to its call, so that it comes before a real file.
        let mut last_move = 0;
        for _ in 0..MAX_MOVES {
            let next = match &mut guide {
                Some(guide) => guide.next_move(player, inventor),
                None => next_move(player, inventor),
            };
            let Some(next) = next else { break };
            let place = if next.is_setting() { last_move } else { script.moves.len() };
            last_move = place + usize::from(next.is_setting());
            script.moves.insert(place, next.clone());
            match player.play(lines.len() - 1, &next).and_then(|()| player.finish()) {
                Err(failure) if failure.is_violation => return Err(failure),
                // The run would not take it, as it might not from a real person.
                Err(_) => break,
                Ok(()) => {}
            }
        }
        Ok(())
    }
}

pub(crate) fn next_move(player: &Player, inventor: &mut Inventor) -> Option<Move> {
    let top = player.state()?;
    let state = top.deciding();
    let is_call = |command: &&Command| !matches!(command, Command::Model(call) if call.purpose() == Purpose::Decide);
    if let Some(command) = player.pending.iter().find(is_call).filter(|_| top.status() == Status::Running) {
        return stand_in(top, command, inventor);
    }
    let has_ended = !matches!(top.status(), Status::Running | Status::Waiting);
    if player.has_totals_across_runs() && inventor.chance(if has_ended { 50 } else { 1 }) {
        return Some(Move::NewRun);
    }
    if top.status() != Status::Failed
        && inventor.chance(if top.status() == Status::Finished { 25 } else { 4 })
        && let Some(change) = change(top, inventor)
    {
        return Some(change);
    }
    match (top.status(), top.wait()) {
        (Status::Running, _) => Some(decision(state, inventor)),
        (Status::Waiting, Some(wait)) => Some(match wait.kind {
            WaitKind::Approval => Move::Approves(inventor.chance(85)),
            WaitKind::Message => Move::UserSays(
                inventor
                    .valid(&Type::STRING)
                    .map(|text| text.to_text())
                    .filter(|text| !text.trim().is_empty())
                    .unwrap_or("a".into()),
            ),
            WaitKind::Outcome => {
                let (happened, action) = (inventor.rng.bool(), state.catalog().action(&wait.call.as_ref()?.0)?);
                Move::Outcome {
                    happened,
                    result: (happened && inventor.chance(70)).then(|| inventor.valid(&action.result)).flatten(),
                }
            }
            WaitKind::Question => {
                let to = player.question()?.pop();
                let ty = to.as_ref().and_then(|name| {
                    state.catalog().action(name).map(|action| &action.result).or(state.catalog().agent().type_of(name))
                });
                Move::Answer { value: inventor.valid(ty.unwrap_or(&Type::STRING))?, to, once: true }
            }
            _ => return None,
        }),
        _ => None,
    }
}

pub(crate) fn stand_in(top: Inspector, command: &Command, inventor: &mut Inventor) -> Option<Move> {
    let call = match command {
        Command::Action(call) => call,
        Command::Model(call) => {
            let score = Value::Number(belay_ir::Decimal::new(inventor.rng.i64(0..=12).min(10), 1).normalize());
            return Some(Move::Consulted {
                purpose: call.purpose(),
                value: [("score".into(), score)].into_iter().collect(),
                once: true,
            });
        }
    };
    let caller = top.sub_agent(call.ticket().parts().0)?;
    let action = caller.catalog().action(call.action())?;
    inventor.remember(call.args());
    let gives = match inventor.valid(&action.result).filter(|_| inventor.chance(88)) {
        Some(result) => Gives::Result(Expr::Const(result)),
        None => Gives::Failure(FAILURES[inventor.rng.usize(0..FAILURES.len())].into(), "the test makes it fail".into()),
    };
    Some(Move::Stub { action: action.name.clone(), args: Map::new().into(), gives, once: true })
}

/// Time passes, or the user corrects something.
fn change(state: Inspector, inventor: &mut Inventor) -> Option<Move> {
    let agent = state.catalog().agent();
    let lifetimes: Vec<Duration> = agent.facts.values().filter_map(|fact| fact.expires).collect();
    if let Some(lifetime) = inventor.rng.choice(lifetimes).filter(|_| inventor.chance(30)) {
        return Some(Move::Wait(lifetime));
    }
    let settable: Vec<&str> =
        agent.value_names().filter(|name| state.catalog().user_may_set(name) && !agent.is_keyed(name)).collect();
    let name = inventor.rng.choice(settable)?;
    Some(Move::Corrects(name.into(), inventor.valid(agent.type_of(name)?)?))
}

fn decision(state: Inspector, inventor: &mut Inventor) -> Move {
    let count = match inventor.rng.u8(0..100) {
        0..4 => 0,
        4..88 => 1,
        _ => inventor.rng.usize(2..=3),
    };
    let pick = |inventor: &mut Inventor| {
        let offered = inventor
            .rng
            .choice(state.offered())
            .and_then(|name| state.catalog().action(name))
            .filter(|_| inventor.chance(85));
        let action = offered.or_else(|| inventor.rng.choice(&state.catalog().agent().actions))?;
        // A question to the user is the likeliest way to waste a round.
        let action = if matches!(action.via, Via::User(_)) && action.provides.is_empty() {
            inventor.rng.choice(state.offered()).and_then(|name| state.catalog().action(name))?
        } else {
            action
        };
        Some((action.name.clone(), arguments(state, action, inventor)))
    };
    let calls: Vec<(Name, Value)> = (0..count).filter_map(|_| pick(inventor)).collect();
    if calls.is_empty() { Move::Says("Done.".into()) } else { Move::Picks(calls) }
}

fn arguments(state: Inspector, action: &Action, inventor: &mut Inventor) -> Value {
    let (listed, spoilt) =
        (state.choices(action), inventor.chance(15).then(|| inventor.rng.usize(0..=action.params.len())));
    let mut args = Map::new();
    for (position, param) in action.params.iter().enumerate() {
        let (name, ty) = (&param.field.name, &param.field.ty);
        let choices = listed.iter().find(|(listed, _)| listed == name).map(|(_, choices)| choices);
        let value = match (spoilt == Some(position), inventor.rng.u8(0..3)) {
            (true, 0) => None,
            (true, 1) => Some(inventor.invalid(ty)),
            // Off its list, or one that code should fill.
            (true, _) => inventor.valid(ty),
            (false, _) if !param.is_open() => None,
            (false, _) => {
                choices.and_then(|choices| inventor.rng.choice(choices).cloned()).or_else(|| inventor.valid(ty))
            }
        };
        args.extend(value.map(|value| (name.clone(), value)));
    }
    args.into()
}
