//! Any source gives either an error with its place, or a schema whose module is valid JavaScript; and the
//! result is the same with a byte order mark and CRLF.
#![no_main]

use std::{path::Path, sync::LazyLock, thread};

use lapgate_kit::annotations::{Extraction, Roots, Severity, extract};
use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_span::SourceType;

/// How many every module has.
static STATEMENTS: LazyLock<usize> = LazyLock::new(|| {
    count_statements(&read("type Msg = { type: 'a' }").schema.expect("a schema").to_module())
});

fn count_statements(module: &str) -> usize {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, module, SourceType::mjs()).parse();
    assert!(parsed.diagnostics.errors().next().is_none(), "the module does not parse:\n{module}");
    parsed.program.body.len()
}

fn read(source: &str) -> Extraction {
    extract(Path::new("/nonexistent/msg.ts"), source, Roots { message: "Msg", state: None })
}

/// All that a user would see.
fn shown(extraction: &Extraction) -> (Option<String>, Vec<String>) {
    let module = extraction.schema.as_ref().map(|schema| schema.to_module());
    (module, extraction.diagnostics.iter().map(ToString::to_string).collect())
}

fn check(source: &str) {
    let source = source.replace('\r', "");
    let extraction = read(&source);
    let failed = extraction.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    assert_eq!(extraction.schema.is_none(), failed);
    let lines = source.split('\n').count();
    assert!(extraction.diagnostics.iter().all(|diagnostic| (1..=lines).contains(&diagnostic.line)));

    let result = shown(&extraction);
    assert_eq!(result, shown(&read(&format!("\u{feff}{}", source.replace('\n', "\r\n")))));
    if let (Some(module), _) = result {
        assert_eq!(count_statements(&module), *STATEMENTS, "text escaped into the module:\n{module}");
    }
}

libfuzzer_sys::fuzz_target!(|source: &str| {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(lapgate_kit::STACK_BYTES);
        worker.spawn_scoped(scope, || check(source)).expect("a thread");
    });
});
