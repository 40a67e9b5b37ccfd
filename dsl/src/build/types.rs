//! Types and typed names.

use super::{Builder, Pair, child, children, name_in, span};
use crate::ast::{Expr, ExprKind, Field, Range, Type, TypeDef, TypeKind};
use crate::grammar::Rule;

impl Builder {
    pub(super) fn type_def(&mut self, pair: &Pair) -> Option<TypeDef> {
        Some(TypeDef { name: name_in(pair)?, ty: self.type_in(pair)? })
    }

    /// Any rule of the form `name: type "description"`.
    pub(super) fn field(&mut self, pair: &Pair) -> Option<Field> {
        Some(Field { name: name_in(pair)?, ty: self.type_in(pair)?, description: self.description(pair) })
    }

    pub(super) fn type_in(&mut self, pair: &Pair) -> Option<Type> {
        self.ty(&child(pair, Rule::ty)?)
    }

    pub(super) fn ty(&mut self, pair: &Pair) -> Option<Type> {
        let base = pair.clone().into_inner().next()?;
        let kind = match base.as_rule() {
            Rule::choices => TypeKind::Choices(self.texts_in(&base)?),
            Rule::list_type => TypeKind::List(Box::new(self.type_in(&base)?)),
            Rule::map_type => TypeKind::Map(Box::new(self.type_in(&base)?)),
            Rule::group_type => self.type_in(&base)?.kind,
            Rule::record_type => {
                TypeKind::Record(children(&base, Rule::field).map(|f| self.field(&f)).collect::<Option<_>>()?)
            }
            _ => match (child(&base, Rule::regex), child(&base, Rule::range)) {
                (Some(regex), _) => TypeKind::Matching(name_in(&base)?, super::expr::regex(&regex)),
                (_, Some(range)) => TypeKind::Ranged(name_in(&base)?, self.range(&range)?),
                _ => TypeKind::Named(name_in(&base)?),
            },
        };
        let ty = Type { kind, span: span(&base) };
        Some(if child(pair, Rule::optional).is_some() {
            Type { kind: TypeKind::Optional(Box::new(ty)), span: span(pair) }
        } else {
            ty
        })
    }

    pub(super) fn range(&mut self, pair: &Pair) -> Option<Range> {
        let mut bound = |rule| {
            let bound = child(pair, rule)?;
            let amount = Box::new(self.primary(bound.clone().into_inner().last()?)?);
            let negative = child(&bound, Rule::negate).is_some();
            Some(if negative { Box::new(Expr { kind: ExprKind::Negate(amount), span: span(&bound) }) } else { amount })
        };
        let (low, high) = (bound(Rule::low), bound(Rule::high));
        Some(Range { low, high, inclusive: child(pair, Rule::dots)?.as_str() == "..=", span: span(pair) })
    }
}
