//! On every route a call survives the relay and keeps to the time limit, and the type of message that the
//! gateway checks is the one that the tab will read.
#![no_main]

use lapgate_fuzz::{assert_json, tree};
use lapgate_proto::{
    frames,
    lap::{Call, MAX_TIMEOUT, Route},
};

libfuzzer_sys::fuzz_target!(|body: &str| {
    for route in Route::ALL {
        let Ok(call) = Call::parse(route, body) else { continue };
        let relayed = call.body();
        assert_json(&relayed);
        assert_eq!(call.route(), route);
        assert_eq!(Call::parse(route, &relayed).as_ref(), Ok(&call));
        assert!(call.deadline().as_secs() <= MAX_TIMEOUT.as_secs() + 1);

        let frame = match &call {
            Call::Read { args, .. } | Call::Message { args, .. } => frames::rpc("id", "tool", args),
            Call::Wait { path, .. } => frames::watch("id", path.as_deref()),
            Call::Narrate { text, intent } => frames::narration(0, 0, text, intent.as_deref()),
            Call::ConfirmResult { id, .. } => frames::confirm_expire(id),
            Call::Describe | Call::Observe | Call::RecentActions { .. } => continue,
        };
        assert_json(&frame);
        let (Some(frame), Some(sent)) = (tree(&frame), tree(body)) else { continue };
        assert_eq!(frame["args"]["msg"]["type"].as_str(), call.variant());
        if call.variant().is_some() {
            assert_eq!(frame["args"]["msg"], sent["msg"]);
        }
        let is_clamped = |ms: u64| u128::from(ms) <= MAX_TIMEOUT.as_millis();
        assert!(frame["args"].get("timeoutMs").is_none_or(|ms| ms.as_u64().is_some_and(is_clamped)));
    }
});
