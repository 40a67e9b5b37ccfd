//! Resolves the function of a call, and what a `with` replaces.

use belay_ir::text;
use regorus::Value;
use regorus::unstable as ast;

use super::form::{Callee, Replacement, Root};
use super::resolve::Resolver;
use super::resolved::Expr;
use crate::tree::{extent, fixed_path};
use crate::{Fault, builtins};

impl Resolver<'_> {
    pub(super) fn replacement(&mut self, with: &ast::WithModifier) -> Option<(Replacement, Expr)> {
        if let Some(target) = self.callee(&with.refr) {
            let is_variable = fixed_path(&with.r#as).0.first().is_some_and(|name| self.local(name).is_some());
            let function = self.callee(&with.r#as).filter(|_| !is_variable);
            if builtins::why_absent(self.module.written(&with.r#as)).is_some() {
                self.unknown_function(&with.r#as);
            }
            let value = if function.is_some() { Expr::Const(Value::Null) } else { self.expr(&with.r#as) };
            return Some((Replacement::Function(target, function), value));
        }
        if builtins::why_absent(self.module.written(&with.refr)).is_some() {
            self.unknown_function(&with.refr);
            return None;
        }
        let Some((root, path)) = self.document(&with.refr) else {
            let message = format!("`with` cannot replace `{}`", self.module.written(&with.refr));
            self.refuse(
                Fault::UnknownField,
                extent(&with.refr),
                message,
                "name a part of `input` or `data`, or a function",
            );
            return None;
        };
        let target = if root == Root::Input { Replacement::Input(path) } else { Replacement::Data(path) };
        Some((target, self.expr(&with.r#as)))
    }

    /// The document at a fixed path.
    fn document(&self, expr: &ast::Expr) -> Option<(Root, Vec<Value>)> {
        let (path, true) = fixed_path(expr) else { return None };
        let start = extent(expr).start;
        let (root, mut steps) = self.global(self.module.text.get(start..start + path.first()?.len())?)?;
        steps.extend_from_slice(&path[1..]);
        Some((root, steps.into_iter().map(Value::from).collect()))
    }

    pub(super) fn callee(&self, expr: &ast::Expr) -> Option<Callee> {
        if let Some((Root::Data, path)) = self.document(expr)
            && let Some(node) = self.documents.find(&path)
            && self.documents.nodes[node].arity > 0
        {
            return Some(Callee::Function(node));
        }
        let (path, true) = fixed_path(expr) else { return None };
        builtins::find(&path.join(".")).map(Callee::Builtin)
    }

    pub(super) fn arity(&self, callee: Callee) -> usize {
        match callee {
            Callee::Builtin(builtin) => builtin.arity,
            Callee::Function(node) => self.documents.nodes[node].arity,
        }
    }

    pub(super) fn call(&mut self, function: &ast::Expr, arguments: &[ast::Ref<ast::Expr>]) -> Expr {
        let name = self.module.written(function);
        let Some(callee) = self.callee(function) else {
            return match self.document(function).and_then(|(_, path)| self.documents.find(&path)) {
                // A function with no parameters is a rule.
                Some(_) if arguments.is_empty() => self.reference(function),
                _ if name == "print" => Expr::Const(true.into()),
                _ => {
                    self.all(arguments.iter().map(|argument| &**argument).collect());
                    self.unknown_function(function)
                }
            };
        };
        let resolved = self.all(arguments.iter().map(|argument| &**argument).collect());
        let (takes, given) = (self.arity(callee), arguments.len());
        if takes != given {
            let message = format!("`{name}` takes {takes} argument{}, not {given}", if takes == 1 { "" } else { "s" });
            let help = "give it the arguments that it is defined with";
            return self.refuse(Fault::UnknownFunction, extent(function), message, help);
        }
        Expr::Call(callee, resolved)
    }

    fn unknown_function(&mut self, function: &ast::Expr) -> Expr {
        let path = fixed_path(function).0;
        let name = path.join(".");
        if let Some((reason, help)) = builtins::why_absent(&name) {
            let message = format!("`{name}` is not available: {reason}");
            return self.refuse(Fault::UnknownFunction, extent(function), message, help);
        }
        let functions = self.documents.nodes.iter().filter(|node| node.arity > 0);
        let mut known: Vec<&str> = builtins::names().collect();
        known.extend(functions.filter_map(|node| crate::value::text(node.path.last()?)));
        let last = path.last().map_or("", String::as_str);
        let near = text::nearest(&name, known.iter().copied()).or_else(|| text::nearest(last, known.iter().copied()));
        let help = near.map_or("define it, or use another".into(), |near| format!("did you mean `{near}`?"));
        self.refuse(Fault::UnknownFunction, extent(function), format!("there is no function `{name}`"), help)
    }
}
