//! Calls to the policy's own functions and to built-in ones.

use regorus::unstable::{Expr, Ref, Rule, RuleHead};

use super::flow::{Flow, Scope};
use super::shape::{Kind, Shape};
use super::{Checker, Place};
use crate::tree::fixed_path;
use crate::{Fault, builtins};

const TEXT: &[Kind] = &[Kind::String];
const NUMBER: &[Kind] = &[Kind::Number];
const LIST: &[Kind] = &[Kind::Array, Kind::Set];
const SIZED: &[Kind] = &[Kind::Array, Kind::Set, Kind::Object, Kind::String];

/// The kinds that a built-in function takes first, and the kind that it gives.
fn signature(name: &str) -> (&'static [&'static [Kind]], Option<Kind>) {
    match name {
        "startswith" | "endswith" | "contains" | "regex.match" | "net.cidr_contains" => {
            (&[TEXT, TEXT], Some(Kind::Bool))
        }
        "lower" | "upper" | "trim_space" => (&[TEXT], Some(Kind::String)),
        "trim" | "trim_left" | "trim_right" | "trim_prefix" | "trim_suffix" | "replace" => {
            (&[TEXT, TEXT], Some(Kind::String))
        }
        "substring" => (&[TEXT, NUMBER, NUMBER], Some(Kind::String)),
        "concat" => (&[TEXT, LIST], Some(Kind::String)),
        "sprintf" => (&[TEXT, &[Kind::Array]], Some(Kind::String)),
        "split" | "regex.split" => (&[TEXT, TEXT], Some(Kind::Array)),
        "indexof" => (&[TEXT, TEXT], Some(Kind::Number)),
        "count" => (&[SIZED], Some(Kind::Number)),
        "sum" | "product" => (&[LIST], Some(Kind::Number)),
        "max" | "min" => (&[LIST], None),
        "sort" => (&[LIST], Some(Kind::Array)),
        "abs" | "ceil" | "floor" | "round" => (&[NUMBER], Some(Kind::Number)),
        "time.parse_rfc3339_ns" | "time.parse_duration_ns" => (&[TEXT], Some(Kind::Number)),
        "time.clock" | "time.date" => (&[&[Kind::Number, Kind::Array]], Some(Kind::Array)),
        "time.weekday" | "time.format" => (&[&[Kind::Number, Kind::Array]], Some(Kind::String)),
        "to_number" | "time.now_ns" => (&[], Some(Kind::Number)),
        "json.marshal" | "type_name" | "format_int" => (&[], Some(Kind::String)),
        "object.keys" => (&[&[Kind::Object]], Some(Kind::Set)),
        _ => (&[], None),
    }
}

fn kind_tested(name: &str) -> Option<Kind> {
    let kinds = [
        ("null", Kind::Null),
        ("boolean", Kind::Bool),
        ("number", Kind::Number),
        ("string", Kind::String),
        ("array", Kind::Array),
        ("set", Kind::Set),
        ("object", Kind::Object),
    ];
    kinds.into_iter().find(|(known, _)| name.strip_prefix("is_") == Some(known)).map(|(_, kind)| kind)
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        function: &Expr,
        params: &[Ref<Expr>],
        scope: &mut Scope,
        flow: &mut Flow,
        truthy: bool,
    ) -> Shape {
        let (rules, path, place) = (self.rules, fixed_path(function).0, self.extent(function, scope));
        let (module, name) = (&rules.loaded.modules[scope.module], path.join("."));
        let imported = path
            .first()
            .and_then(|root| module.imports.get(root))
            .map(|to| [&fixed_path(to).0[..], &path[1..]].concat());
        let full = imported.as_ref().unwrap_or(&path);
        let full = if full.first().is_some_and(|root| root == "data") {
            full[1..].to_vec()
        } else {
            [&module.package[..], full].concat()
        };
        let own = rules.definitions.get(&full);
        let arity = |(module, rule): &(usize, usize)| match &*rules.loaded.modules[*module].rules[*rule].syntax {
            Rule::Spec { head: RuleHead::Func { args, .. }, .. } => Some(args.len()),
            _ => None,
        };
        let own = own.and_then(|definitions| Some((definitions, definitions.iter().find_map(arity)?)));
        let takes = own.map(|(_, takes)| takes).or_else(|| builtins::find(&name).map(|builtin| builtin.arity));
        // One more is the old way to name the result.
        let names_result = params.len() == takes.unwrap_or(usize::MAX).saturating_add(1)
            && truthy
            && matches!(params.last().map(|last| &**last), Some(Expr::Var { .. } | Expr::Array { .. }));
        let (params, result) = params.split_at(params.len() - usize::from(names_result));
        let before = flow.needs.len();
        let args: Vec<Shape> = params.iter().map(|param| self.value(param, scope, flow)).collect();
        let shape = match (own, takes) {
            // Loading has refused it.
            (_, Some(takes)) if takes != args.len() => {
                flow.conditional = true;
                Shape::Unknown
            }
            (Some((definitions, _)), _) => self.rule(definitions, Some(&args), place, flow, truthy && !names_result),
            (None, _) => {
                if let (Some(kind), true, [only]) = (kind_tested(&name), truthy, args.as_slice()) {
                    flow.tested.extend(flow.needs[before..].iter().map(|need| need.what.clone()).collect::<Vec<_>>());
                    // An error's text passes the `result` gate too, so any result may be a string.
                    flow.never |= !only.may_be(&[kind])
                        && only.as_typed().is_none_or(|typed| typed.path != "input.result" && kind != Kind::Null);
                    if let (Expr::Var { span, .. }, false) = (&*params[0], only.kind() == Some(kind)) {
                        scope.bind(span.text(), Shape::Computed(kind));
                    }
                }
                // A message that lacks a value has a blank.
                if matches!(name.as_str(), "sprintf" | "concat") {
                    flow.needs.truncate(before);
                }
                let places: Vec<Place> = params.iter().map(|param| self.extent(param, scope)).collect();
                self.built_in(&name, &args, &places, flow)
            }
        };
        result.iter().for_each(|pattern| self.bind(pattern, &shape, false, scope, flow));
        if names_result { Shape::Computed(Kind::Bool) } else { shape }
    }

    fn built_in(&mut self, name: &str, args: &[Shape], places: &[Place], flow: &mut Flow) -> Shape {
        let (takes, gives) = signature(name);
        for ((arg, place), kinds) in args.iter().zip(places).zip(takes) {
            let is_error_text =
                arg.as_typed().is_some_and(|typed| typed.path == "input.result") && kinds.contains(&Kind::String);
            if !is_error_text {
                self.expect(arg, kinds, *place, &format!("cannot be given to `{name}`"), flow);
            }
        }
        self.check_patterns(name, args, places);
        flow.conditional |= gives.is_none();
        match (name, args) {
            ("object.get", [of, key, default]) => self.get_or(of, key, default, flow),
            ("object.keys", [of]) => {
                let keys = self.items(of, places[0], &mut flow.aside()).map_or(Shape::Unknown, |items| items.key);
                Shape::collection(Kind::Set, keys)
            }
            _ => gives.map_or(Shape::Unknown, Shape::Computed),
        }
    }

    /// A pattern may be written in the call, or come from a variable, a rule or the data.
    fn check_patterns(&mut self, name: &str, args: &[Shape], places: &[Place]) {
        for (position, (arg, place)) in args.iter().zip(places).enumerate() {
            for each in arg.alternatives() {
                let Shape::Const(pattern, written) = each else { continue };
                if let Err(error) = builtins::check_pattern(name, position, pattern) {
                    let text = crate::value::text(pattern).unwrap_or_default();
                    let message = format!("the pattern `{}` does not compile", belay_ir::text::clip(text, 60));
                    let at = written.unwrap_or(*place);
                    self.doubt(at, text, self.remark(Fault::Syntax, at, message, error.to_string()));
                }
            }
        }
    }

    /// `object.get` is for what may be absent, so only a slip of the pen is a fault.
    fn get_or(&mut self, of: &Shape, key: &Shape, default: &Shape, flow: &mut Flow) -> Shape {
        let mut inner = flow.aside();
        let path = match key {
            Shape::Collection(path) if path.kind == Kind::Array && path.complete => path.item.alternatives(),
            _ => std::slice::from_ref(key),
        };
        let mut found = of.clone();
        for step in path {
            found = match (step, step.as_text()) {
                (Shape::Const(_, Some(place)), Some(name)) => {
                    match self.find_member(&found, name, *place, &mut inner, false) {
                        Ok(shape) => {
                            self.resolve(*place, "");
                            shape
                        }
                        Err(remark) if remark.meant.is_some() => {
                            self.doubt(*place, "", *remark);
                            Shape::Unknown
                        }
                        Err(_) => Shape::Unknown,
                    }
                }
                _ => match found.as_typed().map(|typed| (typed, typed.ty.present())) {
                    Some((typed, belay_ir::Type::Map(item))) if !step.may_be(&[Kind::Array]) => Shape::typed(
                        (**item).clone(),
                        format!("{}[_]", typed.path),
                        super::shape::Role::Plain,
                        typed.declared.clone(),
                    ),
                    _ => Shape::Unknown,
                },
            };
        }
        inner.handled = inner.needs.iter().map(|need| need.what.clone()).collect();
        flow.take_notes(&inner);
        // An empty default stands for "nothing", and says nothing of what the value holds.
        match default {
            Shape::Record(fields) if fields.is_empty() => found,
            _ => Shape::either([found, default.clone()]),
        }
    }
}
