//! What runs when an action is called.

use belay_dsl::ast;
use belay_ir::{Method, Type, Via};

use crate::diagnostic::Code;
use crate::expr::Checker;

const METHODS: [(&str, Method); 5] = [
    ("GET", Method::Get),
    ("POST", Method::Post),
    ("PUT", Method::Put),
    ("PATCH", Method::Patch),
    ("DELETE", Method::Delete),
];

pub(super) fn lower(checker: &mut Checker, via: &ast::Via, result: &Type) -> Via {
    let at = checker.at;
    match via {
        ast::Via::Http { server, method, path } => {
            if !matches!(path.parts.first(), Some(ast::Part::Literal(start)) if start.starts_with('/')) {
                at.error(
                    Code::Syntax,
                    path.span,
                    "an HTTP path must start with `/`",
                    format!("the address belongs in belay.toml, under [servers.{}]", server.text),
                );
            }
            let method = at.one_of("HTTP method", method, &METHODS).unwrap_or(Method::Get);
            Via::Http { server: server.text.as_str().into(), method, path: checker.parts(path) }
        }
        ast::Via::Mcp { server, tool } => Via::Mcp { server: server.text.as_str().into(), tool: at.plain(tool) },
        ast::Via::Command(words) => {
            // The author chooses the program. Only its arguments may come from the run.
            words.first().map(|program| at.plain(program));
            Via::Command(words.iter().map(|word| checker.parts(word)).collect())
        }
        ast::Via::File(path) => Via::File(checker.parts(path)),
        ast::Via::Eval(expr) => Via::Eval(checker.expect(expr, result)),
        ast::Via::User(question) => Via::User(checker.text(question)),
        ast::Via::Model => Via::Model,
        ast::Via::Agent(name) => Via::Agent(name.text.as_str().into()),
        ast::Via::Host => Via::Host,
    }
}
