//! Build-time tools for the authors of apps that lapgate serves.

pub mod annotations;
mod files;
pub mod mcp_app;
mod script;

/// The stack to call this library on: its parsers recurse as deep as their input is nested.
pub const STACK_BYTES: usize = 1 << 30;
