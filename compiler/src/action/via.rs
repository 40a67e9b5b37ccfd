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

/// Belay sets these itself, and its guarantees rest on them.
const OWN_HEADERS: [&str; 6] =
    ["idempotency-key", "host", "content-length", "content-type", "transfer-encoding", "accept-encoding"];

pub(super) fn add_header(checker: &mut Checker, via: &mut Via, written: &ast::Text, value: &ast::Expr) {
    let at = checker.at;
    let name = at.plain(written);
    let value = checker.expect(value, &Type::Json);
    let Via::Http { headers, .. } = via else {
        return at.error(Code::Syntax, written.span, "only a `via http` action has headers", "remove this line");
    };
    let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    if name.is_empty() || !name.chars().all(is_token) {
        at.error(Code::Syntax, written.span, "this is not the name of a header", "write one like \"X-Tenant\"");
    } else if OWN_HEADERS.contains(&name.to_lowercase().as_str()) {
        at.error(Code::Syntax, written.span, format!("Belay sets `{name}` itself"), "remove this line");
    } else if headers.iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(&name)) {
        at.error(Code::DuplicateName, written.span, format!("the header `{name}` is set twice"), "keep one");
    }
    headers.push((name, value));
}

pub(super) fn lower(checker: &mut Checker, via: &ast::Via, result: &Type) -> Via {
    let at = checker.at;
    match via {
        ast::Via::Http { server, method, path, form } => {
            if !matches!(path.parts.first(), Some(ast::Part::Literal(start)) if start.starts_with('/')) {
                at.error(
                    Code::Syntax,
                    path.span,
                    "an HTTP path must start with `/`",
                    format!("the address belongs in belay.toml, under [servers.{}]", server.text),
                );
            }
            let method = at.one_of("HTTP method", method, &METHODS).unwrap_or(Method::Get);
            if let Some(span) = form.filter(|_| matches!(method, Method::Get | Method::Delete)) {
                at.error(Code::Syntax, span, "this method has no body", "remove `form`: the arguments go in the query");
            }
            let (server, path) = (server.text.as_str().into(), checker.parts(path));
            Via::Http { server, method, path, headers: Vec::new(), form: form.is_some() }
        }
        ast::Via::Mcp { server, tool } => Via::Mcp { server: server.text.as_str().into(), tool: at.plain(tool) },
        ast::Via::Command(words) => {
            // The author chooses the program. Only its arguments may come from the run.
            words.first().map(|program| at.plain(program));
            Via::Command(words.iter().map(|word| checker.parts(word)).collect())
        }
        ast::Via::Address(transport, address) if transport == "python" => {
            // The author chooses the function.
            let written = at.plain(address);
            let is_dotted =
                |path: &str| path.split('.').all(|name| !name.is_empty() && !name.contains([':', '/', ' ']));
            let is_function = written
                .split_once(':')
                .is_some_and(|(module, function)| is_dotted(module) && is_dotted(function) && !module.ends_with(".py"));
            if !is_function && address.parts.len() <= 1 {
                let help = "for `refund` in tools.py, write \"tools:refund\"";
                at.error(Code::Syntax, address.span, "this does not name a Python function", help);
            }
            Via::Python(vec![belay_ir::Expr::Const(written.as_str().into())])
        }
        ast::Via::Address(transport, address) => Via::at(transport, checker.parts(address)).unwrap_or_else(|| {
            at.error(Code::UnknownName, address.span, format!("there is no transport `{transport}`"), "use another");
            Via::Host
        }),
        ast::Via::Eval(expr) => Via::Eval(checker.expect(expr, result)),
        ast::Via::User(question) => Via::User(checker.text(question)),
        ast::Via::Model => Via::Model,
        ast::Via::Agent(name) => Via::Agent(name.text.as_str().into()),
        ast::Via::Host => Via::Host,
    }
}
