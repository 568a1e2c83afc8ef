//! The gRPC admin API, and the command that speaks it.

pub mod cli;
pub mod service;
mod tables;
