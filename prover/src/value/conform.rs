//! Fitting a symbolic value to a type, as [`Type::conform`] fits a real one.

use belay_ir::{Field, Type};

use super::place::is_in;
use super::{Atom, Collection, Dialect, Entry, Kind, Lack, Place, Sym};
use crate::smt::{self, Term};

impl Sym {
    /// What does not fit is an error, and what is lacking stays so.
    pub(crate) fn conformed(&self, ty: &Type) -> Self {
        if *ty.present() == Type::Json {
            return self.clone();
        }
        if let Some(value) = self.constant() {
            return ty.conform(&value).map_or(Lack::Error.into(), |fitted| Self::from(&fitted));
        }
        self.map(|atom| fit(atom, ty))
    }

    /// An optional field or argument that is null is left out.
    pub(crate) fn without_null(&self) -> Self {
        let is_null = self.is_null();
        let others = Self::of(self.0.iter().filter(|(_, atom)| !matches!(atom, Atom::Null)).cloned());
        Self::pick(is_null, Lack::Absent.into(), others)
    }
}

fn fit(atom: Atom, ty: &Type) -> Sym {
    let kept = |fits: Term| Sym::pick(fits, atom.clone().into(), Lack::Error.into());
    match (ty, &atom) {
        (_, Atom::Lacking(_))
        | (Type::Optional(_), Atom::Null)
        | (Type::Bool, Atom::Bool(_))
        | (Type::Time, Atom::Time(_))
        | (Type::String(None), Atom::Text(_)) => atom.into(),
        (Type::Optional(inner), _) => fit(atom, inner),
        (Type::String(Some(pattern)), Atom::Text(text)) => kept(smt::matches(*text, pattern.portable())),
        (Type::Enum(names), Atom::Text(text)) => {
            kept(Term::any(names.iter().map(|name| text.equals(Term::text(name)))))
        }
        (Type::Int(range), Atom::Number(number)) => kept(number.is_whole() & is_in(*number, range)),
        (Type::Number(range), Atom::Number(number)) | (Type::Duration(range), Atom::Duration(number)) => {
            kept(is_in(*number, range))
        }
        (Type::Duration(_) | Type::Time, Atom::Text(_)) => {
            Place::of(&format!("as {ty}"), &[atom.into()]).blaming(format!("reading a string as {ty}")).or_error(ty)
        }
        (Type::List(item), Atom::Many(list)) if list.kind == Kind::List => fit_items(list, item),
        (Type::Map(item), Atom::Many(map)) if map.kind == Kind::Map => fit_items(map, item),
        (Type::Record(fields), Atom::Many(map)) if map.kind == Kind::Map => fit_record(map, fields),
        _ => Lack::Error.into(),
    }
}

fn fit_items(collection: &Collection, ty: &Type) -> Sym {
    let mut misfits = Vec::new();
    let fitted = collection.with_entries(|entry| {
        let item = entry.item.conformed(ty);
        misfits.push(entry.some(!item.is_there()));
        Entry { item: item.there(), ..entry.clone() }
    });
    Sym::pick(Term::any(misfits), Lack::Error.into(), fitted.into())
}

fn fit_record(map: &Collection, fields: &[Field]) -> Sym {
    let (mut misfits, mut fitted) = (Vec::new(), Vec::new());
    for field in fields {
        let found = map.get(&Sym::text(&field.name), Dialect::Agent);
        let value = if field.ty.is_optional() { found.without_null() } else { found }.conformed(&field.ty);
        misfits.push(value.lacks(|lack| lack != Lack::Absent || !field.ty.is_optional()));
        fitted.push((&*field.name, if field.ty.is_optional() { value } else { value.there() }));
    }
    Sym::pick(Term::any(misfits), Lack::Error.into(), Collection::record(fitted).into())
}
