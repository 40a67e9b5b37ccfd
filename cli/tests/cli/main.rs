//! The `belay` binary as a user runs it, against servers that each test starts on loopback.

#![cfg(test)]

mod actions;
mod audit;
mod authoring;
mod check;
mod costs;
mod durable;
mod eval;
mod examples;
mod import;
mod logs;
mod lsp;
mod manual;
mod memory;
mod models;
mod project;
mod prove;
mod replies;
mod runs;
mod scripts;
mod serve;
mod server;
