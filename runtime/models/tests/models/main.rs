//! What each provider is sent and how its replies are read, against servers on loopback.

#![cfg(test)]

mod adapting;
mod attachments;
mod doctor;
mod failures;
mod llama;
mod markup;
mod providers;
mod reasoning;
mod recorded;
mod replies;
mod rig;
mod server;
