//! The gRPC admin API, and the command that speaks it.

pub mod cli;
mod listings;
mod options;
pub mod service;
mod tables;
