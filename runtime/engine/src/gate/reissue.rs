//! Commands made again from the log, for a driver that decides in one process and acts in another.
//! Only an intent that the gate cleared and recorded gives one.

use std::collections::BTreeMap;

use crate::BadInput;
use crate::log::{CallId, Event, Record, Status};
use crate::look::target::target;
use crate::state::State;
use crate::state::calls::Phase;
use crate::step::Step;

/// The positions of the intents that have had no reply. `state` is the fold of `records`.
pub(crate) fn in_flight(state: &State, records: &[Record]) -> Vec<usize> {
    let mut latest = BTreeMap::new();
    for (position, record) in records.iter().enumerate().filter(|_| state.status == Status::Running) {
        let (mut event, mut path) = (&record.event, Vec::new());
        while let Event::Sub { call, event: inner } = event {
            path.push(*call);
            event = inner;
        }
        match event {
            Event::Sent { call, .. } => latest.insert((path, Some(*call)), position),
            Event::ModelAsked { .. } => latest.insert((path, None), position),
            _ => None,
        };
    }
    let is_open = |((path, call), _): &((Vec<CallId>, Option<CallId>), usize)| {
        path.iter().try_fold(state, |state, call| state.subs.get(call)).is_some_and(|state| match call {
            Some(call) => state.calls[*call].phase == Phase::InFlight,
            None => state.consult.as_ref().is_some_and(|consult| consult.due.is_none()),
        })
    };
    latest.into_iter().filter(is_open).map(|(_, position)| position).collect()
}

impl Step<'_> {
    /// The state is that just after `intent`.
    pub(crate) fn reissue(&mut self, intent: &Event) -> Result<(), BadInput> {
        match (intent, &self.state.consult) {
            (Event::Sub { call, event }, _) => return self.in_sub(*call, |sub| sub.reissue(event)),
            (Event::Sent { call, args, .. }, _)
                if let (Some(action), Some(map)) = (self.action_of(*call), args.as_map()) =>
            {
                let target = target(action, map, self.state.view().with_args(map, &[])).map_err(BadInput)?;
                target.into_iter().for_each(|target| self.command_call(*call, action, args, target));
            }
            (Event::ModelAsked { profile, .. }, Some(consult)) => {
                let (id, task, complaint) = (consult.id, consult.task.clone(), consult.complaint.clone());
                self.command_model(id, &task, complaint.as_deref(), profile.clone());
            }
            _ => {}
        }
        Ok(())
    }
}
