//! Cuts a run that breaks an `always` down to the fewest and plainest moves that still do, and writes it as a test.

use belay_ir::{Decimal, Expr, Gives, Line, Move, Value, written};

use crate::player::Player;
use crate::search::{Failed, Script};
use crate::{Found, Simulation};

/// The most scripts that are tried.
const MAX_TRIES: usize = 3000;

struct Shrinker<'a> {
    simulation: &'a Simulation<'a>,
    best: Script,
    tries: usize,
    may_go_on: &'a dyn Fn() -> bool,
}

impl Simulation<'_> {
    /// It has no lines if the test's own went wrong before the search began.
    pub fn shrink(&self, failed: Failed) -> Found {
        self.shrink_while(failed, &|| true)
    }

    pub fn shrink_while(&self, failed: Failed, may_go_on: &dyn Fn() -> bool) -> Found {
        let Failed { script, played: first, .. } = failed;
        if first.failure.as_ref().is_none_or(|failure| !failure.is_violation) {
            return Found { lines: Vec::new(), is_replayed: false, played: first };
        }
        let mut shrinker = Shrinker { simulation: self, best: script, tries: 0, may_go_on };
        while shrinker.drop_moves() | shrinker.simplify() {}
        let lines = self.lines_of(&shrinker.best);
        let mut played = self.play_lines(&lines);
        let is_replayed = played.failure.as_ref().is_some_and(|failure| failure.is_violation);
        match &mut played.failure {
            Some(failure) if failure.is_violation => {
                failure.line = self.test.lines.iter().position(|own| *own == lines[failure.line]).unwrap_or_default();
            }
            _ => played = first,
        }
        Found { lines: lines.into_iter().map(|line| line.text).collect(), is_replayed, played }
    }

    /// The compiler holds a stub to its action's result. The run itself refuses other ill-typed moves.
    fn is_typed(&self, does: &Move) -> bool {
        let Move::Stub { action, gives: Gives::Result(Expr::Const(result)), .. } = does else { return true };
        let actions = self.catalog.program().agents.iter().flat_map(|agent| &agent.actions);
        actions.filter(|each| each.name == *action).any(|each| each.result.conform(result).is_ok())
    }

    fn lines_of(&self, script: &Script) -> Vec<Line> {
        let line = |does: &Move| Line { text: write(does), does: does.clone() };
        let own = self.test.lines.iter().filter(|line| !matches!(line.does, Move::AnyModel(_))).cloned();
        script.inputs.iter().map(line).chain(own).chain(script.moves.iter().map(line)).collect()
    }
}

impl Shrinker<'_> {
    /// Takes the script if it still breaks an `always`, less the moves that no longer fit and those after the break.
    fn attempt(&mut self, mut script: Script) -> bool {
        while self.tries < MAX_TRIES && (self.may_go_on)() {
            self.tries += 1;
            let lines = self.simulation.lines_of(&script);
            let (mut player, own) = (Player::new(self.simulation, &lines), lines.len() - script.moves.len());
            let mut played = lines
                .iter()
                .enumerate()
                .map(|(position, line)| player.play(position, &line.does).map_err(|failure| (position + 1, failure)));
            let stopped =
                played.find_map(Result::err).or_else(|| player.finish().err().map(|failure| (lines.len(), failure)));
            match stopped {
                Some((played, failure)) if failure.is_violation => {
                    script.moves.truncate(played.saturating_sub(own));
                    self.best = script;
                    return true;
                }
                Some((played, _)) if played > own => drop(script.moves.remove(played - own - 1)),
                _ => return false,
            }
        }
        false
    }

    fn drop_moves(&mut self) -> bool {
        let before = self.best.moves.len() + self.best.inputs.len();
        for size in [16, 8, 4, 3, 2, 1] {
            for start in (0..self.best.moves.len()).rev() {
                let mut script = self.best.clone();
                if start + size <= script.moves.len() {
                    script.moves.drain(start..start + size);
                    self.attempt(script);
                }
            }
        }
        for position in (0..self.best.inputs.len()).rev() {
            let mut script = self.best.clone();
            script.inputs.remove(position);
            self.attempt(script);
        }
        self.best.moves.len() + self.best.inputs.len() < before
    }

    fn simplify(&mut self) -> bool {
        let (simulation, mut changed, mut position) = (self.simulation, false, 0);
        while let Some(current) = self.best.inputs.iter().chain(&self.best.moves).nth(position).cloned() {
            let is_better =
                plainer_moves(&current).into_iter().filter(|plainer| simulation.is_typed(plainer)).any(|plainer| {
                    let mut script = self.best.clone();
                    script
                        .inputs
                        .iter_mut()
                        .chain(&mut script.moves)
                        .nth(position)
                        .into_iter()
                        .for_each(|each| *each = plainer.clone());
                    self.attempt(script)
                });
            changed |= is_better;
            position += usize::from(!is_better);
        }
        changed
    }
}

fn plainer_moves(does: &Move) -> Vec<Move> {
    match does.clone() {
        Move::Given(all) => all
            .iter()
            .flat_map(|(name, value)| plainer(value).into_iter().map(|value| Move::Given(vec![(name.clone(), value)])))
            .collect(),
        Move::Picks(calls) if calls.len() > 1 => {
            (0..calls.len()).map(|gone| Move::Picks([&calls[..gone], &calls[gone + 1..]].concat())).collect()
        }
        Move::Picks(calls) => calls
            .iter()
            .flat_map(|(name, args)| plainer(args).into_iter().map(|args| Move::Picks(vec![(name.clone(), args)])))
            .collect(),
        Move::Stub { action, args, gives, once } => {
            let results = if let Gives::Result(Expr::Const(value)) = &gives { plainer(value) } else { Vec::new() };
            let others = results
                .into_iter()
                .map(|value| (Gives::Result(Expr::Const(value)), once))
                .chain(once.then_some((gives, false)));
            others.map(|(gives, once)| Move::Stub { action: action.clone(), args: args.clone(), gives, once }).collect()
        }
        Move::Answer { to, value, once } => plainer(&value)
            .into_iter()
            .map(|value| (value, once))
            .chain(once.then_some((value.clone(), false)))
            .map(|(value, once)| Move::Answer { to: to.clone(), value, once })
            .collect(),
        Move::Corrects(name, value) => {
            plainer(&value).into_iter().map(|value| Move::Corrects(name.clone(), value)).collect()
        }
        _ => Vec::new(),
    }
}

/// Each is nearer to the plainest value of its kind, so that shrinking ends.
fn plainer(value: &Value) -> Vec<Value> {
    match value {
        Value::Number(number) => {
            let size = |number: &Decimal| (number.scale(), number.abs(), number.is_sign_negative());
            let simpler = [Decimal::ZERO, Decimal::ONE, Decimal::TWO, number.trunc(), (number / Decimal::TEN).trunc()];
            simpler.into_iter().filter(|other| size(other) < size(number)).map(Value::Number).collect()
        }
        Value::String(text) if &**text != "a" => vec!["a".into()],
        Value::List(items) => {
            let shorter = (0..items.len()).map(|gone| [&items[..gone], &items[gone + 1..]].concat());
            let with = |at: usize| {
                plainer(&items[at]).into_iter().map(move |item| [&items[..at], &[item], &items[at + 1..]].concat())
            };
            shorter.chain((0..items.len()).flat_map(with)).map(|items| Value::List(items.into())).collect()
        }
        Value::Map(fields) => {
            let others = |name: &belay_ir::Name| {
                fields
                    .iter()
                    .filter(|(other, _)| *other != name)
                    .map(|(name, item)| (name.clone(), item.clone()))
                    .collect::<Vec<_>>()
            };
            let with = |(name, item): (&belay_ir::Name, &Value)| {
                plainer(item)
                    .into_iter()
                    .map(|item| others(name).into_iter().chain([(name.clone(), item)]).collect())
                    .collect::<Vec<Value>>()
            };
            fields.keys().map(|name| others(name).into_iter().collect()).chain(fields.iter().flat_map(with)).collect()
        }
        _ => Vec::new(),
    }
}

/// Only the moves that the search makes.
fn write(does: &Move) -> String {
    let (name, value, if_once) = (written::name, written::value, |once: &bool| if *once { " once" } else { "" });
    match does {
        Move::Given(all) => format!(
            "given {}",
            all.iter()
                .map(|(input, given)| format!("{} = {}", name(input), value(given)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        Move::Stub { action, gives: Gives::Result(Expr::Const(result)), once, .. } => {
            format!("stub {} => {}{}", name(action), value(result), if_once(once))
        }
        Move::Stub { action, gives: Gives::Failure(kind, _), once, .. } => {
            format!("stub {} fails \"{kind}\"{}", name(action), if_once(once))
        }
        Move::Answer { to, value: given, once } => format!(
            "answer {}=> {}{}",
            to.as_ref().map(|to| name(to) + " ").unwrap_or_default(),
            value(given),
            if_once(once)
        ),
        Move::Consulted { purpose, value: reply, once } => {
            format!("model for {} => {}{}", purpose.name(), value(reply), if_once(once))
        }
        Move::Picks(calls) => format!(
            "model picks {}",
            calls
                .iter()
                .map(|(action, args)| format!("{}({})", name(action), written::fields(args)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        Move::Says(text) => format!("model says {}", written::string(text)),
        Move::UserSays(text) => format!("user says {}", written::string(text)),
        Move::Corrects(fact, given) => format!("user corrects {} = {}", name(fact), value(given)),
        Move::Wait(duration) => format!("wait {duration}"),
        Move::NewRun => "new run".into(),
        Move::Approves(granted) => if *granted { "approve" } else { "reject" }.into(),
        Move::Outcome { happened: false, .. } => "outcome not done".into(),
        Move::Outcome { result, .. } => format!(
            "outcome done{}",
            result.as_ref().map(|result| format!(" => {}", value(result))).unwrap_or_default()
        ),
        _ => String::new(),
    }
}
