//! The beginning of a run: its principal, its inputs and the `start` gate.

use belay_ir::{FactRef, Field, Map, Purpose, Type, Value, text};
use belay_policy::Stage;
use serde_json::Value as Json;

use super::{Flow, Step};
use crate::gate::{Matter, Pass};
use crate::log::{Event, Experience, Status, Wait, WaitKind, WaitsOn};
use crate::{BadInput, Catalog, Start, Typed};

impl Step<'_> {
    pub(crate) fn start(&mut self, start: Start) -> Result<(), BadInput> {
        let given = given(self.catalog, &start.inputs, &start.facts)?;
        self.begin(
            start.run.as_str().into(),
            principal(start.principal.as_ref())?,
            given,
            (start.experience, start.has_client),
        );
        let given = self.state.facts.iter().map(|(_, entry)| entry.value.to_text());
        self.recall(start.memories, Vec::from_iter(given.chain(start.message.clone())).join("\n"));
        if let Some(text) = start.message {
            let sort = self.missing_input().is_some() && self.has_model(Purpose::Extract);
            self.emit(Event::Message { text, sort });
        }
        Ok(())
    }

    pub(super) fn begin(
        &mut self,
        run: belay_ir::Name,
        principal: Value,
        mut given: Vec<(FactRef, Value)>,
        (experience, has_client): (Experience, bool),
    ) {
        add_defaults(self.catalog, &mut given);
        self.emit(Event::Started {
            run,
            agent: self.catalog.agent().name.clone(),
            principal,
            given,
            experience,
            has_client,
        });
    }

    pub(super) fn missing_input(&self) -> Option<&Field> {
        self.catalog
            .agent()
            .inputs
            .iter()
            .map(|input| &input.field)
            .find(|field| self.state.facts.value(&FactRef::whole(&field.name)).is_none())
    }

    /// The gate is asked again whenever an input arrives or changes, so that a rule on inputs cannot be dodged by giving them late.
    pub(super) fn admit(&mut self) -> Option<Flow> {
        if self.state.admitted {
            return None;
        }
        let inputs: Value = self
            .catalog
            .agent()
            .inputs
            .iter()
            .filter_map(|input| {
                Some((input.field.name.clone(), self.state.facts.value(&FactRef::whole(&input.field.name))?))
            })
            .collect();
        match self.pass(
            &Matter {
                stage: Stage::Start,
                subject: format!("start {}", &belay_ir::digest(inputs.to_string())[..32]),
                call: None,
            },
            None,
            &[],
        ) {
            Pass::Cleared => self.emit(Event::Admitted),
            Pass::Waiting => return Some(Flow::Blocked),
            Pass::Denied(_, findings) => {
                // Work that is already done is not thrown away over one bad correction.
                let status = if self.state.round.number == 0 { Status::Failed } else { Status::Interrupted };
                self.emit(Event::Ended {
                    status,
                    reason: Some(format!("the start gate refused: {}", text::list(findings, 8))),
                    reply: None,
                });
            }
        }
        Some(Flow::Again)
    }

    pub(super) fn ask_for_inputs(&mut self) -> Option<Flow> {
        let field = self.missing_input()?;
        let about = field.description.as_ref().map(|description| format!(" ({description})")).unwrap_or_default();
        let wait = self.wait(
            WaitKind::Question,
            format!("i.{}", field.name),
            format!("What is `{}`{about}?", field.name),
            WaitsOn::Input(field.name.clone()),
        );
        self.waits.push(Wait { expects: Some(field.ty.to_string()), ..wait });
        Some(Flow::Blocked)
    }
}

/// Checks the inputs and facts that a run is started with.
pub(crate) fn given(
    catalog: &Catalog,
    inputs: &[(String, Typed)],
    facts: &[(String, Typed)],
) -> Result<Vec<(FactRef, Value)>, BadInput> {
    let agent = catalog.agent();
    if let Some((name, _)) = inputs.iter().find(|(name, _)| agent.input(name).is_none()) {
        let fix = match agent.facts.contains_key(name.as_str()) {
            true => "it is a fact; give it with --fact".into(),
            false => text::suggest(name, agent.inputs.iter().map(|input| &*input.field.name))
                .unwrap_or_else(|| "the agent takes none".into()),
        };
        return Err(BadInput(format!("there is no input `{name}`; {fix}")));
    }
    let mut given: Vec<(FactRef, Value)> = Vec::new();
    for (name, typed) in inputs.iter().chain(facts) {
        let fact = catalog.fact_ref(name).map_err(BadInput)?;
        if !catalog.user_may_set(&fact.name) {
            return Err(BadInput(format!(
                "a user cannot set `{name}`; only inputs, and facts that are `correctable` or come `via user`, can be given"
            )));
        }
        if given.iter().any(|(earlier, _)| *earlier == fact) {
            return Err(BadInput(format!("`{name}` is given twice; keep one")));
        }
        given.push((fact.clone(), super::user_changes::read_value(catalog, &fact, typed).map_err(BadInput)?));
    }
    Ok(given)
}

pub(crate) fn add_defaults(catalog: &Catalog, given: &mut Vec<(FactRef, Value)>) {
    for input in &catalog.agent().inputs {
        let default = input.default.clone().or_else(|| input.field.ty.is_optional().then_some(Value::Null));
        if !given.iter().any(|(fact, _)| fact.name == input.field.name) {
            given.extend(default.map(|value| (FactRef::whole(&input.field.name), value)));
        }
    }
}

/// Every field is always there and of its type, since in Rego a rule on an absent one would lapse.
pub fn principal(json: Option<&Json>) -> Result<Value, BadInput> {
    let fields = [
        ("id", Type::STRING, Value::from("anonymous")),
        ("roles", Type::list(Type::STRING), Value::List([].into())),
        ("attrs", Type::Map(Type::Json.into()), Map::new().into()),
        ("grants", Type::Json, Value::List([].into())),
    ];
    let refuse = |problem: String| {
        BadInput(format!(
            "the principal is not valid: {problem}; write it like {{\"id\": \"ana\", \"roles\": [\"manager\"]}}"
        ))
    };
    let given = json.map_or_else(|| Map::new().into(), Value::from_json);
    let given = given.as_map().ok_or_else(|| refuse("it must be an object".into()))?;
    if let Some(stray) = given.keys().find(|key| !fields.iter().any(|(name, ..)| *name == &***key)) {
        return Err(refuse(format!("it has no field `{stray}` (other details go in `attrs`)")));
    }
    let read = |(name, ty, default): (&str, Type, Value)| match given.get(name) {
        Some(value) => {
            Ok((name.into(), ty.conform(value).map_err(|mismatch| refuse(format!("in `{name}`, {mismatch}")))?))
        }
        None => Ok((name.into(), default)),
    };
    fields.into_iter().map(read).collect()
}
