//! How two types relate. Refinements and `?` are left to the run, which checks every value.

use std::sync::Arc;

use belay_ir::{Field, Name, Type};

pub(crate) fn is_text(ty: &Type) -> bool {
    matches!(ty.present(), Type::String(_) | Type::Enum(_) | Type::Json)
}

pub(crate) fn is_numeric(ty: &Type) -> bool {
    matches!(ty.present(), Type::Int(_) | Type::Number(_) | Type::Json)
}

/// The type of a list's items. `json` may be a list of anything.
pub(crate) fn item_of(ty: &Type) -> Option<Type> {
    match ty.present() {
        Type::List(item) => Some((**item).clone()),
        Type::Json => Some(Type::Json),
        _ => None,
    }
}

/// The part of one type that cannot be stored as another.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Misfit {
    #[error("expected {to}, found {from}")]
    Kind { from: Type, to: Type },
    #[error("the field `{0}` is missing")]
    MissingField(Name),
    #[error("in its items, {0}")]
    InItems(Box<Misfit>),
    #[error("in the field `{0}`, {1}")]
    InField(Name, Box<Misfit>),
}

/// Whether a value of type `from` can be stored as `to`.
pub(crate) fn assign(from: &Type, to: &Type) -> Result<(), Box<Misfit>> {
    match (from.present(), to.present()) {
        (Type::Json, _) | (_, Type::Json) | (Type::Bool, Type::Bool) | (Type::Time, Type::Time) => Ok(()),
        (Type::Int(_), Type::Int(_) | Type::Number(_))
        | (Type::Number(_), Type::Number(_))
        | (Type::Duration(_), Type::Duration(_)) => Ok(()),
        (Type::Enum(some), Type::Enum(others)) if !some.iter().any(|name| others.contains(name)) => {
            Err(Misfit::Kind { from: from.clone(), to: to.clone() }.into())
        }
        (Type::String(_) | Type::Enum(_), Type::String(_) | Type::Enum(_)) => Ok(()),
        (Type::List(from), Type::List(to)) | (Type::Map(from), Type::Map(to)) => {
            assign(from, to).map_err(|inner| Misfit::InItems(inner).into())
        }
        (Type::Record(fields), Type::Map(to)) => fields.iter().try_for_each(|field| assign_field(field, to)),
        (Type::Record(given), Type::Record(wanted)) => {
            wanted.iter().try_for_each(|field| match given.iter().find(|g| g.name == field.name) {
                Some(given) => assign_field(given, &field.ty),
                None if field.ty.is_optional() => Ok(()),
                None => Err(Misfit::MissingField(field.name.clone()).into()),
            })
        }
        _ => Err(Misfit::Kind { from: from.clone(), to: to.clone() }.into()),
    }
}

fn assign_field(field: &Field, to: &Type) -> Result<(), Box<Misfit>> {
    assign(&field.ty, to).map_err(|inner| Misfit::InField(field.name.clone(), inner).into())
}

/// One type that holds the values of both, if they are of one kind.
pub(crate) fn unify(a: &Type, b: &Type) -> Option<Type> {
    let null = Type::Json.optional();
    let both = match (a.present(), b.present()) {
        (_, other) if *a == null => other.clone(),
        (other, _) if *b == null => other.clone(),
        (a, b) if a == b => a.clone(),
        (Type::Json, _) | (_, Type::Json) => Type::Json,
        (Type::Int(_), Type::Int(_)) => Type::INT,
        (Type::Int(_) | Type::Number(_), Type::Int(_) | Type::Number(_)) => Type::NUMBER,
        (Type::Duration(_), Type::Duration(_)) => Type::DURATION,
        (Type::String(_) | Type::Enum(_), Type::String(_) | Type::Enum(_)) => Type::STRING,
        (Type::List(a), Type::List(b)) => Type::list(unify(a, b)?),
        (Type::Map(a), Type::Map(b)) => Type::Map(Arc::new(unify(a, b)?)),
        (Type::Map(item), Type::Record(fields)) | (Type::Record(fields), Type::Map(item)) => {
            Type::Map(Arc::new(fields.iter().try_fold((**item).clone(), |all, field| unify(&all, &field.ty))?))
        }
        (Type::Record(a), Type::Record(b)) => unify_records(a, b)?,
        _ => return None,
    };
    Some(if a.is_optional() || b.is_optional() { both.optional() } else { both })
}

/// A field that only one side has becomes optional.
fn unify_records(a: &[Field], b: &[Field]) -> Option<Type> {
    let find = |fields: &'_ [Field], name: &str| {
        fields.iter().find(|field| &*field.name == name).map(|field| field.ty.clone())
    };
    let mut fields = Vec::new();
    for field in a.iter().chain(b.iter().filter(|field| find(a, &field.name).is_none())) {
        let ty = match (find(a, &field.name), find(b, &field.name)) {
            (Some(first), Some(second)) => unify(&first, &second)?,
            _ => field.ty.clone().optional(),
        };
        fields.push((&*field.name, ty));
    }
    Some(Type::record(fields))
}
