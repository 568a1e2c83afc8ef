//! The MCP endpoint.

pub mod endpoint;
