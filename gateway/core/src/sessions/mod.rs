//! MCP sessions, and the handles and bindings that lead from an MCP client to a tab.

mod bindings;
mod client_names;
mod guesses;
mod id;
mod ledger;
mod reader_notes;
mod tool_calls;

pub use self::{
    bindings::{Bindings, Vouched},
    guesses::NextCall,
    id::SessionId,
    ledger::{Need, Sessions},
    tool_calls::{Resumed, ToolCalls},
};
pub(crate) use self::{client_names::ClientNames, guesses::Guesses, reader_notes::ReaderNotes};
