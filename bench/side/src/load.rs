//! A load on a server: keep-alive connections that each post the same bodies in turn.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value as Json, json};

use crate::micros;

/// Gives each request's time, the requests a second, and one connection's replies.
pub(crate) fn post(address: &str, path: &str, bodies: &[String], connections: usize) -> Result<Json> {
    let request = |body: &String| {
        format!("POST {path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
    };
    let (requests, started) = (Vec::from_iter(bodies.iter().map(request)), Instant::now());
    let all: Vec<Vec<(f64, String)>> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..connections).map(|_| scope.spawn(|| converse(address, &requests))));
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| anyhow!("a connection panicked"))?)
            .collect::<Result<_>>()
    })?;
    let (rate, times) =
        ((connections * requests.len()) as f64 / micros(started) * 1e6, all.iter().flatten().map(|(time, _)| time));
    Ok(
        json!({ "times": Vec::from_iter(times), "rate": rate, "replies": Vec::from_iter(all[0].iter().map(|(_, reply)| reply)) }),
    )
}

fn converse(address: &str, requests: &[String]) -> Result<Vec<(f64, String)>> {
    let mut stream = BufReader::new(TcpStream::connect(address)?);
    stream.get_ref().set_nodelay(true)?;
    let exchange = |request: &String| {
        let (started, mut head) = (Instant::now(), String::new());
        stream.get_mut().write_all(request.as_bytes())?;
        while stream.read_line(&mut head)? > 2 {}
        let length = head.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        stream.read_exact(&mut body)?;
        ensure!(head.starts_with("HTTP/1.1 200"), "{head}{}", String::from_utf8_lossy(&body));
        Ok((micros(started), String::from_utf8(body)?))
    };
    requests.iter().map(exchange).collect()
}
