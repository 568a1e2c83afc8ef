//! What lapgate says on the wire. No I/O.

pub mod forwarded;
pub mod frames;
pub mod json;
pub mod jsonrpc;
pub mod lap;
pub mod lap_error;
pub mod pattern;
pub mod policy;
pub mod quota;
pub mod quota_keys;
pub mod text;

/// The admin API.
pub mod admin {
    tonic::include_proto!("lapgate.admin.v1");

    /// The encoded descriptors, for gRPC reflection.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/admin.bin"));
}

/// The relay between replicas.
pub mod relay {
    tonic::include_proto!("lapgate.relay.v1");

    const MAX_DETAIL_BYTES: usize = 4096;

    impl From<failure::Kind> for Failure {
        fn from(kind: failure::Kind) -> Self {
            Self { kind: kind.into(), ..Self::default() }
        }
    }

    impl Failure {
        pub fn of_app(code: &str, detail: Option<&str>) -> Self {
            let detail = detail.map(|text| text[..text.floor_char_boundary(MAX_DETAIL_BYTES)].to_owned());
            Self { kind: failure::Kind::App.into(), code: code.to_owned(), detail }
        }

        /// The replica that would have to hold the call or its answer has no memory to spare.
        pub fn no_room() -> Self {
            Self { kind: failure::Kind::Busy.into(), code: "no-room".into(), detail: None }
        }

        pub fn internal(detail: &str) -> Self {
            Self { kind: failure::Kind::Garbled.into(), ..Self::of_app("internal", Some(detail)) }
        }
    }
}
