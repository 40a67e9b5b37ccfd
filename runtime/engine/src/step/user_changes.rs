//! What a user may change in a run: inputs, some facts, and constraints of their own.

use belay_ir::{FactRef, Name, Purpose, Type, Value, text};

use super::Step;
use crate::log::{Comparison, Event, Requirement, UserConstraint};
use crate::state::calls::Phase;
use crate::{Catalog, Typed};

pub(crate) fn read_value(catalog: &Catalog, fact: &FactRef, typed: &Typed) -> Result<Value, String> {
    read_with(catalog, fact, |ty| typed.read(ty))
}

pub(crate) fn read_with(
    catalog: &Catalog,
    fact: &FactRef,
    read: impl FnOnce(&Type) -> Result<Value, belay_ir::Mismatch>,
) -> Result<Value, String> {
    let agent = catalog.agent();
    if agent.is_keyed(&fact.name) && fact.key.is_none() {
        return Err(format!("`{fact}` is keyed; name one entry, as in `{fact}[key]`"));
    }
    read(agent.type_of(&fact.name).unwrap_or(&Type::Json))
        .map_err(|mismatch| format!("that is not a value for `{fact}`: {mismatch}"))
}

impl Step<'_> {
    /// A fact that the user may not set is read again from its source instead.
    pub(super) fn correct_fact(&mut self, name: &str, typed: &Typed, quote: Option<&str>) -> Result<(), String> {
        let fact = self.catalog.fact_ref(name)?;
        // Nothing else can give what a write would have, once its result is lost.
        let is_lost = |action: &belay_ir::Action| {
            self.state.barred(&action.name).and_then(|failure| failure.call).is_some_and(|call| {
                self.state.calls[call].phase == Phase::Done
                    && self.state.calls[call].proposal.action == action.name
                    && !action.is_read()
            })
        };
        let is_lost =
            quote.is_none() && self.state.facts.get(&fact).is_none() && self.catalog.providers(&fact.name).any(is_lost);
        if !self.catalog.user_may_set(&fact.name) && !is_lost {
            return self.dispute(name, quote).map_err(|problem| {
                format!("a user cannot set `{fact}`, since it is not `correctable`, and {problem}")
            });
        }
        let value = read_value(self.catalog, &fact, typed)?;
        self.change(Event::UserSet { fact, value, quote: quote.map(Into::into) });
        Ok(())
    }

    pub(super) fn dispute(&mut self, name: &str, quote: Option<&str>) -> Result<(), String> {
        let fact = self.catalog.fact_ref(name)?;
        if self.state.facts.within(&fact).next().is_none() {
            return Err(format!("`{fact}` has no value to dispute yet"));
        }
        if self.catalog.agent().input(&fact.name).is_none()
            && !self.catalog.providers(&fact.name).any(belay_ir::Action::is_read)
        {
            return Err(format!("no read provides `{fact}`, so it cannot be read again"));
        }
        self.change(Event::Disputed { fact, quote: quote.map(Into::into) });
        Ok(())
    }

    /// `fact OP value` if it starts with a fact's name, else words for a judge.
    pub(super) fn constrain(&mut self, written: &str) -> Result<(), String> {
        let split = Comparison::SIGNS.iter().filter_map(|(sign, _)| {
            let spaced = if sign.starts_with(char::is_alphabetic) { format!(" {sign} ") } else { (*sign).into() };
            written.split_once(&spaced).map(|(path, value)| (path.trim(), *sign, value.trim()))
        });
        let requirement = match split.filter(|(path, sign, _)| !path.contains(' ') && (!sign.starts_with(char::is_alphabetic) || self.path_of(path).is_ok())).min_by_key(|(path, ..)| path.len()) {
            Some((path, sign, value)) => self.comparison(path, sign, value)?,
            None if self.has_model(Purpose::Judge) && !written.trim().is_empty() => Requirement::Judged(written.trim().into()),
            None => return Err("a constraint in words needs a model to judge it; write it as `fact != value`, with ==, !=, <, <=, >, >=, in or contains".into()),
        };
        self.add_constraint(written, requirement);
        Ok(())
    }

    pub(super) fn add_constraint(&mut self, quote: &str, requirement: Requirement) {
        let name = format!("user_{}", self.state.course.constraints_added + 1).into();
        self.change(Event::ConstraintAdded {
            constraint: UserConstraint { name, quote: quote.trim().into(), requirement },
        });
    }

    pub(super) fn unconstrain(&mut self, name: &str) -> Result<(), String> {
        let own = || self.state.constraints.iter().map(|constraint| &*constraint.name);
        if !own().any(|known| known == name) {
            let fix = text::suggest(name, own()).unwrap_or_else(|| "they have added none".into());
            return Err(format!("`{name}` is not a constraint that the user added, and no other can be lifted; {fix}"));
        }
        self.change(Event::ConstraintDropped { name: name.into() });
        Ok(())
    }

    /// Checks the value against the fact's type, so that a misspelt one cannot make a constraint that never bites.
    pub(super) fn comparison(&self, written: &str, sign: &str, value: &str) -> Result<Requirement, String> {
        let (path, ty) = self.path_of(written)?;
        let op = Comparison::SIGNS
            .iter()
            .find(|(known, _)| *known == sign)
            .ok_or_else(|| format!("`{sign}` is not a comparison"))?
            .1;
        let read = |ty: &Type, text: &str| {
            ty.read(text.trim().trim_matches(['"', '\'']))
                .map_err(|mismatch| format!("that is not a value for `{written}`: {mismatch}"))
        };
        let unbounded = match ty.present() {
            Type::Int(_) | Type::Number(_) => Some(Type::NUMBER),
            Type::Duration(_) => Some(Type::DURATION),
            Type::Time | Type::Json => Some(ty.clone()),
            _ => None,
        };
        let value = match (op, ty.present()) {
            (Comparison::Equal | Comparison::NotEqual, _) => read(unbounded.as_ref().unwrap_or(&ty), value)?,
            (Comparison::In | Comparison::NotIn, _) => Value::List(
                value
                    .trim_matches(['[', ']'])
                    .split([',', '，'])
                    .map(|item| read(&ty, item))
                    .collect::<Result<_, _>>()?,
            ),
            (Comparison::Contains | Comparison::Lacks, Type::List(item)) => read(item, value)?,
            (Comparison::Contains | Comparison::Lacks, Type::String(_) | Type::Enum(_) | Type::Map(_)) => {
                read(&Type::STRING, value)?
            }
            (Comparison::Contains | Comparison::Lacks, _) => {
                return Err(format!("`{written}` is {ty}, which contains nothing"));
            }
            _ => read(&unbounded.ok_or_else(|| format!("`{written}` is {ty}, which has no order"))?, value)?,
        };
        Ok(Requirement::Compare { path, op, value })
    }

    fn path_of(&self, written: &str) -> Result<(Vec<Name>, Type), String> {
        let path: Vec<Name> = written
            .split(['.', '[', ']'])
            .map(|part| part.trim_matches('"'))
            .filter(|part| !part.is_empty())
            .map(Name::from)
            .collect();
        let (fact, agent) = (self.catalog.fact_ref(path.first().map_or("", |name| name))?, self.catalog.agent());
        let ty = agent.type_of(&fact.name).cloned().unwrap_or(Type::Json);
        let whole = if agent.is_keyed(&fact.name) { Type::Map(ty.into()) } else { ty };
        let inner = |ty: Type, field: &Name| match ty.present() {
            Type::Record(fields) => {
                fields.iter().find(|each| each.name == *field).map(|each| each.ty.clone()).ok_or_else(|| {
                    format!(
                        "`{}` has no field `{field}`; {}",
                        fact.name,
                        text::suggest(field, fields.iter().map(|each| &*each.name)).unwrap_or_default()
                    )
                })
            }
            Type::Map(item) => Ok((**item).clone()),
            Type::Json => Ok(Type::Json),
            other => Err(format!("{other} has no field `{field}`")),
        };
        Ok((path.clone(), path[1..].iter().try_fold(whole, inner)?))
    }

    /// Calls that were decided on the old state and not yet made are decided again.
    fn change(&mut self, event: Event) {
        for call in self.state.open.clone() {
            let is_unmade = match self.state.calls[call].phase {
                Phase::Proposed | Phase::Asking => true,
                // Such a write is due again only when it is certain that it did not happen.
                Phase::Due(_) => {
                    self.state.calls[call].attempts == 0
                        || self.action_of(call).is_some_and(|action| !action.is_repeatable())
                }
                _ => false,
            };
            if is_unmade {
                self.emit(Event::Dropped { call, why: "the user changed something first".into() });
            }
        }
        self.emit(event);
    }
}
