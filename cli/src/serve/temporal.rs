//! Temporal, which only a build with that feature has.

use std::sync::Arc;

use belay_runtime::internal::{Dispatch, Service};

use crate::{Failure, Outcome};

#[cfg(feature = "temporal")]
pub(super) async fn dispatcher(address: &str, queue: &str) -> Outcome<Dispatch> {
    belay_temporal::dispatcher(address, queue).await.map_err(Failure)
}

#[cfg(feature = "temporal")]
pub(super) async fn work(service: Arc<Service>, address: &str, queue: &str) -> Outcome<()> {
    belay_temporal::work(service, address, queue).await.map_err(Failure)
}

#[cfg(not(feature = "temporal"))]
const ABSENT: &str =
    "this build has no Temporal; install it with `cargo install --locked --path cli --features temporal`";

#[cfg(not(feature = "temporal"))]
pub(super) async fn dispatcher(_: &str, _: &str) -> Outcome<Dispatch> {
    Err(Failure(ABSENT.into()))
}

#[cfg(not(feature = "temporal"))]
pub(super) async fn work(_: Arc<Service>, _: &str, _: &str) -> Outcome<()> {
    Err(Failure(ABSENT.into()))
}
