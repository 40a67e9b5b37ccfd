//! HTTP for actions, MCP and models alike.

pub(crate) use belay_net::*;
use reqwest::header::{HeaderMap, HeaderName};

use crate::config::Server;

pub(crate) fn server_headers(server: &Server) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    if let Some(token) = &server.token_env {
        headers.insert(reqwest::header::AUTHORIZATION, secret_header(&format!("Bearer {}", token.read()?))?);
    }
    for (name, variable) in &server.headers_env {
        headers.insert(
            HeaderName::try_from(name).map_err(|_| format!("{name:?} is not a header name"))?,
            secret_header(&variable.read()?)?,
        );
    }
    Ok(headers)
}
