use std::path::Path;

use lapgate_kit::annotations::{Roots, Severity, extract};
use rand::prelude::*;
use serde_json::json;

use crate::project::{annotate, message_field, variant_with};

const ROOTS: Roots = Roots { message: "Msg", state: None };

#[test]
fn variant_tags_yield_their_arguments() {
    for (comment, key, expected) in [
        (r#"@intent ("Water the fern")"#, "intent", json!("Water the fern")),
        (r#"@intent(“Tag as "dry"”)"#, "intent", json!(r#"Tag as "dry""#)),
        ("@intent(\"Move pot \n * to shade\")", "intent", json!("Move pot to shade")),
        (r#"@intent("Sow") @intent("Reap")"#, "intent", json!("Sow")),
        ("@intent \n * (\"Sow\")", "intent", json!(null)),
        ("@intent(\n * \"It's \\“dry\\”\",\n * )", "intent", json!("It's “dry”")),
        (r#"@warning("Wipes D:\\beds\new")"#, "warning", json!(r"Wipes D:\beds\new")),
        (r#"@emits("pump", "log", "pump",)"#, "emits", json!(["pump", "log"])),
        (r#"@example({"note": "a]}"})"#, "examples", json!([r#"{"note": "a]}"}"#])),
        (r#"@example({"note": "\"]"})"#, "examples", json!([r#"{"note": "\"]"}"#])),
        ("@example([1,\n *   2])", "examples", json!(["[1, 2]"])),
        (r#"@example([7]) @example("[7]")"#, "examples", json!(["[7]", "[7]"])),
        ("@example\n * sow()", "examples", json!([])),
        (r#"@routeGated("state.tank > 0", "fill it :)")"#, "routeGate", json!("state.tank > 0")),
        (r#"@routeGated("state.tank > 0", "fill it :)")"#, "routeGateReason", json!("fill it :)")),
        ("@humanOnly", "dispatchMode", json!("human-only")),
        ("@agentOnly", "dispatchMode", json!("agent-only")),
        ("@requiresConfirm@alwaysAffordable", "requiresConfirm", json!(true)),
        ("@requiresConfirm@alwaysAffordable", "alwaysAffordable", json!(true)),
        ("@deprecated @see sow */ /** @requiresConfirm", "requiresConfirm", json!(true)),
        (r#"@intent("not @agentOnly") @note("or @agentOnly")"#, "dispatchMode", json!("shared")),
        ("Unlike `@agentOnly`; ask me@agentOnly.example", "dispatchMode", json!("shared")),
    ] {
        assert_eq!(variant_with(comment).clean()["annotations"]["sow"][key], expected, "{comment}");
    }
}

#[test]
fn field_predicates_keep_their_text() {
    for (comment, expected) in [
        (r#"@validates("v !== \"ivy\"")"#, r#"v !== "ivy""#),
        (r#"@validates("/^\w+$/.test(v)")"#, r"/^\w+$/.test(v)"),
    ] {
        let output = message_field(&format!("/** {comment} */ plant: string")).clean();
        assert_eq!(
            output["msgSchema"]["variants"]["sow"]["plant"],
            json!({ "type": "string", "validates": expected })
        );
    }
}

#[test]
fn a_malformed_tag_fails_at_its_at_sign() {
    for (comment, fault) in [
        ("@intent('Sow')", "not a string"),
        ("@example(12)", "not a string"),
        (r#"@intent(“Sow")"#, "unclosed string"),
        (r#"@intent("Sow "now"")"#, "`,` or `)` expected"),
        (r#"@intent("Sow""#, "unclosed call"),
        ("@emits()", "takes 1 or more arguments, not 0"),
        (r#"@warning("a", "b")"#, "takes 1 argument, not 2"),
        (r#"@humanOnly("why")"#, "takes no arguments"),
        ("@example({pot: 3})", "invalid JSON"),
        (r#"@example({"pots": [3})"#, "unbalanced"),
        (r#"@should({"max": 9})"#, "only @example takes bare JSON"),
        (r#"@routeGated("")"#, "does not parse"),
        (r#"@validates("(v < 9")"#, "does not parse"),
        ("@routeGated\n * (\"state.open\")", "must follow on the same line"),
    ] {
        let run = variant_with(comment);
        run.failed("msg.ts:2:7  [agent-annotation-syntax] ");
        run.failed(fault);
    }
}

#[test]
fn every_violation_is_shown_with_its_source_line() {
    let run = annotate(
        "type Msg = (\n  /** é🌱 @intent('a') */\n  | { type: 'a' })\ninterface Other {\n\t/** @should() */\n\tx: 1\n}\n",
    );
    run.failed("");
    assert_eq!(
        run.stderr,
        "msg.ts:2:11  [agent-annotation-syntax] @intent: an argument is not a string; write it in double quotes
      /** é🌱 @intent('a') */
             ^
msg.ts:5:6  [agent-annotation-syntax] @should: takes 1 argument, not 0
    \t/** @should() */
    \t    ^
"
    );
}

#[test]
fn comments_that_do_not_document_types_are_not_checked() {
    annotate(
        "/** @intent('a') */ function f() {}\n/** @example(1) */ const x = 1\n\
         type Msg =\n// @intent('a')\n/* @intent('a') */\n| { type: 'a' }",
    )
    .clean();
}

#[test]
fn a_near_miss_is_ignored_with_a_warning() {
    for (comment, meant) in [
        (r#"@intents("Sow")"#, "@intent"),
        ("@humanonly", "@humanOnly"),
        ("@human-only", "@humanOnly"),
        ("@requireConfirm", "@requiresConfirm"),
        ("@requiresConfirmation", "@requiresConfirm"),
        ("@confirm", "@requiresConfirm"),
        ("@onlyHumans", "@humanOnly"),
        (r#"@gated("state.open")"#, "@routeGated"),
        (r#"@validator("v")"#, "@validates"),
    ] {
        let output = variant_with(comment).warned(&format!("did you mean {meant}?"));
        assert_eq!(output["annotations"]["sow"], output["annotations"]["reap"]);
    }
}

#[test]
fn any_text_survives_quoting() {
    let alphabet: Vec<char> = "ab \"“”\\'()@,{]é🌱*".chars().collect();
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..500 {
        let text: String = (0..rng.random_range(0..12)).map(|_| alphabet.choose(&mut rng).unwrap()).collect();
        let quoted = text.replace('\\', r"\\").replace('"', r#"\""#);
        let source = format!("/** @intent(\"{quoted}\") */ type Msg = {{ type: 'a' }}");
        let schema = extract(Path::new("msg.ts"), &source, ROOTS).schema.unwrap();
        assert_eq!(schema.annotations["a"]["intent"], text);
    }
}

#[test]
fn a_damaged_source_gives_a_schema_or_an_error() {
    let sample: Vec<char> = include_str!("garden.ts").chars().collect();
    let mut rng = StdRng::seed_from_u64(2);
    for _ in 0..500 {
        let mut damaged = sample.clone();
        for _ in 0..rng.random_range(1..4) {
            damaged[rng.random_range(0..sample.len())] = *sample.choose(&mut rng).unwrap();
        }
        let source: String = damaged.into_iter().collect();
        let extraction = extract(Path::new("msg.ts"), &source, ROOTS);
        let failed = extraction.diagnostics.iter().any(|it| it.severity == Severity::Error);
        assert_eq!(extraction.schema.is_none(), failed, "{source}");
    }
}
