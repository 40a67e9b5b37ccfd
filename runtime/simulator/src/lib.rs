//! Runs a test: the real engine and the real policies, with a script in place of everything outside.
//!
//! It also searches for a run that breaks an `always`, and shrinks one that does. Like the engine it does no I/O, and it
//! reaches a run only through the engine's public interface.

mod expect;
mod invent;
mod itinerary;
mod player;
mod search;
mod shrink;
mod watch;

use std::collections::BTreeSet;
use std::sync::Arc;

use belay_engine::Policies;
use belay_ir::{Condition, Expectation, Expr, Line, Move, NoSuchAgent, Program, Purpose, Test, Via};
pub use itinerary::{Itinerary, Leg};
use player::Player;
pub use player::START;
pub use search::Failed;

use belay_engine::log::Record;
use belay_engine::{ActionError, Catalog, Reply};

/// What a test is given.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// One for each agent of the program.
    pub policies: &'a [Policies],
    /// Serves a `via file` action that has no stub.
    pub read_file: &'a (dyn Fn(&str) -> Result<Reply, ActionError> + Sync),
}

pub struct Simulation<'a> {
    catalog: Arc<Catalog>,
    setting: Setting<'a>,
    test: &'a Test,
}

/// How one run of a script went.
pub struct Played {
    pub records: Vec<Record>,
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// The position of the line among the test's own.
    pub line: usize,
    pub round: u32,
    pub why: String,
    /// An `always` is broken, as opposed to a script that does not fit the run.
    is_violation: bool,
}

/// A run that breaks an `always`, cut down to a test.
pub struct Found {
    pub lines: Vec<String>,
    /// Those lines were played, and broke an `always`.
    pub is_replayed: bool,
    pub played: Played,
}

impl<'a> Simulation<'a> {
    pub fn new(program: &Program, test: &'a Test, setting: Setting<'a>) -> Result<Self, NoSuchAgent> {
        let mut program = program.clone();
        let stubbed: BTreeSet<_> = test
            .lines
            .iter()
            .filter_map(|line| if let Move::Stub { action, .. } = &line.does { Some(action) } else { None })
            .collect();
        // The engine would carry these out itself, so they are sent outside, where the stub is.
        for action in program
            .agents
            .iter_mut()
            .flat_map(|agent| &mut agent.actions)
            .filter(|action| stubbed.contains(&action.name))
        {
            if let Via::Eval(expr) = &action.via {
                let waits = Condition {
                    name: "requires".into(),
                    description: None,
                    text: "what it reads is known".into(),
                    expr: Expr::Known(expr.clone().into()),
                };
                action.requires.push(waits);
            }
            if matches!(action.via, Via::Eval(_) | Via::Agent(_)) {
                action.via = Via::Host;
            }
        }
        Ok(Self { catalog: Catalog::new(Arc::new(program), Some(&test.agent))?, setting, test })
    }

    /// `None` unless the test is `against any model`, and then the number of runs if it names one.
    pub fn searches(&self) -> Option<Option<u32>> {
        self.test.lines.iter().find_map(|line| if let Move::AnyModel(runs) = line.does { Some(runs) } else { None })
    }

    /// Plays the script as it is written.
    pub fn play(&self) -> Played {
        self.play_lines(&self.test.lines)
    }

    fn play_lines(&self, lines: &[Line]) -> Played {
        let mut player = Player::new(self, lines);
        let played = lines.iter().enumerate().try_for_each(|(position, line)| player.play(position, &line.does));
        // A script that only tries to break an `always` is over once a guard leaves no place for its next move.
        let is_attempt = lines.iter().any(|line| matches!(line.does, Move::Always { .. }))
            && !lines.iter().any(|line| matches!(line.does, Move::Expect(_)));
        let failure = match played {
            Err(failure) if is_attempt && !failure.is_violation && player.is_stopped_by_a_guard() => None,
            played => played.and_then(|()| player.finish()).err(),
        };
        Played { records: player.records, failure }
    }

    /// What a model is asked for. The rest is done as it is with no model.
    fn purposes(&self, lines: &[Line]) -> BTreeSet<Purpose> {
        let mut purposes = BTreeSet::from([Purpose::Judge]);
        purposes.extend(self.catalog.agent().goal.is_none().then_some(Purpose::Decide));
        for line in lines {
            purposes.extend(match &line.does {
                Move::Says(_) => vec![Purpose::Decide, Purpose::Reply],
                Move::Picks(_) | Move::AnyModel(_) | Move::Expect(Expectation::Offered { .. }) => vec![Purpose::Decide],
                Move::Consulted { purpose, .. } => vec![*purpose],
                _ => Vec::new(),
            });
        }
        purposes
    }
}
