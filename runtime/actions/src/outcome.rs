//! The two ways in which a call ends without a reply.

use std::sync::atomic::{AtomicBool, Ordering};

use belay_engine::log::{CallError, ErrorKind};
use belay_engine::{ActionError, Reply};

pub(crate) type Outcome = Result<Reply, ActionError>;

/// It is certain that the action never received the call.
pub(crate) fn not_sent(kind: ErrorKind, message: impl ToString) -> ActionError {
    ActionError { error: CallError::new(kind, message.to_string()), maybe_sent: false }
}

/// The action may have done its work.
pub(crate) fn maybe_sent(kind: ErrorKind, message: impl ToString) -> ActionError {
    ActionError { error: CallError::new(kind, message.to_string()), maybe_sent: true }
}

/// What a timeout would mean at this moment. A call may have been sent, except while its transport is
/// [preparing](Self::preparing) it.
#[derive(Default)]
pub(crate) struct Delivery {
    is_preparing: AtomicBool,
}

impl Delivery {
    /// Awaits work during which no action has the call, such as starting a server or fetching a token.
    pub(crate) async fn preparing<T>(&self, work: impl Future<Output = T>) -> T {
        self.is_preparing.store(true, Ordering::Relaxed);
        let prepared = work.await;
        self.is_preparing.store(false, Ordering::Relaxed);
        prepared
    }

    pub(crate) fn maybe_sent(&self) -> bool {
        !self.is_preparing.load(Ordering::Relaxed)
    }
}
