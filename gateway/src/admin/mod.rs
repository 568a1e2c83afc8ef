//! The gRPC admin API, and the command that speaks it.

pub mod cli;
mod client;
mod listings;
mod options;
mod realm;
mod service;
mod settings;
mod tables;
mod user_commands;

pub use self::{
    client::{Address, Client},
    service::Service,
};
