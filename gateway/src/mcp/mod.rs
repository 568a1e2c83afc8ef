//! MCP: the protocol and the tools, which the endpoint and the bridge share, and the endpoint itself.

pub mod apps;
pub mod cancel;
pub mod endpoint;
pub mod exchange;
pub mod invocation;
mod prompt;
pub mod results;
pub mod revision;
pub mod server;
pub mod tools;
