//! Wakes a thread that would otherwise wait for its next regular turn.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

#[derive(Clone)]
pub(super) struct Nudge {
    wake: SyncSender<()>,
    is_urgent: Arc<AtomicBool>,
}

impl Nudge {
    /// Something may have changed.
    pub(super) fn scan(&self) {
        self.wake.try_send(()).ok();
    }

    /// The files are ready now.
    pub(super) fn urge(&self) {
        self.is_urgent.store(true, Ordering::Relaxed);
        self.scan();
    }
}

pub(super) struct Nudges {
    sender: Nudge,
    woken: Receiver<()>,
}

impl Nudges {
    pub(super) fn new() -> Self {
        let (wake, woken) = sync_channel(1);
        Self { sender: Nudge { wake, is_urgent: Arc::default() }, woken }
    }

    pub(super) fn sender(&self) -> Nudge {
        self.sender.clone()
    }

    /// Gives whether it was urged.
    pub(super) fn wait(&self, longest: Duration) -> bool {
        self.woken.recv_timeout(longest).ok();
        self.sender.is_urgent.swap(false, Ordering::Relaxed)
    }
}
