//! The rules of lapgate, with no HTTP server, config file or metrics registry.
//!
//! A door turns a request into a [`principal::Principal`] and hands it to a service, which decides the rest.
//! [`replica::Replica`] builds what realms share, and [`services`] what each has. The outside world
//! comes in through traits: the store's, [`relay::Network`], [`tabs::Socket`], [`meter::Meter`] and
//! [`audit::Sink`]. `docs/architecture.md` follows one call through the modules.

mod allocations;
mod answers;
pub mod audit;
pub mod buffers;
pub mod caller;
pub mod calls;
pub mod catalog;
mod clock;
mod drain;
pub mod fleet;
pub mod held_modes;
mod journal;
pub mod keyring;
mod lease;
pub mod life;
pub mod limiter;
pub mod meter;
mod owners;
pub mod pairings;
pub mod principal;
pub mod quotas;
pub mod realm;
pub mod realms;
pub mod refusal;
pub mod refusal_log;
pub mod relay;
pub mod replica;
pub mod secret;
mod secret_index;
pub mod services;
pub mod sessions;
pub mod sign_in;
pub mod signed;
pub mod sockets;
mod storage;
pub mod tabs;
pub mod traces;
mod users;
