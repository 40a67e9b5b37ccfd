//! Looking inside a value: by a name, by a computed key, or item by item.

use belay_ir::Type;
use regorus::Value;

use super::compare::Strictness;
use super::flow::Flow;
use super::shape::{Kind, MAX_ALTERNATIVES, Part, Role, Shape};
use super::typed::{Member, entry};
use super::{Checker, Place, Remark};
use crate::Fault;

/// The keys and the values of a collection.
pub(super) struct Items {
    pub(super) key: Shape,
    pub(super) value: Shape,
    /// Every alternative is really there.
    pub(super) complete: bool,
}

impl Items {
    fn of(key: Shape, value: Shape) -> Self {
        Self { key, value, complete: false }
    }
}

impl Checker<'_> {
    /// `truthy`: the member is used as a condition.
    pub(super) fn member(&mut self, of: &Shape, name: &str, place: Place, flow: &mut Flow, truthy: bool) -> Shape {
        match self.find_member(of, name, place, flow, truthy) {
            Ok(shape) => {
                self.resolve(place, "");
                shape
            }
            Err(remark) => {
                // Data may be left out on purpose, so its absence is a fault only if a rule can then never fire.
                let is_data = matches!(of, Shape::Const(..) | Shape::Record(_) | Shape::Package(_));
                if !is_data || remark.meant.is_some() {
                    self.doubt(place, "", (*remark).clone());
                }
                if is_data
                    && truthy
                    && remark.meant.is_none()
                    && !matches!(of, Shape::Package(path) if !path.is_empty())
                {
                    flow.conditional = true;
                } else {
                    flow.die(*remark);
                }
                Shape::Unknown
            }
        }
    }

    pub(super) fn find_member(
        &mut self,
        of: &Shape,
        name: &str,
        place: Place,
        flow: &mut Flow,
        truthy: bool,
    ) -> Member {
        match of {
            Shape::Part(part) => self.member_of_part(*part, name, place, flow),
            Shape::Typed(typed) => self.member_of_typed(typed, name, place, flow),
            Shape::Package(path) => self.member_of_package(path, name, place, flow, truthy),
            Shape::Const(Value::Object(fields), _) => match fields.get(&name.into()) {
                Some(value) => Ok(Shape::Const(value.clone(), None)),
                None => {
                    let known = fields.keys().filter_map(|key| Some(&**key.as_string().ok()?));
                    Err(self.no_field(place, name, known, format!("the data has no `{name}` here"), None))
                }
            },
            Shape::Record(fields) => fields.get(name).map(|(_, shape)| shape.clone()).ok_or_else(|| {
                self.no_field(
                    place,
                    name,
                    fields.keys().map(String::as_str),
                    format!("this object has no `{name}`"),
                    None,
                )
            }),
            Shape::Collection(collection) if collection.kind != Kind::Array => {
                Ok(self.lookup(of, &Shape::Const(name.into(), Some(place)), place, flow))
            }
            Shape::Either(all) => {
                flow.conditional = true;
                self.fuel = self.fuel.saturating_sub(all.len());
                let found: Vec<Member> =
                    all.iter().map(|each| self.find_member(each, name, place, &mut flow.aside(), false)).collect();
                match found.iter().any(Result::is_ok) {
                    true => Ok(Shape::either(found.into_iter().flatten())),
                    // Objects in the data need not be alike, so only a slip of the pen counts there.
                    false => found
                        .into_iter()
                        .min_by_key(|missing| missing.as_ref().is_err_and(|remark| remark.meant.is_none()))
                        .filter(|missing| {
                            !all[0].is_const() || missing.as_ref().is_err_and(|remark| remark.meant.is_some())
                        })
                        .unwrap_or(Ok(Shape::Unknown)),
                }
            }
            _ if of.may_be(&[Kind::Object, Kind::Set]) => {
                flow.conditional = true;
                Ok(Shape::Unknown)
            }
            _ => Err(self.not_an_object(place, name, of)),
        }
    }

    /// `of[key]`, for a key that is not a name.
    pub(super) fn lookup(&mut self, of: &Shape, key: &Shape, place: Place, flow: &mut Flow) -> Shape {
        let Some(items) = self.items(of, place, flow) else { return Shape::Unknown };
        // A table may hold more than this agent has a use for.
        let strictness = if of.kind() == Some(Kind::Set) { Strictness::Strict } else { Strictness::Lenient };
        self.test_membership(key, &items.key, (items.complete, strictness), place, flow);
        match of.as_typed().map(|typed| (typed, typed.ty.present())) {
            Some((typed, Type::Map(item))) => entry(typed, item, format!("{}[_]", typed.path), place, flow),
            _ => items.value,
        }
    }

    /// `None` if nothing is known of them.
    pub(super) fn items(&mut self, of: &Shape, place: Place, flow: &mut Flow) -> Option<Items> {
        let kinds = [Kind::Array, Kind::Set, Kind::Object];
        if !self.expect(of, &kinds, place, "has no items", flow) {
            return None;
        }
        let constants = |values: &mut dyn Iterator<Item = &Value>| {
            Shape::either(values.take(MAX_ALTERNATIVES + 1).map(|value| Shape::Const(value.clone(), None)))
        };
        let (position, name) = (Shape::Computed(Kind::Number), Shape::Computed(Kind::String));
        let items = match of {
            Shape::Part(Part::History) => Items::of(position, Shape::Part(Part::PastCall)),
            Shape::Part(Part::Args) if flow.actions.len() == 1 => {
                let action = flow.actions.iter().next().map(|action| &self.actions.list[action])?;
                let names = crate::input::choice(action.params.iter().map(|param| &*param.field.name));
                Items::of(Shape::typed(names, "a key of input.args", Role::Deployment, None), Shape::Unknown)
            }
            Shape::Typed(typed) => {
                let inner = |ty: &Type, role| {
                    Shape::typed(ty.clone(), format!("{}[_]", typed.path), role, typed.declared.clone())
                };
                match typed.ty.present() {
                    Type::List(item) => Items::of(position, inner(item, typed.role.clone())),
                    Type::Map(item) => Items::of(name, inner(item, Role::Plain)),
                    _ => Items::of(Shape::Unknown, Shape::Unknown),
                }
            }
            Shape::Const(Value::Array(items), _) => {
                Items { key: position, value: constants(&mut items.iter()), complete: true }
            }
            Shape::Const(Value::Object(fields), _) => {
                Items { key: constants(&mut fields.keys()), value: constants(&mut fields.values()), complete: true }
            }
            Shape::Record(fields) => Items {
                key: Shape::either(
                    fields.iter().map(|(name, (place, _))| Shape::Const(name.as_str().into(), Some(*place))),
                ),
                value: Shape::either(fields.values().map(|(_, shape)| shape.clone())),
                complete: true,
            },
            Shape::Collection(collection) => {
                flow.needs.extend(collection.needs.iter().cloned());
                let key = match collection.kind {
                    Kind::Set => collection.item.clone(),
                    Kind::Array => position,
                    _ => Shape::Unknown,
                };
                Items { key, value: collection.item.clone(), complete: collection.complete }
            }
            Shape::Either(all) if all.len() <= 32 => {
                let each: Option<Vec<Items>> = all
                    .iter()
                    .filter(|each| each.may_be(&kinds))
                    .map(|each| self.items(each, place, &mut flow.aside()))
                    .collect();
                let each = each.unwrap_or_default();
                Items::of(
                    Shape::either(each.iter().map(|items| items.key.clone())),
                    Shape::either(each.into_iter().map(|items| items.value)),
                )
            }
            _ => Items::of(Shape::Unknown, Shape::Unknown),
        };
        self.fuel = self.fuel.saturating_sub(items.value.alternatives().len() / 8);
        Some(items)
    }

    /// Whether a value can be of one of these kinds. `problem` follows its description if not.
    pub(super) fn expect(
        &mut self,
        shape: &Shape,
        kinds: &[Kind],
        place: Place,
        problem: &str,
        flow: &mut Flow,
    ) -> bool {
        if shape.may_be(kinds) {
            self.resolve(place, "kind");
            return true;
        }
        let wanted = kinds.iter().map(|kind| kind.described()).collect::<Vec<_>>().join(" or ");
        let help = match shape.kind() {
            Some(Kind::String) if kinds == [Kind::Number] => {
                "use a number here; text is joined with `sprintf` or `concat`".into()
            }
            Some(Kind::String) if kinds.contains(&Kind::Set) => {
                "to look inside a string, use `contains(text, part)`".into()
            }
            Some(Kind::Array) if kinds == [Kind::String] => "to look for an item, use `item in list`".into(),
            _ => format!("use {wanted} here"),
        };
        let remark = self.remark(Fault::Mismatch, place, format!("{} {problem}", shape.described()), help);
        self.doubt(place, "kind", Remark { declared: shape.declared(), ..remark });
        flow.conditional = true;
        false
    }
}
