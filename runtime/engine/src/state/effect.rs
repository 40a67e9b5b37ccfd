//! What is known of a write's effect on the world.

/// A read stays `NotSent`, since it has no effect to know of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Effect {
    #[default]
    NotSent,
    /// This many attempts went out, and nothing proves that they did nothing.
    MayHaveHappened {
        attempts: u32,
    },
    Happened,
    DidNot,
}

impl Effect {
    pub(crate) fn may_have_happened(self) -> bool {
        matches!(self, Self::MayHaveHappened { .. })
    }

    pub(crate) fn sent(self) -> Self {
        match self {
            Self::MayHaveHappened { attempts } => Self::MayHaveHappened { attempts: attempts + 1 },
            Self::NotSent | Self::DidNot => Self::MayHaveHappened { attempts: 1 },
            Self::Happened => self,
        }
    }

    /// The last attempt did nothing. That says nothing of the attempts before it.
    pub(crate) fn last_attempt_disproved(self) -> Self {
        match self {
            Self::MayHaveHappened { attempts: 1 } => Self::DidNot,
            Self::MayHaveHappened { attempts } => Self::MayHaveHappened { attempts: attempts - 1 },
            settled => settled,
        }
    }
}
