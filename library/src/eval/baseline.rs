//! A saved evaluation, to hold a later one to.

use std::path::{Path, PathBuf};

use belay_ir::sources::read_text;
use belay_runtime::Disk;
use serde::Deserialize;

use super::Metrics;
use crate::Error;

pub(super) const VERSION: u32 = 1;

/// What is read of a saved [`Evaluation`](super::Evaluation).
#[derive(Debug, Deserialize)]
pub struct Baseline {
    belay_eval: u32,
    agent: String,
    #[serde(rename = "k")]
    trials: u16,
    pub metrics: Metrics,
    #[serde(skip)]
    path: PathBuf,
}

/// Why a baseline cannot be compared with, or replaced.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    #[error("it is not a baseline ({0}); write one with --save")]
    Malformed(#[from] serde_json::Error),
    #[error("it is of the agent `{found}`; write one of `{wanted}` with --save")]
    OtherAgent { found: String, wanted: String },
    #[error("it was made with -k {0}, so give the same")]
    OtherTrials(u16),
    #[error("it is from a later release; upgrade Belay")]
    Newer,
    #[error("it is kept as it was; to replace it, leave out --baseline")]
    Kept,
}

impl Baseline {
    pub(super) fn read(path: &Path, agent: &str, trials: u16) -> Result<Self, Error> {
        match Self::parse(&read_text(&Disk, path)?, agent, trials) {
            Ok(baseline) => Ok(Self { path: path.into(), ..baseline }),
            Err(source) => Err(Error::Baseline { path: path.into(), source }),
        }
    }

    fn parse(json: &str, agent: &str, trials: u16) -> Result<Self, BaselineError> {
        let baseline: Self = serde_json::from_str(json)?;
        if baseline.agent != agent {
            return Err(BaselineError::OtherAgent { found: baseline.agent, wanted: agent.into() });
        }
        if baseline.belay_eval != VERSION {
            return Err(BaselineError::Newer);
        }
        if baseline.trials != trials {
            return Err(BaselineError::OtherTrials(baseline.trials));
        }
        Ok(baseline)
    }

    pub(super) fn is_at(&self, path: &Path) -> bool {
        matches!((self.path.canonicalize(), path.canonicalize()), (Ok(own), Ok(other)) if own == other)
    }
}
