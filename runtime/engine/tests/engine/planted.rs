//! Seeded random agents, each with one wrong fact planted in it. The method and the figures are in
//! `docs/measurements.md`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use belay_engine::log::Event;
use belay_engine::report::Report;
use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::world::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A source of record, which is never suspected.
    Record,
    /// An unconfirmed read. Planted, it is wrong the first time.
    Reading,
    /// One of three options. Planted, the first is wrong.
    Choice,
    /// A read with a second provider. Planted, the first provider is always wrong.
    Source,
    /// Given by the user. Planted, they correct it after the run has stopped.
    Told,
    Write,
}

/// Fact `fN` comes from action `aN`, which reads the facts in `needs`.
struct Node {
    kind: Kind,
    needs: BTreeSet<usize>,
}

struct Shape {
    nodes: Vec<Node>,
    planted: usize,
    /// The facts that the check reads. It fails if any of them rests on the wrong value.
    checked: BTreeSet<usize>,
    has_plan: bool,
}

impl Shape {
    fn random(rng: &mut Rng) -> Self {
        let size = rng.usize(6..=20);
        let (planted, others) = (rng.usize(..size - 1), if rng.bool() { 0 } else { 30 });
        let node = |index: usize| {
            let kind = match rng.u8(..100) {
                _ if index == planted => rng.choice([Kind::Reading, Kind::Choice, Kind::Source, Kind::Told]).unwrap(),
                roll if roll < others => {
                    rng.choice([Kind::Reading, Kind::Reading, Kind::Reading, Kind::Choice, Kind::Source]).unwrap()
                }
                80.. => Kind::Write,
                _ => Kind::Record,
            };
            let count = if index == 0 || kind == Kind::Told { 0 } else { rng.usize(..3) };
            Node { kind, needs: (0..count).map(|_| rng.usize(..index)).collect() }
        };
        let mut shape =
            Self { nodes: (0..size).map(node).collect(), planted, checked: BTreeSet::new(), has_plan: rng.bool() };
        let tainted = Vec::from_iter(shape.downstream([planted]));
        shape.checked = [*rng.choice(&tainted).unwrap(), rng.usize(..size), rng.usize(..size)].into();
        shape
    }

    fn downstream(&self, from: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        self.nodes.iter().enumerate().fold(from.into_iter().collect(), |mut found: BTreeSet<usize>, (index, node)| {
            found.extend((!node.needs.is_disjoint(&found)).then_some(index));
            found
        })
    }

    /// What could be to blame, as far as anyone can tell from the failure alone.
    fn suspects(&self) -> BTreeSet<usize> {
        let could_be_wrong = |index: &usize| !matches!(self.nodes[*index].kind, Kind::Record | Kind::Write);
        (0..self.nodes.len())
            .filter(could_be_wrong)
            .filter(|index| !self.downstream([*index]).is_disjoint(&self.checked))
            .collect()
    }

    fn source(&self) -> String {
        let params = |needs: &BTreeSet<usize>| {
            needs.iter().map(|need| format!("p{need}: string = f{need},")).collect::<String>()
        };
        let action = |(n, node): (usize, &Node)| {
            let (params, gives) = (params(&node.needs), format!("via host; provides f{n} = result"));
            let declared = match node.kind {
                Kind::Record => format!(
                    "action a{n}({params}) -> string {{ effect read; via host; provides verified f{n} = result }}"
                ),
                Kind::Reading => format!("action a{n}({params}) -> string {{ effect read; {gives} }}"),
                Kind::Choice => {
                    format!("action a{n}({params} option: \"x\" | \"y\" | \"z\") -> string {{ effect read; {gives} }}")
                }
                Kind::Source => format!(
                    "action a{n}({params}) -> string {{ effect read; {gives} }}\naction b{n}({params}) -> string {{ effect read; {gives} }}"
                ),
                Kind::Write => {
                    format!("action a{n}({params}) -> string {{ effect write; {gives}; undo take_back(id: result) }}")
                }
                Kind::Told => return format!("fact f{n}: string {{ correctable }}\n"),
            };
            format!("fact f{n}: string\n{declared}\n")
        };
        let all = (0..self.nodes.len()).map(|n| format!("known(f{n})")).collect::<Vec<_>>().join(" and ");
        let course = match self.has_plan {
            true => format!(
                "plan {{\nstep work \"w\" {{ until {all} and known(sound) }}\nstep close \"c\" {{ after work; using commit; until known(receipt) }}\n}}\n\
                 checkpoint verified after work {{ sound: sound }}"
            ),
            false => "hard right \"r\": sound".into(),
        };
        format!(
            "agent a {{\nfact sound: bool\nfact receipt: string\ngoal \"g\" {{ committed: known(receipt) }}\n{}\
             action check({}) -> bool {{ effect read; via host; provides verified sound = result }}\n\
             action take_back(id: string) {{ effect write; via host }}\n\
             action commit() -> string {{ effect irreversible; requires sound and {all}; via host; provides receipt = result }}\n\
             {course}\nlimits {{ rounds 2000 }}\n}}",
            self.nodes.iter().enumerate().map(action).collect::<String>(),
            params(&self.checked),
        )
    }

    /// Every value is a hash of its call, so it changes exactly when its inputs do. A wrong one starts with `!`, as does all that rests on it.
    fn world(
        &self,
        program: &std::sync::Arc<belay_ir::Program>,
        is_planted: bool,
    ) -> (World, Rc<RefCell<BTreeSet<String>>>) {
        let (mut world, standing) = (World::of(program.clone()), Rc::new(RefCell::new(BTreeSet::new())));
        let is_tainted = |args: &Json| args.to_string().contains('!');
        for (n, node) in self.nodes.iter().enumerate() {
            for name in [format!("a{n}"), format!("b{n}")] {
                let (kind, standing, label, mut calls) = (node.kind, standing.clone(), name.clone(), 0);
                let holds_fault = is_planted && n == self.planted && name.starts_with('a');
                world.tool(&name, move |args| {
                    calls += 1;
                    let lies = holds_fault
                        && (kind == Kind::Source || args["option"] == "x" || (kind == Kind::Reading && calls == 1));
                    let value = format!(
                        "{}{}",
                        if lies || is_tainted(args) { "!" } else { "" },
                        &belay_ir::digest(format!("{label}{args}"))[..12]
                    );
                    assert!(
                        kind != Kind::Write || standing.borrow_mut().insert(value.clone()),
                        "{label}{args} was repeated"
                    );
                    ok(json!(value))
                });
            }
        }
        let undone = standing.clone();
        world.tool("take_back", move |args| {
            if undone.borrow_mut().remove(args["id"].as_str().unwrap()) {
                ok(json!(null))
            } else {
                panic!("undone twice")
            }
        });
        world.tool("check", move |args| ok(json!(!is_tainted(args)))).gives("commit", json!("R"));
        (world, standing)
    }

    fn run(&self, world: &mut World, is_planted: bool) -> Report {
        let fact = format!("f{}", self.planted);
        match (self.nodes[self.planted].kind, is_planted) {
            (Kind::Told, true) => {
                assert!(world.start(&[(&fact, "!")]).output.is_null());
                world.correct(&fact, "right")
            }
            (Kind::Told, false) => world.start(&[(&fact, "right")]),
            _ => world.start(&[]),
        }
    }
}

#[derive(Default)]
struct Sum {
    agents: usize,
    named_first: usize,
    calls: usize,
    calls_over: usize,
    writes_again: usize,
    writes_over: usize,
}

fn study(seed: u64, sums: &mut BTreeMap<(bool, Kind), Sum>) {
    let shape = Shape::random(&mut Rng::with_seed(seed));
    let (program, suspects, kind) = (compile(&shape.source()), shape.suspects(), shape.nodes[shape.planted].kind);
    let ((mut world, standing), (mut clean, _)) = (shape.world(&program, true), shape.world(&program, false));
    let report = shape.run(&mut world, true);
    assert_finished(&report);
    assert_finished(&shape.run(&mut clean, false));

    // The root cause.
    let (fact, is_unique) = (format!("f{}", shape.planted), suspects.len() == 1);
    let blamed: Vec<&str> =
        report.corrections.iter().filter_map(|made| made.root_cause.as_ref()?.fact.as_deref()).collect();
    assert!(kind == Kind::Told || !is_unique || blamed == [&fact], "{blamed:?} for {fact}");
    assert!(report.facts.values().all(|fact| !fact.value.to_string().contains('!')), "a wrong value survived");

    // What rests on no suspect is obtained once. A reading that proves right costs only its own second call.
    let changeable =
        suspects.iter().copied().filter(|index| *index == shape.planted || shape.nodes[*index].kind != Kind::Reading);
    let affected = shape.downstream(changeable);
    for index in (0..shape.nodes.len()).filter(|index| !affected.contains(index)) {
        let made = world.args_of(&format!("a{index}")).len();
        assert!((1..=1 + usize::from(suspects.contains(&index))).contains(&made), "a{index} was called {made} times");
    }

    // Writes: none twice while it stands, which the tools assert, and none left on a retracted value.
    let is_write = |action: &str| {
        action
            .strip_prefix('a')
            .and_then(|n| n.parse::<usize>().ok())
            .is_some_and(|n| shape.nodes[n].kind == Kind::Write)
    };
    let writes = |world: &World, upto: usize| -> Vec<String> {
        world.sent[..upto]
            .iter()
            .filter(|(_, call)| is_write(call.action()))
            .map(|(_, call)| format!("{}{}", call.action(), call.args()))
            .collect()
    };
    let made = writes(&world, world.sent.len());
    let again = made.len() - BTreeSet::from_iter(&made).len();
    assert!(again == 0 || !is_unique, "a write was made again after its undo");
    assert_eq!((standing.borrow().len(), world.args_of("commit").len()), (writes(&clean, clean.sent.len()).len(), 1));

    // Oscillation: no state that failed is checked again.
    let checks = world.args_of("check");
    assert_eq!(checks.iter().map(Json::to_string).collect::<BTreeSet<_>>().len(), checks.len(), "it oscillated");

    let before = world
        .events()
        .take_while(|event| !matches!(event, Event::Corrected { .. }))
        .filter(|event| matches!(event, Event::Sent { .. }))
        .count();
    let sum = sums.entry((!is_unique, kind)).or_default();
    sum.agents += 1;
    sum.named_first += usize::from(blamed.first() == Some(&&*fact));
    sum.calls += world.sent.len() - before;
    sum.calls_over += clean.sent.len();
    sum.writes_again += again;
    sum.writes_over +=
        writes(&clean, clean.sent.len()).iter().filter(|write| writes(&world, before).contains(write)).count();
}

fn study_all(agents: u64) -> BTreeMap<(bool, Kind), Sum> {
    let mut sums = BTreeMap::new();
    for seed in 0..agents {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| study(seed, &mut sums)));
        let shape = || Shape::random(&mut Rng::with_seed(seed));
        assert!(outcome.is_ok(), "seed {seed}, with f{} planted in:\n{}", shape().planted, shape().source());
    }
    sums
}

#[test]
fn a_planted_wrong_fact_is_found_and_only_what_rests_on_it_is_redone() {
    assert_eq!(study_all(100).len(), 8, "each kind is planted, alone and among other suspects");
}

#[test]
#[ignore = "takes a minute"]
fn the_manual_gives_the_figures_of_a_thousand_agents() {
    let row = |((several, kind), sum): (&(bool, Kind), &Sum)| {
        let Sum { agents, named_first, calls, calls_over, writes_again, writes_over } = sum;
        let suspects = if *several { "several" } else { "one" };
        let named = if *kind == Kind::Told { "–".into() } else { named_first.to_string() };
        let kind = format!("{kind:?}").to_lowercase();
        format!(
            "| {suspects} | {kind} | {agents} | {named} | {calls} | {calls_over} | {writes_again} | {writes_over} |\n"
        )
    };
    let table: String = study_all(1000).iter().map(row).collect();
    assert!(include_str!("../../../../docs/measurements.md").contains(&table), "put this in the manual:\n{table}");
}
