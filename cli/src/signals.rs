//! Signals, and the process's own limits.

#[cfg(unix)]
mod unix {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    use tokio::signal::unix::{Signal, SignalKind, signal};

    /// Ctrl-C or a service manager's stop. Catching them lets a run end the commands that it started.
    pub(crate) async fn stop(on_hangup_too: bool) {
        let caught = |kind| async move {
            match signal(kind) {
                Ok(mut signals) => drop(signals.recv().await),
                Err(_) => std::future::pending().await,
            }
        };
        tokio::select! {
            () = caught(SignalKind::interrupt()) => {}
            () = caught(SignalKind::terminate()) => {}
            () = caught(SignalKind::hangup()), if on_hangup_too => {}
        }
    }

    pub(crate) struct Hangups(Signal);

    impl Hangups {
        pub(crate) fn catch() -> std::io::Result<Self> {
            signal(SignalKind::hangup()).map(Self)
        }

        pub(crate) async fn next(&mut self) {
            self.0.recv().await;
        }
    }

    /// Each connection and each active run takes a file or two, and the usual soft limit is 1,024.
    pub(crate) fn raise_file_limit() {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted = maximum.unwrap_or(u64::MAX).min(65_536);
        setrlimit(Resource::Nofile, Rlimit { current: current.map(|current| current.max(wanted)), maximum }).ok();
    }
}

#[cfg(not(unix))]
mod other {
    pub(crate) async fn stop(_: bool) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }

    pub(crate) struct Hangups;

    impl Hangups {
        pub(crate) fn catch() -> std::io::Result<Self> {
            Ok(Self)
        }

        pub(crate) async fn next(&mut self) {
            std::future::pending().await
        }
    }

    pub(crate) fn raise_file_limit() {}
}

#[cfg(not(unix))]
pub(crate) use other::{Hangups, raise_file_limit, stop};
#[cfg(unix)]
pub(crate) use unix::{Hangups, raise_file_limit, stop};
