//! The tabs whose sockets this replica holds.

mod askers;
mod calls;
mod card_askers;
mod descriptions;
mod ending;
mod inbound;
mod list;
mod pace;
mod records;
mod services;
mod socket;
mod socket_task;
mod state;
mod tab;
mod unsaved;
mod verdict;

pub(crate) use self::{
    calls::TabCall,
    descriptions::Descriptions,
    list::{Registration, Tabs},
    pace::Crowd,
    services::TabServices,
    socket_task::serve,
    state::Outcome,
    tab::Tab,
};
pub use self::{
    ending::Ending,
    socket::{FrameRoom, Incoming, Outgoing, Socket},
};
