//! The `belay` binary as a user runs it, against servers that each test starts on loopback.

#![cfg(test)]

mod actions;
mod audit;
mod check;
mod examples;
mod models;
mod project;
mod runs;
mod server;
