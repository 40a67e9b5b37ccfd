//! What a user may change in a run: inputs, some facts, and constraints of their own.

use belay_ir::{Action, FactRef, Name, Type, Value, text};

use crate::error::BadInput;
use crate::input::Typed;
use crate::intake::given::value_of;
use crate::log::{Comparison, Event, Requirement, UserConstraint};
use crate::query::attempts::Attempts;
use crate::query::findings::Findings;
use crate::state::State;
use crate::state::calls::Phase;

/// Checks each change against the run, and gives the event that would make it.
#[derive(Clone, Copy)]
pub(crate) struct Changes<'a> {
    pub(crate) state: &'a State,
    pub(crate) is_admin: bool,
    /// The user's words, when a model has read the change from them.
    pub(crate) quote: Option<&'a str>,
}

impl Changes<'_> {
    /// A fact that the user may not set is read again from its source instead.
    pub(crate) fn correction(self, name: &str, typed: &Typed) -> Result<Event, BadInput> {
        let catalog = &self.state.catalog;
        let fact = catalog.fact_ref(name)?;
        if !catalog.user_may_set(&fact.name) {
            match self.is_lost(&fact) {
                true if self.is_admin => {}
                true => return Err(BadInput::AdminOnly("giving the lost result of a write")),
                false => {
                    return self.dispute(name).map_err(|cause| BadInput::NotCorrectable { fact, cause: cause.into() });
                }
            }
        }
        let value = value_of(catalog, &fact, typed)?;
        Ok(Event::UserSet { fact, value, quote: self.quote.map(Into::into) })
    }

    /// Whether a write would have given the fact, had its result not been lost. Nothing else can give it then.
    fn is_lost(self, fact: &FactRef) -> bool {
        let state = self.state;
        let has_lost_its_result = |action: &Action| {
            let call = Attempts::of(state, &action.name).barred().and_then(|failure| state.calls.get(failure.call?));
            !action.is_read()
                && call.is_some_and(|call| call.phase == Phase::Done && call.proposal.action == action.name)
        };
        state.facts.get(fact).is_none() && state.catalog.providers(&fact.name).any(has_lost_its_result)
    }

    pub(crate) fn dispute(self, name: &str) -> Result<Event, BadInput> {
        let (state, catalog) = (self.state, &self.state.catalog);
        let mut fact = catalog.fact_ref(name)?;
        let is_evidence = state.agent().is_researched(&fact.name) && state.agent().is_keyed(&fact.name);
        if is_evidence && let Some(hop) = Findings::of(state).hops().find(|hop| fact.key.as_deref() == Some(&hop.label))
        {
            fact.key = Some(hop.question.clone());
        }
        if state.facts.within(&fact).next().is_none() {
            return Err(BadInput::NothingToDispute(fact));
        }
        // A remembered total would start afresh from a computation, which is no reading of it.
        let can_be_had_again = match state.agent().memory.remember.contains_key(&fact.name) {
            true => catalog.can_read_again(&fact.name),
            false => state.agent().input(&fact.name).is_some() || catalog.providers(&fact.name).any(Action::is_read),
        };
        if state.agent().is_researched(&fact.name) && !is_evidence {
            return Err(BadInput::AnswerIsDerived);
        }
        if !can_be_had_again && !is_evidence {
            return Err(BadInput::NotReadable(fact));
        }
        Ok(Event::Disputed { fact, quote: self.quote.map(Into::into) })
    }

    /// `fact OP value` if it starts with a fact's name, else words for a judge.
    pub(crate) fn written_constraint(self, written: &str, has_judge: bool) -> Result<Event, BadInput> {
        let requirement = match self.split_comparison(written) {
            Some((path, sign, value)) => self.comparison(path, sign, value)?,
            None if has_judge && !written.trim().is_empty() => Requirement::Judged(written.trim().into()),
            None => return Err(BadInput::ConstraintNeedsModel),
        };
        Ok(self.constraint(written, requirement))
    }

    /// At the first sign. One that is a word counts only after the name of a fact, since sentences have it too.
    fn split_comparison(self, written: &str) -> Option<(&str, &'static str, &str)> {
        let mut splits = Vec::new();
        for (sign, _) in Comparison::SIGNS {
            let is_word = sign.starts_with(char::is_alphabetic);
            let separator = if is_word { format!(" {sign} ") } else { sign.into() };
            let Some((path, value)) = written.split_once(&separator) else { continue };
            let path = path.trim();
            if !path.contains(' ') && (!is_word || self.path_of(path).is_ok()) {
                splits.push((path, sign, value.trim()));
            }
        }
        splits.into_iter().min_by_key(|(path, ..)| path.len())
    }

    pub(crate) fn constraint(self, quote: &str, requirement: Requirement) -> Event {
        let name = format!("user_{}", self.state.person.constraints_added + 1).into();
        Event::ConstraintAdded { constraint: UserConstraint { name, quote: quote.trim().into(), requirement } }
    }

    pub(crate) fn own_constraint(&self, name: &str) -> Result<&UserConstraint, BadInput> {
        let own = &self.state.person.constraints;
        own.iter().find(|constraint| &*constraint.name == name).ok_or_else(|| {
            let fix = text::suggest(name, own.iter().map(|constraint| &*constraint.name));
            BadInput::UnknownConstraint { name: name.into(), fix: fix.unwrap_or_else(|| "they have added none".into()) }
        })
    }

    /// Checks the value against the fact's type, so that a misspelt one cannot make a constraint that never bites.
    pub(crate) fn comparison(self, name: &str, sign: &str, value: &str) -> Result<Requirement, BadInput> {
        let (path, ty) = self.path_of(name)?;
        // Whether the run then goes on would tell its value, a bit at a time.
        if !self.is_admin && self.state.catalog.is_hidden(&path[0]) {
            return Err(BadInput::AdminOnly("constraining a hidden fact"));
        }
        let known = Comparison::SIGNS.into_iter().find(|(known, _)| *known == sign);
        let (_, op) = known.ok_or_else(|| BadInput::UnknownComparison(sign.into()))?;
        let read = |ty: &Type, text: &str| {
            let unquoted = text.trim().trim_matches(['"', '\'']);
            ty.read(unquoted).map_err(|mismatch| BadInput::BadValue { name: name.into(), mismatch })
        };
        // A bound may lie outside the fact's own range.
        let ordered = match ty.present() {
            Type::Int(_) | Type::Number(_) => Some(Type::NUMBER),
            Type::Duration(_) => Some(Type::DURATION),
            Type::Time | Type::Json => Some(ty.clone()),
            _ => None,
        };
        let value = match op {
            Comparison::Equal | Comparison::NotEqual => read(ordered.as_ref().unwrap_or(&ty), value)?,
            Comparison::In | Comparison::NotIn => {
                let items = value.trim_matches(['[', ']']).split([',', '，']);
                Value::List(items.map(|item| read(&ty, item)).collect::<Result<_, _>>()?)
            }
            Comparison::Contains | Comparison::Lacks => match ty.present() {
                Type::List(item) => read(item, value)?,
                Type::String(_) | Type::Enum(_) | Type::Map(_) => read(&Type::STRING, value)?,
                _ => return Err(BadInput::NotAContainer { name: name.into(), ty: ty.to_string() }),
            },
            Comparison::Less | Comparison::AtMost | Comparison::Greater | Comparison::AtLeast => match &ordered {
                Some(ordered) => read(ordered, value)?,
                None => return Err(BadInput::Unordered { name: name.into(), ty: ty.to_string() }),
            },
        };
        Ok(Requirement::Compare { path, op, value })
    }

    /// A fact, then fields or a key within it, and the type of what they lead to.
    fn path_of(self, written: &str) -> Result<(Vec<Name>, Type), BadInput> {
        let parts = written.split(['.', '[', ']']).map(|part| part.trim_matches('"'));
        let path: Vec<Name> = parts.filter(|part| !part.is_empty()).map(Name::from).collect();
        let fact = self.state.catalog.fact_ref(path.first().map_or("", |name| name))?;
        let mut ty = self.state.agent().type_of(&fact.name).cloned().unwrap_or(Type::Json);
        if self.state.catalog.is_whole_map(&fact) {
            ty = Type::Map(ty.into());
        }
        for field in &path[1..] {
            let unknown = |fix: String| BadInput::UnknownField { fact: fact.name.clone(), field: field.clone(), fix };
            ty = match ty.present() {
                Type::Record(fields) => match fields.iter().find(|each| each.name == *field) {
                    Some(found) => found.ty.clone(),
                    None => {
                        return Err(unknown(
                            text::suggest(field, fields.iter().map(|each| &*each.name)).unwrap_or_default(),
                        ));
                    }
                },
                Type::Map(item) => (**item).clone(),
                Type::Json => Type::Json,
                other => return Err(unknown(format!("{other} has none"))),
            };
        }
        Ok((path, ty))
    }
}
