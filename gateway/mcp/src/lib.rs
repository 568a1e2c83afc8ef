//! The MCP protocol and the tool table, which the endpoint and the bridge share.
//!
//! A message becomes an [`exchange::Exchange`]. This crate answers those that need no tab. For a tool call it
//! gives an [`invocation::Invocation`], which the endpoint or the bridge runs, and words the result.

pub mod apps;
mod arguments;
pub mod cancel;
pub mod errors;
pub mod exchange;
pub mod invocation;
mod prompt;
pub mod reading;
pub mod results;
pub mod revision;
pub mod server;
pub mod tools;
