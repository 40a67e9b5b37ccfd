//! The engine, driven by a simulated host with a scripted model and a clock of its own.

#![cfg(test)]

mod any_model;
mod approvals;
mod backtracking;
mod doors;
mod expressions;
mod facts;
mod failures;
mod funnel;
mod gate;
mod layers;
mod memory;
mod models;
mod origins;
mod plans;
mod planted;
mod prompts;
mod repeats;
mod research;
mod rounds;
mod sub_agents;
mod totals;
mod user;
mod world;
mod writes;
