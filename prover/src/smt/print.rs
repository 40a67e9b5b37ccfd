//! Writes terms as SMT-LIB. Every name in it is a letter and a number, and every string is escaped, so nothing from an
//! agent's source can be read as a command.

use std::collections::{BTreeSet, HashMap};

use belay_ir::Name;

use super::arena::{Op, node, remarks};
use super::{Sort, Term};

/// The first two are quicker, and what they rule out is ruled out.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Precision {
    /// As `Quantified`, and a formula with a quantifier may have any value.
    Coarse,
    /// Of a function on strings, or a product of two unknowns, it is known only that it is a function.
    Quantified,
    Exact,
    /// With the hints that make an example likely to be real. What it rules out may yet be possible.
    Hinted,
}

pub(super) struct Script {
    /// Declarations, definitions and lemmas.
    pub(super) text: String,
    /// The next precision at which it would say more.
    pub(super) finer: Option<Precision>,
    precision: Precision,
    symbols: HashMap<(Name, String, Vec<Sort>, Sort), usize>,
}

impl Script {
    /// After it, each of these terms goes by its [`name`].
    pub(super) fn defining(roots: impl Iterator<Item = Term>, precision: Precision) -> Self {
        let is_skipped = |term: Term| precision == Precision::Coarse && node(term).op == Op::Exists;
        let (mut pending, mut used, mut lemmas) = (Vec::from_iter(roots), BTreeSet::new(), Vec::new());
        while let Some(term) = pending.pop() {
            if !used.insert(term) || is_skipped(term) {
                continue;
            }
            pending.extend(&node(term).args);
            for (lemma, is_true) in remarks(term) {
                if is_true || precision == Precision::Hinted {
                    lemmas.push(lemma);
                    pending.push(lemma);
                }
            }
        }

        let mut script = Self { text: String::new(), finer: None, precision, symbols: HashMap::new() };
        // A term is made after its arguments, so this order defines each before it is used.
        for term in used.into_iter().filter(|term| node(*term).free.is_empty()) {
            let sort = script.sort(term.sort());
            if is_skipped(term) {
                script.finer = Some(Precision::Quantified);
                script.text += &format!("(declare-const {} {sort})\n", name(term));
            } else {
                let body = script.body(term);
                script.text += &format!("(define-fun {} () {sort} {body})\n", name(term));
            }
        }
        for lemma in lemmas {
            script.text += &format!("(assert {})\n", name(lemma));
        }
        script
    }

    fn body(&mut self, term: Term) -> String {
        let node = node(term);
        let args = Vec::from_iter(node.args.iter().copied().map(name));
        let applied = |function: &str| match args.is_empty() {
            true => function.to_owned(),
            false => format!("({function} {})", args.join(" ")),
        };
        match &node.op {
            Op::Bool(holds) => holds.to_string(),
            Op::Number(number) => {
                let digits = format!("{}{}", number.abs(), if number.scale() == 0 { ".0" } else { "" });
                if number.is_sign_negative() { format!("(- {digits})") } else { digits }
            }
            Op::Text(_) if self.precision < Precision::Exact => term.0.to_string(),
            Op::Text(text) => string(text),
            Op::Verbatim(written) => written.clone(),
            Op::Variable(_) | Op::Bound(..) => name(term),
            Op::Builtin("within") => format!("(and (<= 0 {0}) (< (to_real {0}) {1}))", args[0], args[1]),
            Op::Builtin(function)
                if self.precision < Precision::Exact && (function.starts_with("str.") || term.is_non_linear()) =>
            {
                self.finer.get_or_insert(Precision::Exact);
                applied(&self.symbol(&Name::default(), function, term))
            }
            Op::Builtin(function) => applied(function),
            Op::Symbol(value, path) => applied(&self.symbol(value, path, term)),
            Op::Exists => self.quantifier(&node.args),
        }
    }

    /// The name of the function that a term applies, which is declared at its first use.
    fn symbol(&mut self, value: &Name, path: &str, term: Term) -> String {
        let sorts = Vec::from_iter(node(term).args.iter().map(|arg| arg.sort()));
        let written = Vec::from_iter(sorts.iter().map(|sort| self.sort(*sort))).join(" ");
        let next = self.symbols.len();
        let number = *self.symbols.entry((value.clone(), path.into(), sorts, term.sort())).or_insert(next);
        if number == next {
            self.text += &format!("(declare-fun f{number} ({written}) {})\n", self.sort(term.sort()));
        }
        format!("f{number}")
    }

    /// Strings that are only compared can be numbered, which spares the solver most of its work.
    fn sort(&self, sort: Sort) -> &'static str {
        match sort {
            Sort::Bool => "Bool",
            Sort::Int => "Int",
            Sort::Real => "Real",
            Sort::Text if self.precision < Precision::Exact => "Int",
            Sort::Text => "String",
            Sort::Pattern => "RegLan",
        }
    }

    /// What depends on a variable cannot be defined at the top, so it is bound with `let`.
    fn quantifier(&mut self, args: &[Term]) -> String {
        let Some((body, variables)) = args.split_last() else { return String::new() };
        let (mut pending, mut open) = (vec![*body], BTreeSet::new());
        while let Some(term) = pending.pop() {
            let node = node(term);
            if !node.free.is_empty() && !node.args.is_empty() && open.insert(term) && node.op != Op::Exists {
                pending.extend(&node.args);
            }
        }
        let declare = |variable: &Term| format!("({} {})", name(*variable), self.sort(variable.sort()));
        let mut text = format!("(exists ({}) ", String::from_iter(variables.iter().map(declare)));
        for term in &open {
            text += &format!("(let (({} {})) ", name(*term), self.body(*term));
        }
        text + &name(*body) + &")".repeat(open.len() + 1)
    }
}

pub(super) fn name(term: Term) -> String {
    format!("t{}", term.0)
}

pub(super) fn string(text: &str) -> String {
    let escape = |c: char| if c.is_ascii_alphanumeric() { c.into() } else { format!("\\u{{{:x}}}", u32::from(c)) };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}
