//! What lapgate says on the wire. No I/O.

pub mod forwarded;
pub mod frames;
pub mod json;
pub mod jsonrpc;
pub mod lap;
pub mod quota;

/// The admin API.
pub mod admin {
    tonic::include_proto!("lapgate.admin.v1");

    /// The encoded descriptors, for gRPC reflection.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/admin.bin"));
}

/// The relay between replicas.
pub mod relay {
    tonic::include_proto!("lapgate.relay.v1");
}
