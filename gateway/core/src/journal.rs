//! A tab may keep a journal of the messages that it has seen. It runs each once, however often it is sent.
//!
//! A socket's id says whether its tab does. The gate gives that id with every call, so a caller knows it at no cost,
//! even once the replica that held the socket has died.

use lapgate_proto::{json::Fields, lap::Call};
use lapgate_store::SocketId;
use uuid::{Uuid, Version};

pub fn new_socket_id(has_journal: bool) -> SocketId {
    if has_journal { Uuid::new_v8(rand::random()) } else { Uuid::new_v4() }
}

pub fn is_kept_on(socket: SocketId) -> bool {
    socket.get_version() == Some(Version::Custom)
}

/// Ids sort by time, so that a journal can tell which of them it may have forgotten.
pub fn new_message_id() -> Uuid {
    Uuid::now_v7()
}

/// A message as it goes to a journal. `is_resent` if it may have arrived before.
pub fn with_id(message: &Call, id: Uuid, is_resent: bool) -> Option<Call> {
    let Call::Message { args, variant, timeout } = message else { return None };
    let args = Fields::parse(args)?.filtered(|key, _| key != "messageId" && key != "resent");
    let args = args.value("messageId", id).value("resent", is_resent).finish();
    Some(Call::Message { args, variant: variant.clone(), timeout: *timeout })
}

/// Whether the caller counts on a journal to know its message again.
pub fn is_needed_by(call: &Call) -> bool {
    let Call::Message { args, .. } = call else { return false };
    let key = Fields::parse(args).and_then(|args| args.get("idempotencyKey"));
    key.is_some_and(|key| key.is_truthy())
}
