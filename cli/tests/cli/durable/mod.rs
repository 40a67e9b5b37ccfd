//! Runs outlive their processes, on each store.

mod bank;
mod crashes;
mod fleets;
mod formats;
mod ledger;
mod outages;
mod scenarios;
pub(crate) mod services;
mod stores;
mod takeovers;
mod tls;
mod totals;
