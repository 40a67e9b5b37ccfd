//! The library as a program uses it.

#![cfg(test)]

mod logs;
mod project;
