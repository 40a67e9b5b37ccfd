//! The type of the input at each stage, for the checker and for the exported schemas.

use belay_ir::{Agent, Name, Purpose, Signal, Type};

use crate::Stage;

pub(crate) const COMMON: [&str; 9] =
    ["agent", "run", "now", "now_ns", "principal", "inputs", "facts", "trust", "history"];

impl Stage {
    /// The parts that it adds to those that every stage gets.
    pub(crate) fn adds(self) -> &'static [&'static str] {
        match self {
            Self::Start => &[],
            Self::Offer => &["action", "totals"],
            Self::Model => &["model", "totals"],
            Self::Call => &["action", "args", "ledgers", "origins", "totals"],
            Self::Result => &["action", "args", "result"],
            Self::Replan => &["replan"],
            Self::Finish => &["output"],
        }
    }
}

pub(crate) fn choice<'a>(names: impl IntoIterator<Item = &'a str>) -> Type {
    let names: std::collections::BTreeSet<Name> = names.into_iter().map(Name::from).collect();
    Type::Enum(names.into_iter().collect())
}

pub(crate) fn trust() -> Type {
    choice(["verified", "available", "suspicious", "invalid", "dirty"])
}

fn fields<'a>(names: impl Iterator<Item = &'a Name>, ty: &Type) -> Type {
    let names: std::collections::BTreeSet<&Name> = names.collect();
    Type::record(names.into_iter().map(|name| (&**name, ty.clone())))
}

/// The parts whose types do not depend on which action is in question.
pub(crate) fn plain_part(name: &str, agents: &[&Agent]) -> Option<Type> {
    let counts = ["rounds", "model_calls", "action_calls", "tokens", "replans"].map(|name| (name, Type::INT));
    let usage = || Type::record(counts.into_iter().chain([("cost", Type::NUMBER)]));
    Some(match name {
        "agent" => Type::record([("name", choice(agents.iter().map(|agent| &*agent.name)))]),
        "run" => Type::record([("id", Type::STRING), ("round", Type::INT), ("usage", usage())]),
        "now" => Type::Time,
        "now_ns" => Type::INT,
        "principal" => Type::record([
            ("id", Type::STRING),
            ("roles", Type::list(Type::STRING)),
            ("attrs", Type::Map(Type::Json.into())),
            ("grants", Type::Json),
        ]),
        "totals" => Type::Map(Type::NUMBER.into()),
        "ledgers" => fields(agents.iter().flat_map(|agent| agent.ledgers.keys()), &Type::NUMBER),
        "origins" => {
            let params = agents.iter().flat_map(|agent| &agent.actions).flat_map(|action| &action.params);
            let origins = Type::list(choice(["user", "code", "trusted", "untrusted", "model"]));
            fields(params.map(|param| &param.field.name), &origins)
        }
        // The configuration may add profiles to fall back on or to escalate to.
        "model" => Type::record([("profile", Type::STRING), ("purpose", choice(Purpose::ALL.map(|(name, _)| name)))]),
        "replan" => Type::record([
            ("event", choice(Signal::ALL.map(|(name, _)| name))),
            ("scope", choice(["step", "local", "global"])),
        ]),
        _ => return None,
    })
}
