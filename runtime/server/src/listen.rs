//! Connections: a bounded number, each with a deadline for its headers, and all finished before the end.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use belay_runtime::internal::Service;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// It bounds an idle connection too, so it is above the minute for which load balancers keep one.
const HEADER_PATIENCE: Duration = Duration::from_secs(75);

/// `is_open`: there is no `[auth]`.
pub async fn bind(address: &str, is_open: bool) -> Result<TcpListener, String> {
    let whole = if address.parse::<u16>().is_ok() { format!("127.0.0.1:{address}") } else { address.into() };
    let found = tokio::net::lookup_host(&whole).await;
    let found: Vec<_> =
        found.map_err(|error| format!("cannot listen on {address}: {error}; write it like 127.0.0.1:8700"))?.collect();
    if is_open && found.iter().any(|each| !each.ip().is_loopback()) {
        return Err(format!(
            "with no [auth] in belay.toml anyone who reaches {address} could approve anything; add [[auth.tokens]], or listen on 127.0.0.1"
        ));
    }
    TcpListener::bind(&found[..])
        .await
        .map_err(|error| format!("cannot listen on {address}: {error}; choose another with --listen"))
}

pub(crate) async fn accept(listener: TcpListener, router: Router, service: &Service) {
    let (places, connections) =
        (Arc::new(Semaphore::new(service.limits().max_connections() as usize)), GracefulShutdown::new());
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(64 << 10);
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
