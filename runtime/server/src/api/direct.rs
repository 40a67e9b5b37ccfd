//! The routes of a gate, for a program that holds the service itself. There is no socket and no credential.

use std::sync::Arc;

use axum::body::Body;
use axum::http::Request;
use axum::routing::post;
use axum::{Extension, Router};
use belay_runtime::Error;
use hyper::service::Service as _;
use hyper_util::service::TowerToHyperService;

use super::{Served, approvals, decide, sessions};
use crate::auth::Caller;

/// Its caller is every party at once, as at the command line.
pub struct Direct(TowerToHyperService<Router>);

impl Direct {
    pub fn new(service: &Served) -> Result<Self, Error> {
        let router = Router::new()
            .route("/v1/decide", post(decide::decide))
            .route("/v1/sessions/{key}/calls", post(sessions::call))
            .route("/v1/sessions/{key}/calls/{call}/result", post(sessions::result))
            .route("/v1/sessions/{key}/messages", post(sessions::message))
            .route("/v1/approvals/{id}", post(approvals::answer))
            .layer(Extension(Arc::new(Caller::new(None, true)?)));
        Ok(Self(TowerToHyperService::new(router.with_state(service.clone()))))
    }

    /// Gives the status and the body that the server would.
    pub async fn post(&self, path: &str, body: String, traceparent: Option<&str>) -> Result<(u16, Vec<u8>), Error> {
        let mut request = Request::post(path);
        if let Some(traceparent) = traceparent {
            request = request.header("traceparent", traceparent);
        }
        let request = request.body(Body::from(body)).map_err(|error| Error::Input(error.to_string()))?;
        let Ok(response) = self.0.call(request).await;
        let status = response.status().as_u16();
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await;
        Ok((status, body.map_err(|error| Error::Input(error.to_string()))?.into()))
    }
}
