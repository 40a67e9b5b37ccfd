//! Runs outlive their processes, on each store.

mod crashes;
mod fleets;
mod formats;
mod ledger;
mod scenarios;
mod services;
mod stores;
