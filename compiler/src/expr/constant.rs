//! Values that are fixed at compile time: defaults and examples.

use std::collections::BTreeMap;

use belay_dsl::ast;
use belay_ir::{Evaluator, Expr, Function, NoRun, Type, Unknown, Value};

use super::Checker;

impl Checker<'_> {
    pub(crate) fn constant(&mut self, written: &ast::Expr, ty: &Type) -> Option<Value> {
        let errors = self.at.report.count();
        let expr = self.expect(written, ty);
        if self.at.report.count() > errors {
            return None;
        }
        let varies = |part: &Expr| {
            use Expr as E;
            matches!(
                part,
                E::Fact(_)
                    | E::Entry(..)
                    | E::Let(_)
                    | E::Arg(_)
                    | E::Var(_)
                    | E::Verified(..)
                    | E::Called(_)
                    | E::Call(Function::Now, _)
            )
        };
        let problem = match Evaluator::new(&BTreeMap::new(), &NoRun).value(&expr).map(|value| ty.conform(&value)) {
            _ if expr.contains(varies) => "this must be a fixed value, but it reads the state of a run".into(),
            Ok(Ok(value)) => return Some(value),
            Ok(Err(mismatch)) => mismatch.to_string(),
            Err(Unknown::Error(reason)) => reason,
            Err(_) => "this has no value".into(),
        };
        self.at.mismatch(written.span, problem, format!("write out a value of type {ty}"));
        None
    }
}
