//! What may happen at a step of a search, and how it is read back from the solver's answer.

use belay_ir::time::Duration as Span;
use belay_ir::{Action, Name};
use belay_simulator::Leg;

use crate::admission::Call;
use crate::rego::input::record_of;
use crate::smt::{Model, Term};
use crate::value::Sym;

/// One thing that may happen at a step.
pub(super) struct Choice<'a> {
    pub(super) is_chosen: Term,
    pub(super) event: Event<'a>,
}

pub(super) enum Event<'a> {
    Call { action: &'a Action, args: Sym, trusted: Vec<(Name, Term)>, result: Sym, is_lost: Term },
    Correction(Name, Sym),
    Wait(Span),
    NewRun,
}

impl Choice<'_> {
    pub(super) fn flags(&self) -> Vec<Term> {
        let mut flags = vec![self.is_chosen];
        if let Event::Call { trusted, is_lost, .. } = &self.event {
            flags.extend(trusted.iter().map(|(_, is_trusted)| *is_trusted).chain([*is_lost]));
        }
        flags
    }
}

impl<'a> Event<'a> {
    pub(super) fn of_call(call: &Call<'a>, result: Sym, is_lost: Term) -> Self {
        let open = call.action.open_params().map(|param| &param.field.name);
        let trusted = open.map(|name| (name.clone(), call.is_trusted(name))).collect();
        Self::Call { action: call.action, args: chosen_args(call), trusted, result, is_lost }
    }

    pub(super) fn values(&self) -> Vec<&Sym> {
        match self {
            Self::Call { args, result, .. } => vec![args, result],
            Self::Correction(_, value) => vec![value],
            Self::Wait(_) | Self::NewRun => Vec::new(),
        }
    }

    pub(super) fn read(&self, model: &Model) -> Option<Leg> {
        Some(match self {
            Self::Call { action, args, trusted, result, is_lost } => {
                let args = args.read(model)?;
                let said = trusted
                    .iter()
                    .filter(|(_, is_trusted)| model.holds(*is_trusted))
                    .filter_map(|(name, _)| args.get(name));
                let said = said.cloned().collect();
                Leg::Call {
                    action: action.name.clone(),
                    args,
                    said,
                    result: result.read(model).filter(|_| !model.holds(*is_lost)),
                }
            }
            Self::Correction(name, value) => Leg::Correction(name.clone(), value.read(model)?),
            Self::Wait(length) => Leg::Wait(*length),
            Self::NewRun => Leg::NewRun,
        })
    }
}

/// The arguments that a model gives.
pub(super) fn chosen_args(call: &Call) -> Sym {
    let open = call.action.open_params().map(|param| &param.field.name);
    record_of(&open.map(|name| (name.clone(), call.args[name].clone())).collect())
}
