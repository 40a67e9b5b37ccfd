//! The first load, and the threads that follow the sources and the store from then on.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use belay_runtime::internal::Revisions;
use belay_runtime::{Disk, Error, Store};
use tokio::sync::{oneshot, watch};

use super::settings::{self, Settings};
use super::source::Source;
use super::track::Track;
use super::{Live, LoadError, Nudges, Role, State};
use crate::metrics::Metrics;
use crate::service::Options;

/// The compiler recurses to its nesting limits.
const STACK: usize = 64 << 20;
/// How soon a replica follows a pin that was set through another.
const CHECK_PIN_EVERY: Duration = Duration::from_secs(1);

impl Live {
    /// Waits for the first load. A fault in a policy leaves it without a revision, and any other is an error.
    pub(crate) async fn start(options: Options, store: Store, metrics: Arc<Metrics>) -> Result<Arc<Self>, LoadError> {
        let config = settings::read_own(&Disk, &options, None)?;
        let settings = Settings::read(&Disk, &options, config.clone(), Default::default(), None)?;

        let (mut tracks, mut sources) = (Vec::new(), Vec::new());
        for (role, flag, setting) in [
            (Role::Enforced, &options.policy, &config.policy.source),
            (Role::Shadow, &options.shadow, &config.policy.shadow),
        ] {
            let nudges = Nudges::new();
            let source = Source::new(flag.as_deref(), setting.as_deref(), &config, &nudges.sender())?;
            if role == Role::Enforced || !matches!(source, Source::Own) {
                sources.push((source.clone(), nudges.sender()));
                let track = Track::new(role, source, nudges);
                track.trust(&Disk, &config)?;
                tracks.push((role, track));
            }
        }

        let keeper = Nudges::new();
        let service = format!("{} {}", options.identity, sources[0].0.name());
        let live = Arc::new(Self {
            options,
            revisions: Revisions::new(store.clone(), &service),
            store,
            metrics,
            current: None.into(),
            activated: watch::Sender::new(()),
            settings: watch::Sender::new(settings),
            config_at_start: config,
            state: Mutex::new(State::default()),
            sources,
            keeper: keeper.sender(),
            kept: Mutex::default(),
            is_closed: false.into(),
        });
        // The pin comes first, so that what it holds back is never in force.
        live.follow_store(keeper).await?;
        for (role, track) in tracks {
            live.follow_source(role, track).await?;
        }
        Ok(live)
    }

    async fn follow_source(self: &Arc<Self>, role: Role, mut track: Track) -> Result<(), LoadError> {
        let live = self.clone();
        in_thread("reload", move |started| {
            let load = track.first_load(&live);
            match load.agents {
                Err(error) if error.is_fatal_at_start() => return drop(started.send(Err(error))),
                _ => live.take(role, load),
            }
            started.send(Ok(())).ok();
            while live.is_open() {
                if let Some(load) = track.next_load(&live) {
                    live.take(role, load);
                }
            }
        })
        .await
    }

    /// It has a thread of its own, so that a store that is down holds up no reload.
    async fn follow_store(self: &Arc<Self>, nudges: Nudges) -> Result<(), LoadError> {
        let live = self.clone();
        in_thread("revisions", move |started| {
            started.send(live.follow_pin().map_err(LoadError::from)).ok();
            let mut was_failing = false;
            while live.is_open() {
                nudges.wait(CHECK_PIN_EVERY);
                let outcome = live.follow_pin().and_then(|()| live.keep_revision());
                if let (Err(error), false) = (&outcome, was_failing) {
                    tracing::warn!("revisions are not kept for now: {error}");
                }
                was_failing = outcome.is_err();
            }
        })
        .await
    }
}

/// Starts a thread that lasts as long as the service, and waits for its word on how it began.
async fn in_thread(
    name: &str,
    work: impl FnOnce(oneshot::Sender<Result<(), LoadError>>) + Send + 'static,
) -> Result<(), LoadError> {
    let (started, heard) = oneshot::channel();
    let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK).spawn(|| work(started));
    thread.map_err(|error| Error::Config(format!("cannot start a thread: {error}")))?;
    heard.await.unwrap_or(Err(LoadError::Bug))
}
