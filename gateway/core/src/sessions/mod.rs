//! MCP sessions, and the handles and bindings that lead from an MCP client to a tab.

mod bindings;
mod early_gate;
mod id;
mod ledger;
mod tool_calls;

pub(crate) use self::early_gate::Guesses;
pub use self::{
    bindings::{Bindings, ConnectRefusal, Connected},
    early_gate::NextCall,
    id::SessionId,
    ledger::{Need, Sessions},
    tool_calls::{Answer, Resumed, ToolCalls},
};
