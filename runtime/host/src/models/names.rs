//! Stand-ins for the names and ids that a provider would refuse, such as Chinese ones.

use std::collections::{BTreeMap, BTreeSet};

use belay_engine::model::{Message, ModelReply, ModelRequest, Wants};
use serde_json::Value as Json;

/// Each stand-in with the name that it stands for.
#[derive(Default)]
pub(super) struct Renamed(BTreeMap<String, String>);

fn is_plain(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

impl Renamed {
    fn stand_in(&mut self, name: &str) -> String {
        if is_plain(name) {
            return name.into();
        }
        let readable: String = name
            .chars()
            .filter(|c| c.is_ascii())
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .take(48)
            .collect();
        let stand_in = format!("{readable}_{}", &belay_ir::digest(name)[..8]);
        self.0.insert(stand_in.clone(), name.into());
        stand_in
    }

    fn original(&self, name: &str) -> String {
        self.0.get(name).map_or(name, String::as_str).into()
    }

    fn rename_parameters(&mut self, schema: &mut Json) {
        let Some(properties) = schema["properties"].as_object_mut().map(std::mem::take) else { return };
        for (name, mut property) in properties {
            if !is_plain(&name) {
                property["description"] =
                    format!("{name}. {}", property["description"].as_str().unwrap_or_default()).trim_end().into();
            }
            schema["properties"][self.stand_in(&name)] = property;
        }
        schema["required"]
            .as_array_mut()
            .into_iter()
            .flatten()
            .for_each(|name| *name = self.stand_in(name.as_str().unwrap_or_default()).into());
    }

    pub(super) fn restore(&self, reply: &mut ModelReply) {
        for call in &mut reply.calls {
            call.name = self.original(&call.name);
            if self.0.keys().any(|stand_in| call.arguments.contains(stand_in)) {
                call.arguments = with_keys(&call.arguments, |name| self.original(name));
            }
        }
    }
}

fn with_keys(arguments: &str, mut rename: impl FnMut(&str) -> String) -> String {
    let Ok(Json::Object(fields)) = serde_json::from_str(arguments) else { return arguments.into() };
    fields.into_iter().map(|(name, value)| (rename(&name), value)).collect::<Json>().to_string()
}

/// `parameters` is whether parameter names need it too.
pub(super) fn rename(request: &mut ModelRequest, parameters: bool) -> Renamed {
    let mut renamed = Renamed::default();
    if let Wants::Call { tools, .. } = &mut request.wants {
        for tool in tools {
            if !is_plain(&tool.name) {
                tool.description = format!("{}: {}", tool.name, tool.description);
            }
            tool.name = renamed.stand_in(&tool.name);
            if parameters {
                renamed.rename_parameters(&mut tool.parameters);
            }
        }
    }
    let mut ids = BTreeSet::new();
    let histories = request
        .messages
        .iter_mut()
        .map(std::sync::Arc::make_mut)
        .filter_map(|message| if let Message::Assistant { calls, .. } = message { Some(calls) } else { None });
    for (position, (call, _)) in histories.flatten().enumerate() {
        call.name = renamed.stand_in(&call.name);
        if parameters {
            call.arguments = with_keys(&call.arguments, |name| renamed.stand_in(name));
        }
        // Some servers give no ids, or the same one every time.
        if !is_plain(&call.id) || !ids.insert(call.id.clone()) {
            call.id = format!("belay_{position}");
        }
    }
    renamed
}
