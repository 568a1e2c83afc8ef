//! The gRPC admin API, and the command that speaks it.

pub mod cli;
mod listings;
pub mod service;
mod tables;
