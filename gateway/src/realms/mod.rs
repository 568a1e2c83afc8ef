//! The realms in force: those of the config file, and those that were applied. Both may change while a replica runs.

mod applied;
mod file;
mod in_force;

pub use self::{
    applied::{AppliedRealms, Denied},
    file::{ConfigFile, load_all},
    in_force::InForce,
};
