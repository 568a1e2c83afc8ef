//! MCP sessions, and the handles and bindings that lead from an MCP client to a tab.

mod bindings;
mod early_gate;
mod id;
mod ledger;
mod reader_notes;
mod tool_calls;

pub use self::{
    bindings::{Bindings, Vouched},
    early_gate::NextCall,
    id::SessionId,
    ledger::{Need, Sessions},
    tool_calls::{Resumed, ToolCalls},
};
pub(crate) use self::{early_gate::Guesses, reader_notes::ReaderNotes};
