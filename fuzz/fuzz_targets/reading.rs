//! Whatever a tab answers, a tool's result is JSON within its budget. The input is the tool's arguments on the first
//! line, and then the answer.
#![no_main]

use futures_util::FutureExt;
use lapgate_fuzz::assert_json;
use lapgate_mcp::{
    invocation::{Action, Invocation},
    reading::{Budget, Reader, Tab},
    results::ToolResult,
    tools::TOOLS,
};
use lapgate_proto::{
    json::{Fields, Raw},
    lap::Call,
};

struct Answering<'a>(&'a str);

impl Tab for Answering<'_> {
    async fn ask(&mut self, _: &Call) -> ToolResult {
        Ok(self.0.into())
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((arguments, answer)) = input.split_once('\n') else { return };
    let (Some(arguments), Some(answer)) = (Fields::parse(arguments), Raw::parse(answer)) else { return };
    // The realm's budget is then the one that applies.
    let arguments = arguments.filtered(|name, _| !["budget", "forView"].contains(&name)).finish();
    let mut reader = Reader::default();
    for tool in &TOOLS {
        let Ok(Invocation { action, request, .. }) = Invocation::new(tool, Raw::parse(&arguments)) else {
            continue;
        };
        let request = request.under(&reader, Some(Budget::of(Budget::FLOOR)));
        let result = match action {
            Action::Call { call, .. } => {
                request.read(&mut Answering(answer.json()), &call, &mut reader).now_or_never()
            }
            Action::Connect { .. } => request.connected(answer.json(), "lgh_", &mut reader).now_or_never(),
            Action::Disconnect { .. } => continue,
        };
        let result = result.expect("a short answer is cut at once").expect("the tab answered");
        assert_json(&result);
        assert!(result.len() <= Budget::FLOOR, "{} gave {} bytes: {result}", tool.name, result.len());
    }
});
