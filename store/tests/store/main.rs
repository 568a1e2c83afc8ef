//! One contract for both back ends, and a property test that finds them equal.
#![allow(clippy::unwrap_used, clippy::panic)]

mod accounts;
mod administration;
mod equivalence;
mod marks;
mod other_releases;
mod pairings;
mod readers;
mod rig;
mod sessions;
mod storage;
