//! What a model is shown: which of the candidates, and how much of the past.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Duration;
use crate::{Name, is_default};

/// The stages after the rules. One that is absent lets everything through.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Funnel {
    #[serde(skip_serializing_if = "is_default")]
    pub min_success: Option<MinSuccess>,
    #[serde(skip_serializing_if = "is_default")]
    pub recall: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "is_default")]
    pub shortlist: Option<NonZeroU32>,
}

/// At least `successes` of an action's last `calls`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MinSuccess {
    pub successes: u32,
    pub calls: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    /// The rounds that are shown whole.
    #[serde(skip_serializing_if = "is_default")]
    pub window: Option<NonZeroU32>,
    /// The facts that a principal's later runs start with, each for this long.
    #[serde(skip_serializing_if = "is_default")]
    pub remember: BTreeMap<Name, Duration>,
}
