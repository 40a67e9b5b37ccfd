//! Temporal, which only a build with that feature has.

use std::sync::Arc;

use belay_server::{Dispatch, Service};

#[cfg(not(feature = "temporal"))]
use crate::Failure;
use crate::Outcome;

#[cfg(feature = "temporal")]
pub(super) async fn dispatcher(address: &str, queue: &str) -> Outcome<Dispatch> {
    Ok(belay_temporal::dispatcher(address, queue).await?)
}

#[cfg(feature = "temporal")]
pub(super) async fn work(service: Arc<Service>, address: &str, queue: &str) -> Outcome<()> {
    Ok(belay_temporal::work(service, address, queue).await?)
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
