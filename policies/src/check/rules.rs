//! Names that stand for rules, packages, imports and data, and the evaluation of a rule.

use std::rc::Rc;

use regorus::Value;
use regorus::unstable::{Expr, Rule, RuleHead};

use super::flow::{Flow, Scope};
use super::shape::{Collection, Kind, Shape};
use super::typed::Member;
use super::{Checker, Place};
use crate::Fault;
use crate::tree::{fixed_path, head};

/// The evaluator gives up long before this.
const MAX_DEPTH: usize = 48;

/// One way in which a rule can hold.
pub(super) struct Way {
    pub(super) flow: Flow,
    pub(super) value: Shape,
    pub(super) is_default: bool,
}

impl<'a> Checker<'a> {
    fn is_below(&self, path: &[String]) -> bool {
        self.rules.definitions.range(path.to_vec()..).next().is_some_and(|(known, _)| known.starts_with(path))
    }

    pub(super) fn is_global(&self, name: &str, scope: &Scope) -> bool {
        let module = &self.rules.loaded.modules[scope.module];
        matches!(name, "input" | "data")
            || module.imports.contains_key(name)
            || self.is_below(&[&module.package[..], &[name.into()]].concat())
    }

    /// A name that is no variable.
    pub(super) fn global(&mut self, name: &str, place: Place, flow: &mut Flow, truthy: bool) -> Shape {
        let (rules, mut scope) = (self.rules, Scope::new(place.module));
        let module = &rules.loaded.modules[place.module];
        match module.imports.get(name) {
            // `import input` names itself.
            Some(import) if fixed_path(import).0.first().is_some_and(|root| root == "input" || root == "data") => {
                self.value(import, &mut scope, flow)
            }
            _ if self.is_global(name, &scope) => {
                self.member_of_package(&module.package, name, place, flow, truthy).unwrap_or(Shape::Unknown)
            }
            // A variable that a later statement binds.
            _ => {
                flow.conditional = true;
                Shape::Unknown
            }
        }
    }

    pub(super) fn member_of_package(
        &mut self,
        package: &[String],
        name: &str,
        place: Place,
        flow: &mut Flow,
        truthy: bool,
    ) -> Member {
        let (rules, path) = (self.rules, [package, &[name.into()]].concat());
        let data = |path: &[String]| path.iter().fold(&rules.loaded.data, |data, name| &data[name.as_str()]);
        let mut below = rules.definitions.range(path.clone()..).take_while(|(known, _)| known.starts_with(&path));
        match (below.next(), below.next()) {
            (Some((known, definitions)), None) if *known == path => {
                Ok(self.rule(definitions, None, place, flow, truthy))
            }
            (Some((known, _)), _) if *known != path => Ok(Shape::Package(path.into())),
            (None, _) if *data(&path) != Value::Undefined => Ok(Shape::Const(data(&path).clone(), None)),
            (None, _) if !rules.is_partial() => {
                let of_rules =
                    rules.definitions.range(package.to_vec()..).take_while(|(known, _)| known.starts_with(package));
                let of_data = data(package).as_object().into_iter().flat_map(|fields| fields.keys());
                let known: std::collections::BTreeSet<&str> = (of_rules
                    .filter_map(|(known, _)| Some(known.get(package.len())?.as_str())))
                .chain(of_data.filter_map(|key| Some(&**key.as_string().ok()?)))
                .filter(|known| *known != "belay" && !known.ends_with("_test"))
                .collect();
                let message = format!("there is no rule or data at `data.{}`", path.join("."));
                let otherwise = "define it, or add it to a `data.json` beside the policy";
                Err(self.unknown((Fault::UnknownField, place), name, known, (message, otherwise)).into())
            }
            _ => {
                flow.conditional = true;
                Ok(Shape::Unknown)
            }
        }
    }

    /// The value of a rule or, given arguments, of a function.
    pub(super) fn rule(
        &mut self,
        definitions: &[(usize, usize)],
        args: Option<&[Shape]>,
        place: Place,
        flow: &mut Flow,
        truthy: bool,
    ) -> Shape {
        let Some(ways) = self.ways_of_all(definitions, args, place, flow) else {
            (flow.conditional, flow.reads_result) = (true, true);
            return Shape::Unknown;
        };
        let (dead, mut live): (Vec<Way>, Vec<Way>) =
            ways.into_iter().filter(|way| !way.flow.never).partition(|way| way.flow.dead.is_some());
        let (module, position) = definitions[0];
        let rule = &*self.rules.loaded.modules[module].rules[position].syntax;
        let adds = match rule {
            Rule::Spec { head: RuleHead::Set { .. }, .. } => Some(Kind::Set),
            _ => (!fixed_path(head(rule)).1).then_some(Kind::Object),
        };
        if let Some(kind) = adds {
            live.iter().for_each(|way| flow.take_notes(&way.flow));
            let needs = live.iter().flat_map(|way| way.flow.lapses()).collect();
            let is_flat = matches!((kind, head(rule)), (Kind::Object, Expr::RefBrack { refr, .. }) if fixed_path(refr).1)
                || (kind == Kind::Set && fixed_path(head(rule)).1);
            return match is_flat {
                true => Shape::Collection(Rc::new(Collection {
                    kind,
                    item: Shape::either(live.into_iter().map(|way| way.value)),
                    complete: false,
                    is_always_there: true,
                    needs,
                })),
                false => Shape::Unknown,
            };
        }
        live.retain(|way| !truthy || !matches!(way.value, Shape::Const(Value::Bool(false), _)));
        match dead.into_iter().find_map(|way| way.flow.dead).filter(|_| live.is_empty()) {
            Some(remark) => flow.die(remark),
            None => {
                flow.conditional |= live.len() > 1 && live.iter().any(|way| way.is_default);
                flow.follow_any(&live.iter().map(|way| way.flow.clone()).collect::<Vec<_>>());
            }
        }
        Shape::either(live.into_iter().map(|way| way.value))
    }

    /// `None` if it is not followed.
    fn ways_of_all(
        &mut self,
        definitions: &[(usize, usize)],
        args: Option<&[Shape]>,
        place: Place,
        flow: &Flow,
    ) -> Option<Vec<Way>> {
        if let Some(start) = self.open.iter().position(|open| definitions.contains(open)) {
            let name = |(module, rule): &(usize, usize)| {
                format!("`{}`", self.rules.loaded.modules[*module].rules[*rule].head.join("."))
            };
            let chain: Vec<String> = self.open[start..].iter().chain(&self.open[start..=start]).map(name).collect();
            let message = format!("the rule uses itself: {}", chain.join(" → "));
            let remark = self.remark(
                Fault::Recursion,
                place,
                message,
                "Rego has no recursion; use `graph.reachable`, or a fixed depth",
            );
            if !self.found.remarks.iter().any(|earlier| {
                earlier.error.fault == Fault::Recursion && chain.iter().all(|name| earlier.error.message.contains(name))
            }) {
                self.found.remarks.push(remark);
            }
            return None;
        }
        let is_function =
            definitions.iter().any(|(module, rule)| self.rules.loaded.modules[*module].rules[*rule].is_function);
        if self.fuel == 0 || self.open.len() > MAX_DEPTH || is_function != args.is_some() {
            self.reached.extend(definitions);
            return None;
        }
        Some(definitions.iter().flat_map(|definition| self.ways(*definition, args.unwrap_or_default(), flow)).collect())
    }

    /// One for each body of a definition.
    pub(super) fn ways(&mut self, (module, position): (usize, usize), args: &[Shape], outer: &Flow) -> Vec<Way> {
        let rules = self.rules;
        self.reached.insert((module, position));
        let (rule_head, bodies) = match &*rules.loaded.modules[module].rules[position].syntax {
            Rule::Spec { head, bodies, .. } => (head, bodies),
            Rule::Default { value, .. } => {
                let mut flow = outer.aside();
                return vec![Way {
                    value: self.value(value, &mut Scope::new(module), &mut flow),
                    flow,
                    is_default: true,
                }];
            }
        };
        let (name, params, gives) = match rule_head {
            RuleHead::Compr { refr, assign, .. } => (refr, &[][..], assign.as_ref().map(|assign| &assign.value)),
            RuleHead::Func { refr, args, assign, .. } => (refr, &args[..], assign.as_ref().map(|assign| &assign.value)),
            RuleHead::Set { refr, key, .. } => (refr, &[][..], key.as_ref()),
        };
        self.open.push((module, position));
        let mut ways = Vec::new();
        for body in bodies.iter().map(Some).chain(bodies.is_empty().then_some(None)) {
            let (mut scope, mut flow) = (Scope::new(module), outer.aside());
            params.iter().zip(args).for_each(|(param, arg)| self.bind(param, arg, true, &mut scope, &mut flow));
            body.inspect(|body| self.query(&body.query, &mut scope, &mut flow));
            let is_else = body.is_some_and(|body| body.is_else);
            let gives =
                body.and_then(|body| body.assign.as_ref()).map(|assign| &assign.value).or(gives.filter(|_| !is_else));
            if let (Expr::RefBrack { index, .. }, false) = (&**name, flow.never) {
                self.value(index, &mut scope, &mut flow);
            }
            let value = match gives.filter(|_| !flow.never) {
                Some(value) => self.value(value, &mut scope, &mut flow),
                // It has an empty place, since it is not written.
                None => Shape::Const(Value::Bool(true), Some(Place { module, start: 0, end: 0 })),
            };
            flow.conditional |= is_else;
            ways.push(Way { flow, value, is_default: false });
        }
        self.open.pop();
        ways
    }
}
