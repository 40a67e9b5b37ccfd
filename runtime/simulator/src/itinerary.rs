//! Follows a run that a solver has sketched. The sketch leaves out forced moves, approvals and questions, so each move is
//! chosen by what the real run is waiting for.

use belay_engine::log::{Status, WaitKind};
use belay_engine::{Command, Inspector};
use belay_ir::time::Duration;
use belay_ir::{Expr, Gives, Map, Move, Name, Purpose, Value};

use crate::invent::Inventor;
use crate::player::Player;
use crate::search;

/// What is to happen in a run, in order.
#[derive(Debug, Default)]
pub struct Itinerary {
    pub inputs: Vec<(Name, Value)>,
    pub legs: Vec<Leg>,
}

#[derive(Debug)]
pub enum Leg {
    Call {
        action: Name,
        /// Those that the model gives.
        args: Value,
        /// The arguments that are to have come from the user.
        said: Vec<Value>,
        /// Without one, the call happens and its reply is lost.
        result: Option<Value>,
    },
    Correction(Name, Value),
    Wait(Duration),
    NewRun,
}

pub(crate) struct Guide<'a> {
    itinerary: &'a Itinerary,
    next: usize,
    /// The leg of the call that the model picked last, until that has its result.
    picked: Option<usize>,
    /// Whether a call that the run makes by itself takes the place of the next leg's.
    skips_forced: bool,
}

impl<'a> Guide<'a> {
    pub(crate) fn new(itinerary: &'a Itinerary, seed: u64) -> Self {
        Self { itinerary, next: 0, picked: None, skips_forced: seed.is_multiple_of(2) }
    }

    /// `None` once the itinerary is used up and the run wants a decision.
    pub(crate) fn next_move(&mut self, player: &Player, inventor: &mut Inventor) -> Option<Move> {
        let top = player.state()?;
        let is_call =
            |command: &&Command| !matches!(command, Command::Model(call) if call.purpose() == Purpose::Decide);
        if let Some(command) = player.pending.iter().find(is_call).filter(|_| top.status() == Status::Running) {
            return self.stand_in(top, command, inventor);
        }
        let leg = self.itinerary.legs.get(self.next);
        let wait = top.wait().map(|wait| wait.kind);
        // A change that comes before a forced call is made while that call waits.
        match (leg, wait) {
            (_, Some(WaitKind::Approval | WaitKind::Question)) if self.picked.is_some() => self.reply(player, inventor),
            (_, Some(WaitKind::Outcome)) => Some(Move::Outcome { happened: true, result: None }),
            (Some(Leg::Correction(name, value)), _) => self.take(Move::Corrects(name.to_string(), value.clone())),
            (Some(Leg::Wait(length)), _) => self.take(Move::Wait(*length)),
            (Some(Leg::NewRun), None | Some(WaitKind::Message)) => self.take(Move::NewRun),
            (Some(_), Some(WaitKind::Message)) => Some(Move::UserSays(self.message())),
            (None, Some(WaitKind::Message)) => None,
            (_, Some(_)) => self.reply(player, inventor),
            (Some(Leg::Call { action, args, .. }), None) if top.status() == Status::Running => {
                self.picked = Some(self.next);
                self.take(Move::Picks(vec![(action.clone(), args.clone())]))
            }
            // The run has ended, and only a correction can reopen it.
            (Some(_), None) => {
                self.next += 1;
                self.next_move(player, inventor)
            }
            (None, None) => None,
        }
    }

    fn take(&mut self, next: Move) -> Option<Move> {
        self.next += 1;
        Some(next)
    }

    fn reply(&mut self, player: &Player, inventor: &mut Inventor) -> Option<Move> {
        if player.state()?.wait()?.kind == WaitKind::Approval {
            return Some(Move::Approves(true));
        }
        let to = player.question().and_then(|mut names| names.pop());
        match to.as_ref().and_then(|action| self.result_for(action)) {
            Some(Some(value)) => Some(Move::Answer { to, value, once: true }),
            _ => search::next_move(player, inventor),
        }
    }

    fn stand_in(&mut self, top: Inspector, command: &Command, inventor: &mut Inventor) -> Option<Move> {
        let Command::Action(call) = command else {
            let score = [("score".into(), Value::from(1))].into_iter().collect();
            return Some(Move::Consulted { purpose: Purpose::Judge, value: score, once: true });
        };
        let gives = match self.result_for(call.action()) {
            Some(Some(result)) => Gives::Result(Expr::Const(result)),
            Some(None) => Gives::Failure("timeout".into(), "the test makes it fail".into()),
            None => return search::stand_in(top, command, inventor),
        };
        Some(Move::Stub { action: call.action().into(), args: Map::new().into(), gives, once: true })
    }

    /// From the leg that was picked, or else the next leg that calls the action, or else the last that did.
    fn result_for(&mut self, wanted: &str) -> Option<Option<Value>> {
        let legs = &self.itinerary.legs;
        let result = |position: usize| match legs.get(position) {
            Some(Leg::Call { action, result, .. }) if &**action == wanted => Some((position, result.clone())),
            _ => None,
        };
        let mut order = self.picked.into_iter().chain(self.next..legs.len()).chain((0..self.next).rev());
        let (position, result) = order.find_map(result)?;
        self.picked.take_if(|picked| *picked == position);
        self.next += usize::from(position == self.next && self.skips_forced);
        Some(result)
    }

    /// It holds the values that are to be the user's.
    fn message(&self) -> String {
        let mut words = vec!["Go on.".to_owned()];
        for leg in &self.itinerary.legs {
            if let Leg::Call { said, .. } = leg {
                words.extend(said.iter().map(Value::to_text));
            }
        }
        words.join(" ")
    }
}
