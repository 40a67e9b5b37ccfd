//! The members of the input.

use belay_ir::{Effect, Field, Name, Type, text};

use super::actions::Actions;
use super::flow::{Absent, Flow};
use super::shape::{Part, Role, Shape, Typed};
use super::{Checker, Declared, Place, Remark};
use crate::input::{COMMON, choice, plain_part, trust};
use crate::{Fault, Stage};

pub(super) type Member = Result<Shape, Box<Remark>>;

/// The types of an argument or a result are gathered from this many actions at most.
const MAX_TYPES: usize = 64;

impl Checker<'_> {
    pub(super) fn member_of_part(&mut self, part: Part, name: &str, place: Place, flow: &mut Flow) -> Member {
        let typed = |ty: Type, path: &str, role| Ok(Shape::typed(ty, format!("{path}.{name}"), role, None));
        let lacks = |owner: &str, known: &[&'static str]| {
            Err(self.no_field(place, name, known.iter().copied(), format!("{owner} has no field `{name}`"), None))
        };
        match (part, name) {
            (Part::Input, _) => self.part_of_input(name, place, flow),
            (Part::Action, "name") => typed(self.actions.names.clone(), "input.action", Role::ActionName),
            (Part::Action, "effect") => typed(choice(Effect::ALL.map(|(name, _)| name)), "input.action", Role::Effect),
            (Part::Action, "tags") => typed(Type::list(self.actions.tags.clone()), "input.action", Role::Tag),
            (Part::Action, _) => lacks("`input.action`", &["name", "effect", "tags"]),
            (Part::PastCall, "action") => typed(self.actions.names.clone(), "input.history[_]", Role::PastAction),
            (Part::PastCall, "args") => Ok(Shape::Part(Part::PastArgs)),
            (Part::PastCall, "ok" | "unknown") => typed(Type::Bool, "input.history[_]", Role::Plain),
            (Part::PastCall, "at_ns") => typed(Type::INT, "input.history[_]", Role::Plain),
            (Part::PastCall, _) => lacks("a call in `input.history`", &["action", "args", "ok", "unknown", "at_ns"]),
            (Part::History, _) => Err(self.not_an_object(place, name, &Shape::Part(part))),
            (Part::Args, _) => self.argument(name, place, flow),
            (Part::PastArgs, _) => {
                self.argument(name, place, &mut Flow { actions: self.actions.all.clone(), ..Flow::default() })
            }
            (Part::Inputs, _) => self.input(name, place, flow),
            (Part::Facts | Part::Trust, _) => self.fact(part, name, place, flow),
        }
    }

    fn part_of_input(&mut self, name: &str, place: Place, flow: &mut Flow) -> Member {
        let known = COMMON.iter().chain(self.stage.adds()).copied();
        if !known.clone().any(|part| part == name) {
            let stage = self.stage.name();
            let others = Stage::ALL.into_iter().filter(|other| other.adds().contains(&name));
            let others = text::list(others.map(|other| format!("`belay.{}`", other.name())), 3);
            let mut remark =
                self.no_field(place, name, known, format!("the input of `belay.{stage}` has no `{name}`"), None);
            if !others.is_empty() {
                (remark.error.help, remark.meant) = (format!("move the rule to a stage that has it: {others}"), None);
            }
            return Err(remark);
        }
        Ok(match name {
            "action" => Shape::Part(Part::Action),
            "args" => Shape::Part(Part::Args),
            "inputs" => Shape::Part(Part::Inputs),
            "facts" => Shape::Part(Part::Facts),
            "trust" => Shape::Part(Part::Trust),
            "history" => Shape::Part(Part::History),
            "output" => Shape::typed(self.output.clone(), "input.output", Role::Plain, Some(Declared::Output)),
            "result" => {
                flow.reads_result = true;
                self.of_each(&flow.actions, |action| {
                    let declared = Some(Declared::Action(action.name.clone()));
                    Some(Shape::typed(action.result.clone(), "input.result", Role::Plain, declared))
                })
            }
            _ => {
                let role = if matches!(name, "agent" | "model") { Role::Deployment } else { Role::Plain };
                Shape::typed(plain_part(name, &[self.agent]).unwrap_or(Type::Json), format!("input.{name}"), role, None)
            }
        })
    }

    fn of_each(&self, actions: &Actions, shape: impl Fn(&belay_ir::Action) -> Option<Shape>) -> Shape {
        if actions.len() > MAX_TYPES {
            return Shape::Unknown;
        }
        let mut shapes: Vec<Shape> = actions.iter().filter_map(|action| shape(&self.actions.list[action])).collect();
        shapes.dedup_by(|one, other| one.as_typed().map(|typed| &typed.ty) == other.as_typed().map(|typed| &typed.ty));
        Shape::either(shapes)
    }

    /// Reading an argument narrows the rule to the actions that take it.
    fn argument(&mut self, name: &str, place: Place, flow: &mut Flow) -> Member {
        let takers = self.actions.with_param.get(name).map(|takers| self.actions.common(takers, &flow.actions));
        let Some(takers) = takers.filter(|takers| !takers.is_empty()) else {
            let actions = || flow.actions.iter().map(|action| &self.actions.list[action]);
            let known: std::collections::BTreeSet<&str> =
                actions().take(1000).flat_map(|action| &action.params).map(|param| &*param.field.name).collect();
            let (message, declared) = match actions().next() {
                Some(only) if flow.actions.len() == 1 => (
                    format!("the action `{}` has no argument `{name}`", only.name),
                    Declared::Action(only.name.clone()),
                ),
                _ => (format!("no action that this rule applies to has an argument `{name}`"), Declared::Agent),
            };
            return Err(self.no_field(place, name, known, message, Some(declared)));
        };
        if let Some(lacking) = flow.named.then(|| flow.actions.iter().find(|action| !takers.has(*action))).flatten() {
            flow.need(Absent::Lacking(name.into(), lacking), place);
        }
        if self
            .actions
            .with_optional
            .get(name)
            .is_some_and(|optional| !self.actions.common(optional, &takers).is_empty())
        {
            flow.need(Absent::Argument(name.into()), place);
        }
        let shape = self.of_each(&takers, |action| {
            let declared = Some(Declared::Param(action.name.clone(), name.into()));
            Some(Shape::typed(
                action.param(name)?.field.ty.clone(),
                format!("input.args.{name}"),
                Role::Argument,
                declared,
            ))
        });
        for action in takers.iter().take(MAX_TYPES) {
            self.mention(place, name, Declared::Param(self.actions.list[action].name.clone(), name.into()));
        }
        flow.narrow(takers);
        Ok(shape)
    }

    fn input(&mut self, name: &str, place: Place, flow: &mut Flow) -> Member {
        let Some(input) = self.agent.input(name) else {
            let known = self.agent.inputs.iter().map(|input| &*input.field.name);
            return Err(self.no_value(("input", "facts"), name, place, known));
        };
        self.mention(place, name, Declared::Value(name.into()));
        if input.field.ty.is_optional() && input.default.as_ref().is_none_or(|value| *value == belay_ir::Value::Null) {
            flow.need(Absent::Input(name.into()), place);
        }
        Ok(Shape::typed(
            input.field.ty.clone(),
            format!("input.inputs.{name}"),
            Role::Plain,
            Some(Declared::Value(name.into())),
        ))
    }

    fn fact(&mut self, part: Part, name: &str, place: Place, flow: &mut Flow) -> Member {
        let Some(fact) = self.agent.facts.get(name) else {
            return Err(self.no_value(("fact", "inputs"), name, place, self.agent.facts.keys().map(|name| &**name)));
        };
        self.mention(place, name, Declared::Value(name.into()));
        let (root, ty) = if part == Part::Trust { ("trust", trust()) } else { ("facts", fact.ty.clone()) };
        let (ty, role) = match &fact.key {
            Some(key) => (Type::Map(ty.into()), Role::Entries(name.into(), key.clone())),
            None => {
                flow.need(Absent::Fact(name.into()), place);
                (ty, Role::Plain)
            }
        };
        Ok(Shape::typed(ty, format!("input.{root}.{name}"), role, Some(Declared::Value(name.into()))))
    }

    /// `elsewhere` is the other part of the input that holds the agent's values.
    fn no_value<'n>(
        &self,
        (kind, elsewhere): (&str, &str),
        name: &str,
        place: Place,
        known: impl Iterator<Item = &'n str>,
    ) -> Box<Remark> {
        let message = format!("the agent `{}` has no {kind} `{name}`", self.agent.name);
        let mut remark = self.no_field(place, name, known, message, Some(Declared::Agent));
        if self.agent.type_of(name).is_some() {
            (remark.error.help, remark.meant) = (format!("it is `input.{elsewhere}.{name}`"), None);
            remark.declared = Some(Declared::Value(name.into()));
        } else if self.agent.lets.contains_key(name) {
            remark.error.help = "a policy does not see `let` names; work it out from the inputs and facts".into();
        } else if let Some(meant) = &remark.meant {
            remark.declared = Some(Declared::Value(meant.as_str().into()));
        }
        remark
    }

    pub(super) fn member_of_typed(&mut self, typed: &Typed, name: &str, place: Place, flow: &mut Flow) -> Member {
        let path = format!("{}.{name}", typed.path);
        match typed.ty.present() {
            Type::Json => {
                flow.conditional = true;
                Ok(Shape::Unknown)
            }
            Type::Map(item) => {
                if let Role::Entries(_, Type::Enum(keys)) = &typed.role
                    && !keys.iter().any(|key| &**key == name)
                {
                    let message = format!("`{}` has no key `{name}`", typed.path);
                    return Err(self.no_field(
                        place,
                        name,
                        keys.iter().map(|key| &**key),
                        message,
                        typed.declared.clone(),
                    ));
                }
                Ok(entry(typed, item, path, place, flow))
            }
            Type::Record(fields) => {
                let Some(Field { ty, .. }) = fields.iter().find(|field| &*field.name == name) else {
                    let (known, message) =
                        (fields.iter().map(|field| &*field.name), format!("`{}` has no field `{name}`", typed.path));
                    return Err(self.no_field(place, name, known, message, typed.declared.clone()));
                };
                flow.conditional |= ty.is_optional();
                if ty.is_optional() && typed.role == Role::Argument {
                    flow.need(Absent::Field(path.clone()), place);
                }
                let role = if name == "purpose" { Role::Plain } else { typed.role.clone() };
                Ok(Shape::typed(ty.clone(), path, role, typed.declared.clone()))
            }
            _ => Err(self.not_an_object(place, name, &Shape::Typed(typed.clone().into()))),
        }
    }

    pub(super) fn no_field<'n>(
        &self,
        place: Place,
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
        message: String,
        declared: Option<Declared>,
    ) -> Box<Remark> {
        let remark = self.unknown(
            (Fault::UnknownField, place),
            name,
            known,
            (message, "it has none; declare it, or remove this"),
        );
        Remark { declared, ..remark }.into()
    }

    pub(super) fn not_an_object(&self, place: Place, name: &str, shape: &Shape) -> Box<Remark> {
        let help = if shape.may_be(&[super::shape::Kind::Array]) {
            "go through its items with `some item in …`"
        } else {
            "use the value itself"
        };
        let message = format!("{} has no field `{name}`", shape.described());
        Remark { declared: shape.declared(), ..self.remark(Fault::UnknownField, place, message, help) }.into()
    }
}

/// One entry of a map, which may not be there.
pub(super) fn entry(map: &Typed, item: &Type, path: String, place: Place, flow: &mut Flow) -> Shape {
    flow.conditional = true;
    if let Role::Entries(fact, _) = &map.role {
        flow.need(Absent::Fact(Name::clone(fact)), place);
    }
    Shape::typed(item.clone(), path, Role::Plain, map.declared.clone())
}
