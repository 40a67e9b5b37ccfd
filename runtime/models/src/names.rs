//! Stand-ins for the names and ids that a provider would refuse, such as Chinese ones.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_engine::model::{Message, ModelRequest, ToolCall, Wants};
use serde_json::Value as Json;

use crate::json;

/// What a provider is strict about, beyond the names of tools.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub(crate) plain_parameters: bool,
    /// A call's id is nine letters or digits.
    pub(crate) short_ids: bool,
}

/// Each stand-in with the name that it stands for.
#[derive(Default)]
pub(crate) struct Renamed(BTreeMap<String, String>);

fn is_plain(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

impl Rules {
    fn takes_id(self, id: &str) -> bool {
        match self.short_ids {
            true => id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric()),
            // OpenAI's chat completions take no longer id.
            false => is_plain(id) && id.len() <= 40,
        }
    }
}

pub(crate) fn rename(request: &mut ModelRequest, rules: Rules) -> Renamed {
    let mut renamed = Renamed::default();
    if let Wants::Call { tools, .. } = &mut request.wants {
        for tool in tools {
            if !is_plain(&tool.name) {
                tool.description = format!("{}: {}", tool.name, tool.description);
            }
            tool.name = renamed.stand_in(&tool.name);
            if rules.plain_parameters {
                renamed.rename_parameters(&mut tool.parameters);
            }
        }
    }
    let mut ids = BTreeSet::new();
    for message in &mut request.messages {
        if !matches!(&**message, Message::Assistant { calls, .. } if !calls.is_empty()) {
            continue;
        }
        let Message::Assistant { calls, .. } = Arc::make_mut(message) else { continue };
        for (call, _) in calls {
            call.name = renamed.stand_in(&call.name);
            if rules.plain_parameters {
                call.arguments = with_keys(&call.arguments, |name| renamed.stand_in(name));
            }
            // Some servers give no ids, or the same one every time.
            let mut number = ids.len();
            while !rules.takes_id(&call.id) || !ids.insert(call.id.clone()) {
                call.id = format!("call{number:05}");
                number += 1;
            }
        }
    }
    renamed
}

impl Renamed {
    fn stand_in(&mut self, name: &str) -> String {
        if is_plain(name) {
            return name.into();
        }
        let ascii = name.chars().filter(char::is_ascii).take(48);
        let readable: String = ascii.map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        // Gemini refuses a name that begins with a digit.
        let readable = readable.trim_start_matches(|c: char| c.is_ascii_digit());
        let stand_in = format!("{readable}_{}", &belay_ir::digest(name)[..8]);
        self.0.insert(stand_in.clone(), name.into());
        stand_in
    }

    fn original(&self, name: &str) -> String {
        self.0.get(name).map_or(name, String::as_str).into()
    }

    fn rename_parameters(&mut self, schema: &mut Json) {
        let Some(Json::Object(properties)) = schema.get_mut("properties") else { return };
        for (name, mut property) in std::mem::take(properties) {
            if !is_plain(&name) && property.is_object() {
                let description = format!("{name}. {}", property["description"].as_str().unwrap_or_default());
                property["description"] = description.trim_end().into();
            }
            properties.insert(self.stand_in(&name), property);
        }
        if let Some(Json::Array(required)) = schema.get_mut("required") {
            for name in required {
                *name = self.stand_in(name.as_str().unwrap_or_default()).into();
            }
        }
    }

    pub(crate) fn restore(&self, call: &mut ToolCall) {
        call.name = self.original(&call.name);
        if self.0.keys().any(|stand_in| call.arguments.contains(stand_in)) {
            call.arguments = with_keys(&call.arguments, |name| self.original(name));
        }
    }
}

fn with_keys(arguments: &str, mut rename: impl FnMut(&str) -> String) -> String {
    let Ok(Json::Object(fields)) = json::parse(arguments) else { return arguments.into() };
    json::write(&fields.into_iter().map(|(name, value)| (rename(&name), value)).collect())
}
