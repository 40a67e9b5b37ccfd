//! A model's decision: from its reply to proposals, or to refusals that it is told about.

use belay_ir::{Action, FactRef, Map, Name, Type, Value, Via, text};
use belay_policy::Finding;
use serde_json::Value as Json;

use super::{Flow, SHORTLIST, Step};
use crate::log::Task;
use crate::log::{Chooser, Event, Proposal, Refusal};
use crate::look::examine::{BAD_ARGUMENTS, Mode};
use crate::look::narrow::MAX_FAN_OUT;
use crate::model::{ModelReply, ToolCall};
use crate::prompt::{GIVE_UP, MORE_TOOLS};
use crate::repair::{inexact_number, read_json};
use crate::state::calls::Phase;

/// Calls beyond this many in one reply are not made.
const MAX_CALLS_IN_A_REPLY: usize = 32;

impl<'a> Step<'a> {
    pub(super) fn decide(&mut self, reply: &ModelReply) {
        let has_more = self.state.round.has_more;
        match reply.calls.as_slice() {
            [] => self.plain_text(reply.text.trim()),
            [first, ..] if first.name == GIVE_UP => {
                let reason =
                    read_json(&first.arguments).ok().and_then(|args| Some(text::clip(args["reason"].as_str()?, 500)));
                self.interrupt(format!("the model gave up: {}", reason.as_deref().unwrap_or("it gave no reason")));
            }
            calls => calls
                .iter()
                .enumerate()
                .take(MAX_CALLS_IN_A_REPLY)
                .filter(|(_, call)| call.name != GIVE_UP && !(has_more && call.name == MORE_TOOLS))
                .for_each(|(slot, call)| self.tool_call(Chooser::Model(Some(slot)), call)),
        }
        // To call an action that was only not shown is to ask for it.
        let need = |call: &ToolCall| match &*call.name {
            MORE_TOOLS => Some(
                read_json(&call.arguments)
                    .ok()
                    .and_then(|args| Some(text::clip(args["need"].as_str()?, 300)))
                    .unwrap_or_default(),
            ),
            name => self.is_unshown(name).then(|| name.to_owned()),
        };
        if let Some(need) = reply.calls.iter().find_map(need).filter(|_| has_more) {
            self.emit(Event::Widened { need });
        }
    }

    fn is_unshown(&self, name: &str) -> bool {
        let round = &self.state.round;
        self.catalog.action(name).is_some_and(|action| !round.offered.contains(&action.name))
            && round.withheld.iter().all(|each| &*each.action != name || each.rule == SHORTLIST)
    }

    /// Words are never a result. Under a goal they can only be a question to the user.
    fn plain_text(&mut self, words: &str) {
        let takes_free_text = |action: &&Action| {
            let open: Vec<_> = action.open_params().collect();
            matches!((&action.via, open.as_slice()), (Via::User(_), [param]) if param.fill == belay_ir::Fill::Model && *param.field.ty.present() == Type::STRING)
        };
        let ask = self.state.round.offered.iter().filter_map(|name| self.catalog.action(name)).find(takes_free_text);
        match ask {
            _ if words.is_empty() => {
                self.emit(Event::Told { text: "Your last reply was empty. Call one of the tools.".into() })
            }
            _ if self.catalog.agent().goal.is_none() => self.emit(Event::Said { text: words.into() }),
            Some(ask) => {
                let args = ask.open_params().map(|param| (param.field.name.clone(), words.into())).collect();
                self.propose(Proposal {
                    action: ask.name.clone(),
                    args,
                    by: Chooser::Model(None),
                    step: self.step_of(ask),
                    reason: None,
                    cited: Vec::new(),
                });
            }
            None => {
                let missing = if self.state.round.gap.is_empty() {
                    String::new()
                } else {
                    format!(" Still missing: {}.", self.state.round.gap.join(", "))
                };
                self.emit(Event::Told {
                    text: format!(
                        "The goal is not met, and saying so does not meet it.{missing} Call one of the tools."
                    ),
                });
            }
        }
    }

    pub(super) fn tool_call(&mut self, by: Chooser, call: &ToolCall) {
        let json = if call.arguments.trim().is_empty() {
            Ok(Json::Object(Default::default()))
        } else if let Some(number) = inexact_number(&call.arguments) {
            Err(format!("{} has more digits than can be sent exactly", text::clip(&number, 40)))
        } else {
            read_json(&call.arguments)
        };
        let reason = json.as_ref().ok().and_then(|json| Some(text::clip(json["_reason"].as_str()?, 500)));
        let mut proposal = Proposal {
            action: text::clip(&call.name, 80).into(),
            args: Map::new().into(),
            by,
            step: None,
            reason,
            cited: Vec::new(),
        };
        let shown = json.as_ref().ok().and_then(|json| Type::Json.conform(&Value::from_json(json)).ok());
        match self.offered(&call.name).and_then(|action| Ok((action, self.arguments(action, json)?))) {
            Ok((action, (args, cited))) => {
                (proposal.action, proposal.step, proposal.cited) = (action.name.clone(), self.step_of(action), cited);
                for args in self.fan_out(action, args) {
                    self.propose(Proposal { args: args.into(), ..proposal.clone() });
                }
            }
            Err((refusal, finding)) => {
                let sent = shown
                    .iter()
                    .flat_map(Value::as_map)
                    .flatten()
                    .filter(|(name, _)| !matches!(&***name, "_reason" | "_evidence"));
                let args = sent.map(|(name, value)| (name.clone(), value.clone())).collect();
                let call = self.propose(proposal);
                self.emit(Event::Refused { call, args, refusal, findings: vec![finding], behind: Vec::new() });
            }
        }
    }

    fn offered(&self, name: &str) -> Result<&'a Action, (Refusal, Finding)> {
        let round = &self.state.round;
        let finding =
            match (self.catalog.action(name), round.withheld.iter().find(|withheld| &*withheld.action == name)) {
                (Some(action), _) if round.offered.contains(&action.name) => return Ok(action),
                _ if round.has_more && self.is_unshown(name) => {
                    Finding::new("recall", format!("`{name}` was not among the tools shown; call it again once it is"))
                }
                (_, Some(withheld)) => {
                    Finding::new(&withheld.rule, format!("`{name}` is not offered this round: {}", withheld.why))
                }
                _ => {
                    let fix = text::suggest(name, round.offered.iter().map(|name| &**name))
                        .unwrap_or_else(|| "none is offered".into());
                    Finding::new("unknown_action", format!("there is no such action; {fix}"))
                }
            };
        Err((Refusal::Unoffered, finding))
    }

    fn arguments(
        &self,
        action: &Action,
        json: Result<Json, String>,
    ) -> Result<(Map, Vec<FactRef>), (Refusal, Finding)> {
        let malformed = |rule: &str, problem: String| (Refusal::Malformed, Finding::new(rule, problem));
        let mut json =
            json.map_err(|problem| malformed(BAD_ARGUMENTS, format!("the arguments cannot be read: {problem}")))?;
        let evidence = json.as_object_mut().and_then(|fields| {
            fields.remove("_reason");
            fields.remove("_evidence")
        });
        let args = self
            .catalog
            .check_arguments(action, &json)
            .map_err(|problem| malformed(BAD_ARGUMENTS, format!("the arguments do not fit: {problem}")))?;
        let names = match evidence {
            Some(Json::Array(names)) => names,
            Some(Json::Null) | None => Vec::new(),
            Some(single) => vec![single],
        };
        let mut cited = Vec::new();
        for name in names.iter().filter(|name| name.as_str() != Some("")) {
            cited.extend(self.cite(name).ok_or_else(|| {
                malformed(
                    "bad_evidence",
                    format!(
                        "`_evidence` names {}, which is not a usable fact; cite only facts that are listed, or none",
                        Value::from_json(name).brief()
                    ),
                )
            })?);
        }
        Ok((args.as_map().cloned().unwrap_or_default(), cited))
    }

    /// `order`, `order.paid`, `detail[P1]` and `detail` all name usable entries, or the citation is false.
    fn cite(&self, name: &Json) -> Option<Vec<FactRef>> {
        let name = name.as_str()?;
        let up_to_field = name.find(']').map_or_else(|| name.split('.').next(), |end| name.get(..=end))?;
        let fact = self.catalog.fact_ref(name).or_else(|_| self.catalog.fact_ref(up_to_field)).ok()?;
        let usable: Vec<FactRef> = self
            .state
            .facts
            .within(&fact)
            .filter(|(_, entry)| entry.is_usable())
            .map(|(fact, _)| fact.clone())
            .collect();
        (!usable.is_empty()).then_some(usable)
    }

    /// One call, or with `each`, one for every item that still needs it.
    pub(super) fn fan_out(&self, action: &Action, given: Map) -> Vec<Map> {
        let Some(items) = self.state.each_item_with(action, &given, Mode::Offer) else { return vec![given] };
        let is_wanted = |item: &&Map| {
            let args = self.state.examine(action, item, Mode::Offer).args.into();
            !self.state.has_provided(action, item, &Default::default())
                && self.state.failed(&action.name, &args).is_none()
                && self.state.repeats(action, &args).is_none()
        };
        let wanted: Vec<Map> = items.iter().filter(is_wanted).take(MAX_FAN_OUT).cloned().collect();
        // With nothing left to do, one call still goes through the checks, so that the model hears why.
        if wanted.is_empty() { vec![items.into_iter().next().unwrap_or(given)] } else { wanted }
    }

    fn step_of(&self, action: &Action) -> Option<Name> {
        let steps = self.state.course.plan.iter().flat_map(|plan| &plan.steps);
        let may_use = steps.filter(|step| {
            self.state.round.steps.contains(&step.name) && (step.using.is_empty() || step.using.contains(&action.name))
        });
        may_use
            .min_by_key(|step| !self.state.facts_of_step(step).iter().any(|fact| action.provides_fact(fact)))
            .map(|step| step.name.clone())
    }

    /// When every call of a reply was malformed, the model is asked once more in the same round.
    pub(super) fn reask(&mut self) -> Option<Flow> {
        let round = &self.state.round;
        let malformed = |call: &crate::state::calls::Call| {
            if let Phase::NotMade(Some((Refusal::Malformed, why))) = &call.phase { Some(why.clone()) } else { None }
        };
        let problems: Vec<String> =
            self.state.calls[round.first_call..].iter().map(malformed).collect::<Option<_>>()?;
        let complaint = problems.into_iter().next().filter(|_| round.by_model && !round.reasked)?;
        self.emit(Event::ModelWanted { task: Task::Decide, complaint: Some(complaint) });
        Some(Flow::Again)
    }
}
