//! Comparisons: those that can never match, and those that say which actions a rule is for.

use belay_ir::Type;
use regorus::Value;

use super::actions::Actions;
use super::flow::Flow;
use super::shape::{Kind, Role, Shape, Typed};
use super::{Checker, Declared, Place, Remark};
use crate::Fault;

/// When a string that is not among a type's choices is a fault.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    Strict,
    /// Only if it looks like a slip for one that is.
    Lenient,
}

impl Checker<'_> {
    /// `value == other`, or `value in others`, as a condition. `complete`: each alternative of `others` is tried.
    pub(super) fn test_membership(
        &mut self,
        value: &Shape,
        others: &Shape,
        (complete, strictness): (bool, Strictness),
        place: Place,
        flow: &mut Flow,
    ) {
        self.compare(value, others, strictness, place);
        let guard =
            [(value, others, complete), (others, value, true)].into_iter().find_map(|(side, constants, complete)| {
                Some((side.as_typed()?, self.picked(side.as_typed()?, constants)?, complete, constants))
            });
        match guard {
            Some((typed, picked, complete, constants)) => {
                let left = self.actions.common(&flow.actions, &picked);
                if left.is_empty() && !picked.is_empty() && flow.named {
                    flow.excluded_at = Some(place);
                }
                flow.conditional |= !complete && constants.alternatives().len() > 1;
                flow.named |= typed.role == Role::ActionName
                    && constants.alternatives().iter().all(|each| matches!(each, Shape::Const(_, Some(_))));
                flow.narrow(left);
            }
            None => match (value, others) {
                (Shape::Const(one, _), Shape::Const(other, _)) if one == other => {}
                _ => {
                    flow.conditional = true;
                    flow.never |= is_for_another_agent(value, others) || is_for_another_agent(others, value);
                }
            },
        }
    }

    /// The actions for which this part of `input.action` is one of these strings.
    fn picked(&self, typed: &Typed, constants: &Shape) -> Option<Actions> {
        let prefix = match (&typed.role, &typed.ty) {
            (Role::ActionName, _) => "",
            (Role::Effect, _) => "effect:",
            (Role::Tag, Type::Enum(_)) => "#",
            _ => return None,
        };
        let names: Vec<&str> = constants.alternatives().iter().map(Shape::as_text).collect::<Option<_>>()?;
        let known = names.into_iter().filter(|name| is_choice(typed, name));
        Some(Actions::union(known.filter_map(|name| self.actions.selected.get(&format!("{prefix}{name}")))))
    }

    /// Doubts each constant on one side that nothing on the other can equal, and sides of different kinds.
    pub(super) fn compare(&mut self, left: &Shape, right: &Shape, strictness: Strictness, place: Place) {
        let open =
            |side: &Shape| side.alternatives().iter().filter(|each| !each.is_const()).cloned().collect::<Vec<_>>();
        for (side, other) in [(left, right), (right, left)] {
            let others = open(other);
            // A default beside an open value, as from `object.get`, may be compared with too.
            let is_default = |value: &Value| {
                other.alternatives().iter().any(|each| matches!(each, Shape::Const(same, _) if same == value))
            };
            for each in side.alternatives().iter().filter(|_| !others.is_empty()) {
                match each {
                    Shape::Const(value, Some(at)) if is_default(value) || at.end == 0 => self.resolve(*at, "value"),
                    Shape::Const(_, Some(at)) => self.check_written(each, *at, side, &others, strictness),
                    Shape::Const(Value::String(text), None) => self.check_stored(text, side, &others, place),
                    _ => {}
                }
            }
        }
        let is_written = |side: &Shape| side.alternatives().iter().all(|each| matches!(each, Shape::Const(_, Some(_))));
        if is_written(left) && is_written(right) {
            self.check_outcome(left, right);
            self.check_outcome(right, left);
        }
        if is_written(left) || is_written(right) || (open(left).is_empty() && open(right).is_empty()) {
            return;
        }
        match left
            .alternatives()
            .iter()
            .any(|each| each.kind().is_none_or(|kind| kind == Kind::Null || right.may_be(&[kind, Kind::Null])))
        {
            true => self.resolve(place, "sides"),
            false => self.doubt(place, "sides", self.mismatch(left, right, place)),
        }
    }

    /// A constant that is compared with what a helper can give.
    fn check_outcome(&mut self, outcomes: &Shape, constant: &Shape) {
        let Shape::Const(value, Some(at)) = constant else { return };
        let is_implied = |each: &Shape| matches!(each, Shape::Const(_, Some(place)) if place.end == 0);
        let known = || outcomes.alternatives().iter().filter_map(Shape::as_text);
        let remark = match constant.as_text() {
            Some(text) if known().count() > 1 && known().all(|known| known != text) => {
                let message = format!("the other side is never {text:?}");
                Some(self.unknown((Fault::Mismatch, *at), text, known(), (message, "")))
                    .filter(|remark| remark.meant.is_some())
            }
            None if *value == Value::Bool(false) && outcomes.alternatives().iter().all(is_implied) => {
                let message = "a rule with no `default` is true or undefined, and never false".into();
                Some(self.remark(
                    Fault::Mismatch,
                    *at,
                    message,
                    "write `not RULE`, or give the rule `default RULE := false`",
                ))
            }
            _ => None,
        };
        match remark {
            Some(remark) => self.doubt(*at, "outcome", remark),
            None => self.resolve(*at, "outcome"),
        }
    }

    fn check_written(&mut self, constant: &Shape, at: Place, beside: &Shape, others: &[Shape], strictness: Strictness) {
        let Some(kind) = constant.kind() else { return };
        for (typed, name) in others
            .iter()
            .filter_map(Shape::as_typed)
            .zip(constant.as_text())
            .filter(|(typed, name)| is_choice(typed, name))
        {
            match typed.role {
                Role::ActionName | Role::PastAction => self.mention(at, name, Declared::Action(name.into())),
                _ if typed.path == "input.agent.name" => self.mention(at, name, Declared::Agent),
                _ => {}
            }
        }
        let alike: Vec<&Shape> = others.iter().filter(|other| other.may_be(&[kind])).collect();
        let is_nullable = |other: &Shape| other.as_typed().is_none_or(|typed| typed.ty.is_optional());
        let remark = match constant.as_text() {
            _ if kind == Kind::Null && others.iter().any(is_nullable) => None,
            // Comparing with null is the usual way to ask whether a fact is there.
            _ if kind == Kind::Null
                && others.iter().any(|other| matches!(other.declared(), Some(Declared::Value(_)))) =>
            {
                None
            }
            _ if alike.is_empty() => Some(self.mismatch(&others[0], constant, at)),
            Some(text) => self.not_a_choice(text, beside, &alike, strictness, at),
            None => None,
        };
        match remark {
            Some(remark) => self.doubt(at, "value", remark),
            None => self.resolve(at, "value"),
        }
    }

    /// Data is often shared and wider than one agent, so only a slip of the pen counts.
    fn check_stored(&mut self, text: &str, beside: &Shape, others: &[Shape], place: Place) {
        if !others.iter().any(|other| other.as_typed().is_some_and(|typed| matches!(typed.ty.present(), Type::Enum(_))))
        {
            return;
        }
        match self.not_a_choice(text, beside, &others.iter().collect::<Vec<_>>(), Strictness::Lenient, place) {
            Some(remark) => self.doubt(place, text, self.in_data(text, remark)),
            None => self.resolve(place, text),
        }
    }

    /// `beside` holds the constants that `text` is listed with.
    fn not_a_choice(
        &self,
        text: &str,
        beside: &Shape,
        others: &[&Shape],
        strictness: Strictness,
        at: Place,
    ) -> Option<Remark> {
        let mut choices: Vec<&[belay_ir::Name]> = Vec::new();
        for other in others {
            let typed = other.as_typed().filter(|typed| !is_choice(typed, text))?;
            let Type::Enum(names) = typed.ty.present() else { return None };
            choices.push(names);
        }
        let typed = others.first()?.as_typed()?;
        let (fault, message, otherwise) = match typed.role {
            Role::ActionName | Role::PastAction => {
                (Fault::UnknownAction, format!("there is no action `{text}`"), "declare it, or remove this")
            }
            Role::Tag => (
                Fault::UnknownAction,
                format!("no action has the tag `{text}`"),
                "add it to an action's `tags`, or remove this",
            ),
            _ => (Fault::Mismatch, format!("`{}` is never {text:?}", typed.path), "remove this"),
        };
        let known = || choices.iter().flat_map(|names| names.iter()).map(|name| &**name);
        let mut remark = self.unknown((fault, at), text, known(), (message, otherwise));
        let bare = text.trim_matches(|c: char| !c.is_alphanumeric());
        if let Some(meant) = known().take(1000).find(|name| name.eq_ignore_ascii_case(bare)) {
            (remark.meant, remark.error.help) = (Some(meant.into()), format!("did you mean `{meant}`?"));
        }
        let is_slip = remark
            .meant
            .as_ref()
            .is_some_and(|meant| !beside.alternatives().iter().any(|each| each.as_text() == Some(meant)));
        remark.declared = match (&typed.role, &remark.meant) {
            (Role::ActionName | Role::PastAction, Some(meant)) => Some(Declared::Action(meant.as_str().into())),
            (Role::ActionName | Role::PastAction | Role::Tag, _) => Some(Declared::Agent),
            _ => typed.declared.clone(),
        };
        (is_slip || (strictness == Strictness::Strict && typed.role != Role::Deployment)).then_some(remark)
    }

    /// `<` and its like, which Rego answers for any two values: every string is above every number.
    pub(super) fn compare_order(&mut self, left: &Shape, right: &Shape, place: Place) {
        let is_duration =
            |side: &&Shape| side.as_typed().is_some_and(|typed| matches!(typed.ty.present(), Type::Duration(_)));
        let remark = match [left, right].into_iter().find(is_duration) {
            Some(duration) => {
                let message = format!("{} is ordered as text, in which \"9ms\" is above \"10s\"", duration.described());
                let remark =
                    self.remark(Fault::Mismatch, place, message, "compare `time.parse_duration_ns` of each side");
                Some(Remark { declared: duration.declared(), ..remark })
            }
            None if left.alternatives().iter().any(|each| each.kind().is_none_or(|kind| right.may_be(&[kind]))) => None,
            None => Some(self.mismatch(left, right, place)),
        };
        match remark {
            Some(remark) => self.doubt(place, "order", remark),
            None => self.resolve(place, "order"),
        }
    }

    fn mismatch(&self, left: &Shape, right: &Shape, place: Place) -> Remark {
        let message = format!("{} is compared with {}", left.described(), right.described());
        let is_quoted = |side: &Shape| {
            side.as_text().is_some_and(|text| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok())
        };
        let help = match (left.kind(), right.kind()) {
            _ if is_quoted(left) || is_quoted(right) => "write the value without quotes",
            (Some(Kind::Array), Some(Kind::String)) => "to look for an item, use `item in list`",
            _ => "the outcome never depends on the values; make both sides the same kind",
        };
        Remark {
            declared: left.declared().or_else(|| right.declared()),
            ..self.remark(Fault::Mismatch, place, message, help)
        }
    }
}

fn is_choice(typed: &Typed, text: &str) -> bool {
    match (typed.ty.present(), &typed.role) {
        // These can be thousands, and are in order.
        (Type::Enum(names), Role::ActionName | Role::PastAction | Role::Tag) => {
            names.binary_search(&text.into()).is_ok()
        }
        (Type::Enum(names), _) => names.iter().any(|name| &**name == text),
        _ => true,
    }
}

fn is_for_another_agent(side: &Shape, names: &Shape) -> bool {
    let is_other = |typed: &Typed| {
        names.alternatives().iter().all(|name| name.as_text().is_some_and(|name| !is_choice(typed, name)))
    };
    side.as_typed().is_some_and(|typed| typed.path == "input.agent.name" && is_other(typed))
}
