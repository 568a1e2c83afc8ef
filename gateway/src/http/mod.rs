//! HTTP as both doors need it: the public listener, layers, bodies and refusals. It knows neither door.

pub mod assets;
pub mod bodies;
mod connection;
mod cors;
mod flood;
mod head;
mod headers;
pub mod listener;
mod origins;
mod readiness;
mod refusals;
mod refused;
mod room;

pub use self::{
    connection::{Connection, OpenConnections},
    cors::cors,
    flood::FloodLimit,
    head::{AddressSource, Head},
    headers::{header_text, strip_bearer},
    origins::Origins,
    readiness::readiness,
    refusals::{CAUSE_HEADER, Nobody, Reason, Refusals, Remembered},
    refused::{Refused, to_the_end},
    room::Room,
};
