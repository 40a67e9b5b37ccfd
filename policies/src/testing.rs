//! A policy's own `test_` rules, and the rules that tests could reach.

use regorus::Value;
use regorus::unstable::{Expr, Literal, LiteralStmt, Rule};

use crate::slice::Entry;
use crate::tree::{self, Module, RuleInfo};
use crate::{Policies, heads, is_ready_made};

/// A rule, by its file's path in the set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleAt {
    pub path: String,
    pub line: usize,
    pub name: String,
}

impl RuleAt {
    /// How [`take_fired`](crate::take_fired) names it.
    pub fn id(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }
}

impl Policies {
    fn all_rules(&self) -> impl Iterator<Item = (&Module, &RuleInfo)> {
        let modules = self.sets.iter().flat_map(|set| &set.modules);
        modules.flat_map(|module| module.rules.iter().map(move |rule| (module, rule)))
    }

    /// The files with a rule that some stage asks.
    pub fn deciding_files(&self) -> impl Iterator<Item = &str> {
        self.all_rules()
            .filter(|(module, rule)| Entry::of(module, rule).is_some())
            .map(|(module, _)| module.path.as_str())
    }

    /// Each `deny`, `ask` and `warn` that is not ready-made.
    pub fn rules(&self) -> Vec<RuleAt> {
        let at = |(module, rule): (&Module, &RuleInfo)| {
            Entry::of(module, rule).filter(|_| !is_ready_made(&module.path))?;
            let text = &module.text[rule.text.clone()];
            let entry = &text[heads::entry(text)?];
            // An entry's first string is usually its name.
            let name = entry.split('"').skip(1).step_by(2).find(|text| !matches!(*text, "rule" | "message"));
            Some(RuleAt { path: module.path.clone(), line: rule.line, name: name.unwrap_or(entry).into() })
        };
        self.all_rules().filter_map(at).collect()
    }

    /// Each `test_` rule, named by its package and itself. Two of one name are two tests.
    pub fn tests(&self) -> Vec<RuleAt> {
        let at = |(module, rule): (&Module, &RuleInfo)| {
            let name = rule.head.first().filter(|name| !rule.is_function && name.starts_with("test_"))?;
            Some(RuleAt {
                path: module.path.clone(),
                line: rule.line,
                name: format!("{}.{name}", module.package.join(".")),
            })
        };
        self.all_rules().filter_map(at).collect()
    }

    /// The error says how it fails.
    pub fn run_test(&self, test: &RuleAt) -> Result<(), String> {
        let set = self.sets.first().ok_or("there are no rules")?;
        let found = self.all_rules().find(|(module, rule)| module.path == test.path && rule.line == test.line);
        let ((module, rule), path) = (found.ok_or("there is no such test")?, format!("data.{}", test.name));
        let is_namesake =
            |other: &Module, each: &RuleInfo| other.package == module.package && each.head.first() == rule.head.first();
        // With this text in its place, and no other rule of its name.
        let value_as = |text: &str| {
            let rewrite = |other: &Module, each: &RuleInfo| {
                is_namesake(other, each).then(|| if std::ptr::eq(each, rule) { text } else { "" })
            };
            set.rewritten(&rewrite).map_err(|error| crate::load::one_line(&error))?.value(&path)
        };
        let value = match self.all_rules().filter(|(other, each)| is_namesake(other, each)).count() {
            1 => set.unsplit().value(&path)?,
            _ => value_as(module.evaluated(rule))?,
        };
        let cases = up_to_cases(module, rule).and_then(|text| value_as(&heads::mended(&text).unwrap_or(text)).ok());
        match (cases.and_then(|cases| missed(&cases, &value)), value) {
            (Some(case), _) => Err(format!("its case {case} does not hold")),
            (None, value) if passes(&value) => Ok(()),
            (None, Value::Undefined) => Err("it is undefined: some line of its body does not hold".into()),
            (None, other) => Err(format!("it is {}, not true", shown(&other))),
        }
    }
}

fn shown(value: &Value) -> String {
    belay_ir::text::clip(&serde_json::to_string(value).unwrap_or_default(), 200)
}

/// A test of several cases is an object, whose every leaf must be true.
fn passes(value: &Value) -> bool {
    value.as_object().map_or(*value == Value::Bool(true), |cases| !cases.is_empty() && cases.values().all(passes))
}

/// A case that fails is simply absent from the test's value.
fn missed(cases: &Value, passed: &Value) -> Option<String> {
    cases.as_object().ok()?.iter().find_map(|(case, inner)| match &passed[case] {
        Value::Undefined => Some(shown(case)),
        part => missed(inner, part).map(|rest| format!("{} {rest}", shown(case))),
    })
}

/// A test such as `test_x[case] if { … }`, cut off after the statements that name its cases.
fn up_to_cases(module: &Module, rule: &RuleInfo) -> Option<String> {
    let Rule::Spec { bodies, .. } = &*rule.syntax else { return None };
    let steps = std::iter::successors(Some(tree::head(&rule.syntax)), |step| match step {
        Expr::RefBrack { refr, .. } | Expr::RefDot { refr, .. } => Some(&**refr),
        _ => None,
    });
    let keys = steps.filter_map(|step| {
        if let Expr::RefBrack { index, .. } = step { tree::fixed_path(index).0.into_iter().next() } else { None }
    });
    let statements = &bodies.first()?.query.stmts;
    let binds = |key: &str, statement: &LiteralStmt| {
        !matches!(statement.literal, Literal::SomeVars { .. })
            && statement.span.text().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == key)
    };
    let last = keys.filter_map(|key| statements.iter().position(|statement| binds(&key, statement))).max()?;
    let kept = &module.text[rule.text.start..statements.get(last + 1)?.span.start as usize];
    // The span of a statement that starts with a string leaves out the quote.
    Some(format!("{}\n}}\n", kept.trim_end_matches(['"', '`']).trim_end().trim_end_matches(';')))
}
