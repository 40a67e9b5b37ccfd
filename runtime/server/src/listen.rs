//! Connections: a bounded number, each with a deadline for its headers, and all finished before the end.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::service::Service;

/// It bounds an idle connection too, so it is above the minute for which load balancers keep one.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

#[derive(Debug, thiserror::Error)]
pub enum ListenError {
    #[error("cannot listen on {0}: {1}; write it like 127.0.0.1:8700")]
    Address(String, io::Error),
    #[error(
        "with no [auth] in belay.toml anyone who reaches {0} could approve anything; add [[auth.tokens]], or listen on 127.0.0.1"
    )]
    Exposed(String),
    #[error("cannot listen on {0}: {1}; choose another with --listen")]
    Unavailable(String, io::Error),
}

/// Listens, and logs the URL of `route`. An address may be only a port.
pub async fn bind(service: &Service, address: &str, route: &str) -> Result<TcpListener, ListenError> {
    let whole = if address.parse::<u16>().is_ok() { format!("127.0.0.1:{address}") } else { address.into() };
    let found = tokio::net::lookup_host(&whole).await.map_err(|error| ListenError::Address(address.into(), error))?;
    let found = Vec::from_iter(found);
    if service.settings().access.is_open() && found.iter().any(|each| !each.ip().is_loopback()) {
        return Err(ListenError::Exposed(address.into()));
    }
    let unavailable = |error| ListenError::Unavailable(address.into(), error);
    let listener = TcpListener::bind(&found[..]).await.map_err(unavailable)?;
    tracing::info!("listening on http://{}{route}", listener.local_addr().map_err(unavailable)?);
    Ok(listener)
}

pub(crate) async fn accept(listener: TcpListener, router: Router, service: &Service) {
    let places = Arc::new(Semaphore::new(service.limits().max_connections() as usize));
    let connections = GracefulShutdown::new();
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(64 << 10);
    loop {
        // Past the limit, new connections wait in the system's own bounded queue.
        let (place, accepted) = tokio::select! {
            next = async { (places.clone().acquire_owned().await, listener.accept().await) } => next,
            () = service.stopping() => break,
        };
        let Ok((stream, _)) = accepted else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let served =
            connections.watch(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone())));
        tokio::spawn(async move { drop((served.await, place)) });
    }
    drop(listener);
    tokio::time::timeout(service.limits().grace(), connections.shutdown()).await.ok();
}
