//! The settings of the ready-made policies, which are data. Each policy says itself what is wrong with
//! its own, and which actions and arguments they name.

use regorus::Value;

use super::actions::Actions;
use super::{Checker, Declared, Remark, Spot};
use crate::eval::strings;
use crate::{Fault, PolicyError};

impl Checker<'_> {
    pub(super) fn check_settings(&mut self) {
        let rules = self.rules;
        let Some(loaded) = &rules.loaded.rules else { return };
        self.check_sections();
        for (index, module) in
            rules.loaded.modules.iter().enumerate().filter(|(_, module)| crate::is_ready_made(&module.path))
        {
            let read = |name: &str| strings(loaded, &module.package, name);
            // The compiler shows a remark on a root at the `policy` line that names it.
            let root = module.path.split('/').next().unwrap_or_default();
            let problems =
                read("problems").unwrap_or_else(|error| vec![format!("its settings cannot be read: {error}")]);
            for problem in &problems {
                let help = format!(
                    "set `std.{}` in a `data.json` of the agent's policies; `belay explain {root}` shows how",
                    root.trim_start_matches("std:")
                );
                let error = PolicyError::new(
                    Fault::Mismatch,
                    root,
                    0..0,
                    format!("`{root}` would deny everything: {problem}"),
                    help,
                );
                self.found.remarks.push(Remark { error, meant: None, declared: None });
            }
            let mut gated = Vec::new();
            for rule in ["selectors", "exceptions", "mentions", "arguments", "amounts"] {
                for name in read(rule).ok().filter(|_| problems.is_empty()).unwrap_or_default() {
                    let picked = self.check_setting((index, root), &name, !matches!(rule, "arguments" | "amounts"));
                    gated.extend(picked.map(|actions| (rule, actions)));
                }
            }
            let those = |rules: &[&str]| {
                Actions::union(gated.iter().filter(|each| rules.contains(&each.0)).map(|each| &each.1))
            };
            self.gate(vec![those(&["selectors", "arguments"]).without(&those(&["exceptions"]))]);
        }
    }

    /// Settings that no policy reads leave it on its defaults, or leave the agent with no such policy at all.
    fn check_sections(&mut self) {
        let (rules, all) = (self.rules, crate::ready_made());
        let names = || all.iter().map(|(root, _)| root.trim_start_matches("std:"));
        let is_taken = |name: &str| rules.set.roots.iter().any(|root| root.strip_prefix("std:") == Some(name));
        let keys = |data: &Value| {
            data.as_object()
                .into_iter()
                .flat_map(|fields| fields.keys())
                .filter_map(|key| Some(key.as_string().ok()?.to_string()))
                .collect::<Vec<_>>()
        };
        let (data, mut found) = (&rules.loaded.data, Vec::new());
        for name in keys(&data["std"]) {
            let problem = match belay_ir::text::nearest(&name, names()) {
                _ if is_taken(&name) => None,
                Some(near) if near == name => Some((
                    format!("these are settings for `std:{name}`, which the agent does not take"),
                    format!("add `policy \"std:{name}\"` to it"),
                )),
                near => near
                    .map(|near| (format!("there is no ready-made policy `{name}`"), format!("did you mean `{near}`?"))),
            };
            found.push((name, problem));
        }
        let is_stray = |name: &String| {
            is_taken(name)
                && data["std"][name.as_str()] == Value::Undefined
                && rules.loaded.modules.iter().all(|module| !module.text.contains(&format!("data.{name}")))
        };
        let stray = keys(data).into_iter().filter(is_stray);
        found.extend(stray.map(|name| {
            (
                name.clone(),
                Some((
                    format!("`std:{name}` does not read its settings here"),
                    format!("put them under `std`, as `std.{name}`"),
                )),
            )
        }));
        for (name, problem) in found {
            let (message, help) = problem.clone().unwrap_or_default();
            let error = PolicyError::new(Fault::UnknownField, "", 0..0, message, help);
            let remark = self.in_data(&name, Remark { error, meant: None, declared: None });
            let spot =
                Spot { path: remark.error.path.as_str().into(), at: remark.error.at.start, part: "section".into() };
            match problem {
                Some(_) => self.found.doubts.extend([(spot, remark)]),
                None => self.found.resolved.extend([spot]),
            }
        }
    }

    /// Gives the actions that the name picks.
    fn check_setting(&mut self, (module, root): (usize, &str), name: &str, is_selector: bool) -> Option<Actions> {
        let known = if is_selector { &self.actions.selected } else { &self.actions.with_param };
        let effects = belay_ir::Effect::ALL.map(|(effect, _)| format!("effect:{effect}"));
        // The same setting is the same spot only for agents that share the data file.
        let place = super::Place { module, start: 0, end: 0 };
        let (fault, message) = match is_selector {
            true => (Fault::UnknownAction, format!("`{root}` is set for `{name}`, which selects no action")),
            false => (Fault::UnknownField, format!("`{root}` is set for the argument `{name}`, which no action has")),
        };
        let choices = known.keys().chain(effects.iter().filter(|_| is_selector)).map(String::as_str);
        let found = known.get(name).cloned();
        let mut remark =
            self.unknown((fault, place), name, choices.filter(|_| found.is_none()), (message, "remove it"));
        (remark.error.path, remark.declared) = (root.into(), Some(Declared::Agent));
        let remark = self.in_data(name, remark);
        let spot = Spot { path: remark.error.path.as_str().into(), at: remark.error.at.start, part: name.into() };
        if found.is_some() || name == "*" || effects.iter().any(|effect| effect == name) {
            self.found.resolved.insert(spot);
        } else {
            self.found.doubts.insert(spot, remark);
        }
        found
    }
}
