//! What is known of a value without running the policy.

use std::collections::BTreeMap;
use std::rc::Rc;

use belay_ir::Type;
use regorus::Value;

use super::flow::Need;
use super::{Declared, Place};

/// More alternatives than this are not followed.
pub(super) const MAX_ALTERNATIVES: usize = 10_000;
/// Nor more than this many that are not constants, since each is compared with each.
const MAX_OPEN_ALTERNATIVES: usize = 32;

#[derive(Clone)]
pub(super) enum Shape {
    Unknown,
    /// With its place if it is written in Rego, and none if it is from a data file.
    Const(Value, Option<Place>),
    /// Worked out by an operator or a built-in function.
    Computed(Kind),
    /// From the input.
    Typed(Rc<Typed>),
    /// An object of the input whose members depend on the agent, the stage or the action.
    Part(Part),
    Collection(Rc<Collection>),
    /// An object whose keys are written out.
    Record(Rc<BTreeMap<String, (Place, Shape)>>),
    /// A path under `data` with rules below it.
    Package(Rc<[String]>),
    Either(Rc<[Shape]>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Set,
    Object,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Input,
    Action,
    Args,
    Inputs,
    Facts,
    Trust,
    History,
    PastCall,
    PastArgs,
}

#[derive(Clone)]
pub(super) struct Typed {
    pub(super) ty: Type,
    /// How a message names it.
    pub(super) path: String,
    pub(super) role: Role,
    pub(super) declared: Option<Declared>,
}

/// What a value of the input means for the rule that tests it.
#[derive(Clone, PartialEq)]
pub(super) enum Role {
    Plain,
    ActionName,
    Effect,
    Tag,
    PastAction,
    /// The agent's name or a model profile, of which a shared policy may know more than this agent does.
    Deployment,
    Argument,
    /// The entries of a keyed fact, with the type of their keys.
    Entries(belay_ir::Name, Type),
}

pub(super) struct Collection {
    pub(super) kind: Kind,
    pub(super) item: Shape,
    /// Every alternative of `item` is in it.
    pub(super) complete: bool,
    /// Rules add to it, so it is empty rather than undefined when none of them holds.
    pub(super) is_always_there: bool,
    /// For a set that rules add to, what leaves an item out when it is absent.
    pub(super) needs: Vec<Need>,
}

impl Kind {
    pub(super) fn described(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Set => "a set",
            Self::Object => "an object",
        }
    }
}

impl Shape {
    pub(super) fn typed(ty: Type, path: impl Into<String>, role: Role, declared: Option<Declared>) -> Self {
        Self::Typed(Rc::new(Typed { ty, path: path.into(), role, declared }))
    }

    pub(super) fn collection(kind: Kind, item: Shape) -> Self {
        Self::Collection(Rc::new(Collection { kind, item, complete: false, is_always_there: false, needs: Vec::new() }))
    }

    pub(super) fn either(shapes: impl IntoIterator<Item = Shape>) -> Self {
        let mut all: Vec<Shape> = Vec::new();
        for shape in shapes {
            all.extend_from_slice(shape.alternatives());
            if matches!(shape, Self::Unknown) || all.len() > MAX_ALTERNATIVES {
                return Self::Unknown;
            }
        }
        match all.as_slice() {
            [] => Self::Unknown,
            [only] => only.clone(),
            _ if all.iter().filter(|shape| !shape.is_const()).count() > MAX_OPEN_ALTERNATIVES => Self::Unknown,
            _ => Self::Either(all.into()),
        }
    }

    pub(super) fn alternatives(&self) -> &[Shape] {
        if let Self::Either(all) = self { all } else { std::slice::from_ref(self) }
    }

    pub(super) fn is_const(&self) -> bool {
        matches!(self, Self::Const(..))
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        if let Self::Const(Value::String(text), _) = self { Some(text) } else { None }
    }

    pub(super) fn as_typed(&self) -> Option<&Typed> {
        if let Self::Typed(typed) = self { Some(typed) } else { None }
    }

    /// `None` if it could be several.
    pub(super) fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Unknown | Self::Const(Value::Undefined, _) => return None,
            Self::Const(Value::Null, _) => Kind::Null,
            Self::Const(Value::Bool(_), _) => Kind::Bool,
            Self::Const(Value::Number(_), _) => Kind::Number,
            Self::Const(Value::String(_), _) => Kind::String,
            Self::Const(Value::Array(_), _) | Self::Part(Part::History) => Kind::Array,
            Self::Const(Value::Set(_), _) => Kind::Set,
            Self::Const(Value::Object(_), _) | Self::Part(_) | Self::Record(_) | Self::Package(_) => Kind::Object,
            Self::Computed(kind) => *kind,
            Self::Collection(collection) => collection.kind,
            Self::Either(all) => {
                all.first()?.kind().filter(|kind| all.iter().all(|each| each.kind() == Some(*kind)))?
            }
            Self::Typed(typed) => match typed.ty.present() {
                Type::Json | Type::Optional(_) => return None,
                Type::Bool => Kind::Bool,
                Type::Int(_) | Type::Number(_) => Kind::Number,
                Type::String(_) | Type::Enum(_) | Type::Time | Type::Duration(_) => Kind::String,
                Type::List(_) => Kind::Array,
                Type::Map(_) | Type::Record(_) => Kind::Object,
            },
        })
    }

    pub(super) fn may_be(&self, kinds: &[Kind]) -> bool {
        self.alternatives().iter().any(|each| each.kind().is_none_or(|kind| kinds.contains(&kind)))
    }

    /// For a message, as in "`input.args.amount`, which is a number".
    pub(super) fn described(&self) -> String {
        let kind = self.alternatives().first().and_then(Shape::kind).map_or("a value", Kind::described);
        match self.alternatives().first() {
            Some(Self::Typed(typed)) if matches!(typed.ty.present(), Type::Duration(_)) => {
                format!("`{}` (a duration, which is a string such as \"250ms\")", typed.path)
            }
            Some(Self::Typed(typed)) => format!("`{}` ({kind})", typed.path),
            Some(Self::Const(value, place)) => {
                let shown = belay_ir::text::clip(&serde_json::to_string(value).unwrap_or_default(), 40);
                format!("{shown} ({kind}{})", if place.is_some() { "" } else { " in the data" })
            }
            _ => kind.into(),
        }
    }

    pub(super) fn declared(&self) -> Option<Declared> {
        self.alternatives().iter().find_map(|each| each.as_typed()?.declared.clone())
    }
}
