//! What a model is asked.

use belay_ir::{Judgement, Name, Purpose, Reach};
use serde::{Deserialize, Serialize};

use crate::log::plan::{Alarm, Cause};

/// A question for a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Decide,
    Judge(Judgement),
    Reply,
    /// Answer the user while a call waits for approval.
    Aside,
    /// Read missing inputs from a message.
    Extract,
    /// Read an answer and changes from a message.
    Classify,
    Plan,
    Verify,
    Triage,
    Replan(Reach),
    Diagnose {
        alarm: Box<Alarm>,
        rung: usize,
        causes: Vec<Cause>,
    },
    Supervise,
    /// Which actions are nearest to these texts.
    Embed(Vec<(String, u32)>),
    Shortlist {
        among: Vec<Name>,
        most: usize,
    },
    Summarize,
    /// Plan the evidence for an open question.
    Outline,
    /// Point at that evidence in the latest results, and say whether it is enough.
    Review,
}

impl Task {
    pub fn purpose(&self) -> Purpose {
        match self {
            Self::Decide => Purpose::Decide,
            Self::Judge(_) => Purpose::Judge,
            Self::Reply | Self::Aside => Purpose::Reply,
            Self::Extract => Purpose::Extract,
            Self::Classify => Purpose::Classify,
            Self::Plan | Self::Outline => Purpose::Plan,
            Self::Verify | Self::Review => Purpose::Verify,
            Self::Triage => Purpose::Triage,
            Self::Replan(_) => Purpose::Replan,
            Self::Diagnose { .. } => Purpose::Diagnose,
            Self::Supervise => Purpose::Supervise,
            Self::Embed(_) => Purpose::Embed,
            Self::Shortlist { .. } => Purpose::Shortlist,
            Self::Summarize => Purpose::Summarize,
        }
    }
}
