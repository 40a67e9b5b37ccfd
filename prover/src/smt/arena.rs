//! Where a thread's terms are kept. Equal terms are stored once, so a term is a number and compares as one.
//!
//! The arena also bounds the work. Once it is exhausted every new term is `false`, which makes whatever is being encoded
//! end quickly, and the solver answers nothing until the arena is reset.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Instant;

use belay_ir::{Decimal, Name};

use super::{Sort, Term};

const MOST_TERMS: usize = 1_000_000;
const MOST_DEPTH: u32 = 4000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Bool(bool),
    Number(Decimal),
    Text(Name),
    /// SMT-LIB that this crate wrote itself.
    Verbatim(String),
    /// One that no quantifier binds yet.
    Variable(u32),
    /// The height of its quantifier, and its position there.
    Bound(u32, usize),
    /// A function of which nothing is known, by the value that it is part of and its path there.
    Symbol(Name, String),
    Builtin(&'static str),
    /// The arguments are the variables, then the body.
    Exists,
}

pub(super) struct Node {
    pub(super) op: Op,
    pub(super) args: Vec<Term>,
    pub(super) sort: Sort,
    /// The variables in it that no quantifier in it binds.
    pub(super) free: Vec<Term>,
    /// How many quantifiers nest in it.
    pub(super) height: u32,
    depth: u32,
}

#[derive(Default)]
struct Arena {
    nodes: Vec<Rc<Node>>,
    known: HashMap<(Op, Vec<Term>, Sort), Term>,
    /// What is said of a term wherever it occurs, and whether that is true or only likely.
    remarks: HashMap<Term, Vec<(Term, bool)>>,
    /// What a symbol stands for that is not modelled.
    blames: HashMap<Name, BTreeSet<String>>,
    counter: u32,
    ticks: u32,
    deadline: Option<Instant>,
    is_exhausted: bool,
}

thread_local! {
    static ARENA: RefCell<Arena> = RefCell::default();
}

/// Forgets every term. None that was made before may be used after.
pub(crate) fn reset(deadline: Instant) {
    ARENA.set(Arena { deadline: Some(deadline), ..Arena::default() });
    // `Term::FALSE` and `Term::TRUE` are the first two.
    intern(Op::Bool(false), Vec::new(), Sort::Bool);
    intern(Op::Bool(true), Vec::new(), Sort::Bool);
}

pub(crate) fn deadline() -> Instant {
    ARENA.with_borrow(|arena| arena.deadline).unwrap_or_else(Instant::now)
}

/// Counts a little work, and says whether the limit of time or of size has been reached.
pub(crate) fn is_exhausted() -> bool {
    ARENA.with_borrow_mut(|arena| {
        arena.ticks = arena.ticks.wrapping_add(1);
        if arena.ticks % 256 == 0 && arena.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            arena.is_exhausted = true;
        }
        arena.is_exhausted
    })
}

pub(crate) fn exhaust() {
    ARENA.with_borrow_mut(|arena| arena.is_exhausted = true);
}

pub(crate) fn next_number() -> u32 {
    ARENA.with_borrow_mut(|arena| {
        arena.counter += 1;
        arena.counter
    })
}

pub(super) fn node(term: Term) -> Rc<Node> {
    ARENA.with_borrow(|arena| arena.nodes[term.0 as usize].clone())
}

pub(super) fn intern(op: Op, args: Vec<Term>, sort: Sort) -> Term {
    if is_exhausted() {
        return Term::FALSE;
    }
    ARENA.with_borrow_mut(|arena| {
        let key = (op, args, sort);
        if let Some(known) = arena.known.get(&key) {
            return *known;
        }
        let (op, args, _) = key.clone();
        let term = Term(arena.nodes.len() as u32);
        let (mut free, mut height, mut depth) = (Vec::new(), 0, 0);
        for arg in &args {
            let arg = &arena.nodes[arg.0 as usize];
            free.extend(&arg.free);
            height = arg.height.max(height);
            depth = (arg.depth + 1).max(depth);
        }
        match op {
            Op::Variable(_) | Op::Bound(..) => free.push(term),
            Op::Exists => {
                free.retain(|variable| !args[..args.len() - 1].contains(variable));
                height += 1;
            }
            _ => {}
        }
        free.sort();
        free.dedup();
        arena.is_exhausted |= arena.nodes.len() > MOST_TERMS || depth > MOST_DEPTH;
        arena.nodes.push(Node { op, args, sort, free, height, depth }.into());
        arena.known.insert(key, term);
        term
    })
}

pub(super) fn remark(about: Term, says: Term, is_true: bool) {
    if node(says).free.is_empty() {
        ARENA.with_borrow_mut(|arena| {
            let remarks = arena.remarks.entry(about).or_default();
            if !remarks.contains(&(says, is_true)) {
                remarks.push((says, is_true));
            }
        });
    }
}

pub(super) fn remarks(about: Term) -> Vec<(Term, bool)> {
    ARENA.with_borrow(|arena| arena.remarks.get(&about).cloned().unwrap_or_default())
}

/// Notes that the symbols of this value stand for something that is not modelled.
pub(crate) fn blame(value: &Name, what: String) {
    ARENA.with_borrow_mut(|arena| arena.blames.entry(value.clone()).or_default().insert(what));
}

/// These terms, and all that they are made of.
pub(super) fn parts(terms: &[Term]) -> BTreeSet<Term> {
    let (mut pending, mut seen) = (terms.to_vec(), BTreeSet::new());
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            pending.extend(&node(term).args);
        }
    }
    seen
}

/// What is not modelled in these terms.
pub(crate) fn blamed(terms: &[Term]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for term in parts(terms) {
        if let Op::Symbol(value, _) = &node(term).op {
            ARENA.with_borrow(|arena| found.extend(arena.blames.get(value).into_iter().flatten().cloned()));
        }
        if term.is_non_linear() {
            found.insert("arithmetic that is not linear".into());
        }
    }
    found
}
