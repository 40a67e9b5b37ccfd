//! The rules that the gate reads: whether each can fire, what it gives, and which actions it stops.

use std::collections::BTreeMap;

use belay_ir::text;
use regorus::Value;
use regorus::unstable::{Rule, RuleHead};

use super::actions::Actions;
use super::flow::{Flow, Scope};
use super::rules::Way;
use super::shape::{Kind as Of, Shape};
use super::{Checker, Place};
use crate::entry::{Entry, Kind};
use crate::tree::head;
use crate::{Fault, Stage};

/// One body of a `deny` or an `ask` that can hold.
pub(super) struct Stop {
    pub(super) stage: Stage,
    pub(super) kind: Kind,
    pub(super) place: Place,
    pub(super) flow: Flow,
}

impl Checker<'_> {
    pub(super) fn check_entries(&mut self) {
        let rules = self.rules;
        let (mut stops, mut allows) = (Vec::new(), BTreeMap::<Entry, (Place, Vec<Way>)>::new());
        let modules = rules.loaded.modules.iter().enumerate().filter(|(_, module)| !crate::is_ready_made(&module.path));
        for (index, module) in modules.clone() {
            for (position, rule) in module.rules.iter().enumerate().filter(|(_, rule)| !rule.is_function) {
                let Some(entry) = Entry::of(module, rule) else { continue };
                let place = self.extent(head(&rule.syntax), &Scope::new(index));
                self.stage = entry.stage;
                let mut ways =
                    self.ways((index, position), &[], &Flow { actions: self.actions.all.clone(), ..Flow::default() });
                // A whole set that is assigned may well be empty.
                if entry.kind != Kind::Allow && !matches!(&*rule.syntax, Rule::Spec { head: RuleHead::Set { .. }, .. })
                {
                    for way in &mut ways {
                        way.flow.conditional = true;
                        way.flow.needs.extend(if let Shape::Collection(set) = &way.value {
                            set.needs.clone()
                        } else {
                            Vec::new()
                        });
                    }
                }
                ways.iter().for_each(|way| self.check_way(&entry, &rule.syntax, place, way));
                match entry.kind {
                    Kind::Warn => {}
                    Kind::Allow => allows.entry(entry).or_insert((place, Vec::new())).1.extend(ways),
                    kind => {
                        let live = ways.into_iter().filter(|way| !way.flow.never && way.flow.dead.is_none());
                        stops.extend(live.map(|way| Stop { stage: entry.stage, kind, place, flow: way.flow }));
                    }
                }
            }
        }
        for (index, module) in modules.filter(|(_, module)| module.package.first().is_some_and(|root| root == "belay"))
        {
            (0..module.rules.len()).for_each(|position| self.check_name(index, position));
        }
        self.check_libraries();
        self.note_what_is_stopped(&stops, allows);
        self.check_lapses(&stops);
    }

    fn check_way(&mut self, entry: &Entry, rule: &Rule, place: Place, Way { flow, value, is_default }: &Way) {
        match (&flow.dead, flow.excluded_at) {
            (None, Some(guard)) if flow.never => {
                let message =
                    "no action passes both this test and the rule's other one, so the rule never fires".into();
                let help = "the lines of a body must all hold; for several actions write `input.action.name in {\"a\", \"b\"}`";
                return self.doubt(place, "fires", self.remark(Fault::UnknownAction, guard, message, help));
            }
            _ if flow.never => return,
            (Some(remark), _) => self.doubt(place, "fires", remark.clone()),
            (None, _) => self.resolve(place, "fires"),
        }
        let name = self.written(place).to_owned();
        let (name, has_key) = (name.split('[').next().unwrap_or_default(), name.contains('['));
        let (message, help) = match (entry.kind, rule) {
            (Kind::Allow, _) if value.may_be(&[Of::Bool]) => return,
            (Kind::Allow, _) => ("`allow` must be true or false".into(), "write its rules as `allow if { … }`".into()),
            (_, Rule::Spec { head: RuleHead::Set { .. }, .. }) => return self.check_finding(entry.kind, place, value),
            _ if value.may_be(&[Of::Set, Of::Array]) && !has_key => return,
            _ if *is_default => return,
            _ => (
                format!("`{name}` must be a set, so this denies everything with `policy_error`"),
                format!("write `{name} contains \"why\" if {{ … }}`"),
            ),
        };
        self.doubt(place, "shape", self.remark(Fault::Mismatch, place, message, String::clone(&help)));
    }

    fn check_finding(&mut self, kind: Kind, place: Place, value: &Shape) {
        let help = "an entry is a string, or {\"rule\": …, \"message\": …}";
        let Shape::Record(fields) = value else {
            if !value.may_be(&[Of::String, Of::Object]) {
                self.doubt(
                    place,
                    "shape",
                    self.remark(Fault::Mismatch, place, format!("{} is not an entry", value.described()), help),
                );
            }
            return;
        };
        for (name, (at, shape)) in fields.iter() {
            let remark = match (name.as_str(), shape.as_text()) {
                ("rule" | "message", _) if !shape.may_be(&[Of::String]) => self.remark(
                    Fault::Mismatch,
                    *at,
                    format!("`{name}` must be a string, not {}", shape.described()),
                    "build it with `sprintf`",
                ),
                ("of", Some(party)) if kind == Kind::Ask && !matches!(party, "user" | "approver") => {
                    let at = if let Shape::Const(_, Some(at)) = shape { *at } else { *at };
                    self.unknown(
                        (Fault::Mismatch, at),
                        party,
                        ["user", "approver"],
                        (format!("`of` cannot be {party:?}"), ""),
                    )
                }
                ("rule" | "message" | "of", _) => continue,
                ("role" | "people", _) if kind == Kind::Ask => continue,
                // Other fields may be for other readers of the policy.
                _ if text::nearest(name, ["rule", "message"]).is_none_or(|meant| fields.contains_key(meant))
                    && (fields.contains_key("rule") || fields.contains_key("message")) =>
                {
                    continue;
                }
                _ => self.unknown(
                    (Fault::UnknownField, *at),
                    name,
                    ["rule", "message"],
                    (format!("an entry has no field `{name}`"), ""),
                ),
            };
            self.doubt(*at, "entry", remark);
        }
    }

    /// A rule in a stage that nothing uses, and whose name is nearly one that the gate reads.
    fn check_name(&mut self, module: usize, position: usize) {
        let rules = self.rules;
        let (file, rule) = (&rules.loaded.modules[module], &rules.loaded.modules[module].rules[position]);
        let [name] = rule.head.as_slice() else { return };
        let path = [&file.package[..], &rule.head].concat();
        let meant = match name.as_str() {
            "violation" | "violations" | "denied" | "denies" => Some("deny"),
            _ if name.starts_with("deny_") || name.starts_with("violation_") => Some("deny"),
            _ if name.starts_with("ask_") => Some("ask"),
            _ => text::nearest(name, ["deny", "ask", "warn", "allow"]).filter(|meant| meant != name),
        };
        let Some(meant) =
            meant.filter(|_| !rule.is_function && !file.package.iter().any(|part| part.ends_with("_test")))
        else {
            return;
        };
        let words = rules
            .loaded
            .modules
            .iter()
            .flat_map(|module| module.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        if !self.reached.contains(&(module, position))
            && words.filter(|word| word == name).count() <= rules.definitions[&path].len()
        {
            let place = self.extent(head(&rule.syntax), &Scope::new(module));
            let message = format!("the gate does not read `{name}`, and no rule uses it, so it never fires");
            let remark = self.remark(Fault::UnknownField, place, message, format!("did you mean `{meant}`?"));
            self.doubt(place, "name", super::Remark { meant: Some(meant.into()), ..remark });
        }
    }

    /// A `deny` or an `ask` outside `belay`, in a package that no other names.
    fn check_libraries(&mut self) {
        let (rules, mut found) = (self.rules, Vec::new());
        for (index, module) in rules.loaded.modules.iter().enumerate().filter(|_| rules.errors().is_empty()) {
            let [root, ..] = module.package.as_slice() else { continue };
            let decides =
                module.rules.iter().find(|rule| root != "belay" && (rule.head == ["deny"] || rule.head == ["ask"]));
            let is_named = |other: &crate::tree::Module| {
                other.package.first().is_some_and(|root| root == "belay")
                    && other.text.contains(&format!("data.{root}"))
            };
            if let Some(rule) = decides.filter(|_| !rules.loaded.modules.iter().any(is_named)) {
                let message = format!(
                    "`{}` is not a stage and no stage uses it, so this rule is never asked",
                    module.package.join(".")
                );
                let place = self.extent(head(&rule.syntax), &Scope::new(index));
                found.push(self.remark(
                    Fault::MayLapse,
                    place,
                    message,
                    format!("name the package `belay.call.{}`", module.package.last().unwrap_or(root)),
                ));
            }
        }
        self.found.remarks.extend(found);
    }

    fn note_what_is_stopped(&mut self, stops: &[Stop], allows: BTreeMap<Entry, (Place, Vec<Way>)>) {
        let is_before_the_call = |stage: Stage| matches!(stage, Stage::Offer | Stage::Call);
        let mut gated: Vec<Actions> =
            stops.iter().filter(|stop| is_before_the_call(stop.stage)).map(|stop| stop.flow.actions.clone()).collect();
        let is_certain =
            |stop: &&Stop| stop.kind == Kind::Deny && !stop.flow.conditional && stop.stage.adds().contains(&"action");
        let mut denied: Vec<(Actions, Place)> =
            stops.iter().filter(is_certain).map(|stop| (stop.flow.actions.clone(), stop.place)).collect();
        for (_, (place, ways)) in allows.into_iter().filter(|(entry, _)| is_before_the_call(entry.stage)) {
            let may_allow =
                ways.iter().filter(|way| !way.flow.never && !matches!(way.value, Shape::Const(Value::Bool(false), _)));
            denied.push((self.actions.all.without(&Actions::union(may_allow.map(|way| &way.flow.actions))), place));
            let always = ways.iter().filter(|way| {
                !way.flow.never && !way.flow.conditional && matches!(way.value, Shape::Const(Value::Bool(true), _))
            });
            // A default counts only where no other rule can say otherwise.
            let always = always.filter(|way| !way.is_default || ways.len() == 1);
            gated.push(self.actions.all.without(&Actions::union(always.map(|way| &way.flow.actions))));
        }
        self.gate(gated);
        for (actions, place) in denied {
            for action in actions.iter() {
                let rule = (self.rules.paths[place.module].clone(), place.start..place.end);
                self.found.denied.entry(self.actions.list[action].name.clone()).or_insert(rule);
            }
        }
    }

    pub(super) fn gate(&mut self, mut sets: Vec<Actions>) {
        sets.sort_by_key(Actions::identity);
        self.found.gated.extend(Actions::union(&sets).iter().map(|action| self.actions.list[action].name.clone()));
    }
}
