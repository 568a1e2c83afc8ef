use serde_json::{Value, json};

use crate::project::{annotate, message_field};

const SHARED: &str = "
    interface Pot { size: number }
    interface Tall extends Pot { 'height-cm': number }
    type Light = 'sun' | 'shade'
    type Boxed<T, U = T> = { item: T; spare: U }
    enum Season { Spring = 'spring' }
";

fn described(field_type: &str) -> (Value, Value) {
    let source =
        format!("{SHARED} type Msg = {{ type: 'a'; x: {field_type} }}; type State = {{ x: {field_type} }}");
    let mut output = annotate(&source).json();
    (output["msgSchema"]["variants"]["a"]["x"].take(), output["stateSchema"]["fields"]["x"].take())
}

#[test]
fn each_kind_of_type_has_its_two_descriptions() {
    let unknown = || json!("unknown");
    let strings = |values: &[&str]| json!({ "kind": "enum", "values": values });
    let union = |of: Value| json!({ "kind": "union", "of": of });
    let array = |element: Value| json!({ "kind": "array", "element": element });
    let list = |of: Value| json!({ "kind": "array", "of": of });
    let shape = |shape: Value| json!({ "kind": "object", "shape": shape });
    let object = |fields: Value| json!({ "kind": "object", "fields": fields });
    let tall = json!({ "size": "number", "height-cm": "number" });
    let boxed = json!({ "item": "string", "spare": "string" });
    for (source, message, state) in [
        ("boolean", json!("boolean"), json!("boolean")),
        ("'sun'", json!({ "enum": ["sun"] }), strings(&["sun"])),
        ("Light", json!({ "enum": ["sun", "shade"] }), strings(&["sun", "shade"])),
        ("true", json!({ "enum": [true] }), unknown()),
        ("(1 | 7.5)[]", array(json!({ "enum": [1, 7.5] })), list(union(json!(["unknown", "unknown"])))),
        ("Array<string>", array(json!("string")), list(json!("string"))),
        ("readonly string[]", array(json!("string")), unknown()),
        ("ReadonlyArray<string>", array(json!("string")), unknown()),
        ("Tall", shape(tall.clone()), object(tall)),
        ("Boxed<string>", shape(boxed.clone()), object(boxed)),
        ("string | null", unknown(), union(json!(["string", "null"]))),
        ("null | (string | number)", unknown(), union(json!(["string", "number", "null"]))),
        ("'a' | 1", unknown(), union(json!([strings(&["a"]), "unknown"]))),
        (
            "string | undefined",
            json!({ "type": "string", "optional": true }),
            json!({ "kind": "optional", "of": "string" }),
        ),
        (
            "string | null | undefined",
            json!({ "type": "unknown", "optional": true }),
            json!({ "kind": "optional", "of": union(json!(["string", "null"])) }),
        ),
        (
            "{k:'in'} | {k:'out'; row:number}",
            json!({ "kind": "discriminated-union", "discriminant": "k", "variants": { "in": {}, "out": { "row": "number" } } }),
            union(json!([
                object(json!({ "k": strings(&["in"]) })),
                object(json!({ "k": strings(&["out"]), "row": "number" })),
            ])),
        ),
        ("string & { __brand: 'id' }", json!("string"), unknown()),
        ("string & { brand: 'id' }", unknown(), unknown()),
        ("Date", unknown(), unknown()),
        ("Record<string, Pot>", unknown(), unknown()),
        ("[number, number]", unknown(), unknown()),
        ("Season", json!({ "enum": ["spring"] }), strings(&["spring"])),
        ("-1", json!({ "enum": [-1] }), unknown()),
        ("'a' | (string & {})", json!("string"), union(json!([strings(&["a"]), "unknown"]))),
        ("Pot & { id: string }", shape(json!({ "size": "number", "id": "string" })), unknown()),
        ("Pick<Tall, 'size'>", shape(json!({ "size": "number" })), object(json!({ "size": "number" }))),
        ("keyof Pot", json!({ "enum": ["size"] }), strings(&["size"])),
        ("Pot['size']", json!("number"), json!("number")),
    ] {
        assert_eq!(described(source), (message, state), "{source}");
    }
}

#[test]
fn a_nested_union_is_told_apart_by_the_first_property_that_can() {
    let (message, _) = described("{ a: 'x'; b: 'one' } | { a: 'x'; b: 'two' }");
    assert_eq!(message["discriminant"], "b");
}

#[test]
fn a_field_with_extras_is_wrapped_at_any_depth() {
    let output = message_field("dose: {\n/** @should(\"Dose\") */\nml?: number }").clean();
    assert_eq!(
        output["msgSchema"]["variants"]["sow"]["dose"]["shape"]["ml"].to_string(),
        r#"{"type":"number","optional":true,"priority":"should","hint":"Dose"}"#
    );
}

#[test]
fn a_field_whose_type_was_not_found_is_reported_until_it_has_a_validator() {
    let with = |comment: &str| {
        annotate(&format!(
            "import type {{ Bed }} from './gone'\ntype Msg = {{ type: 'a'\n{comment}\nbed: Bed }}"
        ))
    };
    with("").warned("field `bed` accepts any value");
    with(r#"/** @validates("v !== null") */"#).clean();
}

#[test]
fn references_are_followed_five_deep_in_messages_and_six_in_state() {
    let output = annotate("type N = { n: N }; type Msg = { type: 'a'; n: N }; type State = { n: N }")
        .warned("field `n` accepts any value, as it is more than 5 named types deep");
    assert_eq!(output["msgSchema"].to_string().matches("shape").count(), 5);
    assert_eq!(output["stateSchema"].to_string().matches("object").count(), 6);
}

#[test]
fn variants_are_found_however_they_are_written() {
    let output = annotate(
        "const ADD = 'const' as const
         enum Kind { One = 'enum' }
         interface Base { id: string }
         interface Derived extends Base { type: 'interface' }
         interface Derived { merged: boolean }
         type Action<T, P> = { type: T } & P
         type Msg = Derived | (Base & ({ type: 'left' } | { 'type': 'right' })) | Action<'generic', Base> | never
           | Readonly<{ type: 'readonly' }> | { type: 'up' | 'down' } | { type: typeof ADD } | { type: Kind.One }",
    )
    .clean();
    assert_eq!(
        output["msgSchema"].to_string(),
        json!({ "discriminant": "type", "variants": {
            "interface": { "id": "string", "merged": "boolean" },
            "left": { "id": "string" },
            "right": { "id": "string" },
            "generic": { "id": "string" },
            "readonly": {}, "up": {}, "down": {}, "const": {}, "enum": {},
        }})
        .to_string()
    );
}

#[test]
fn skipped_members_and_duplicates_are_reported() {
    let run =
        annotate("type Msg = { type: 'a'; first: 1 } | { type: 'a' } | { type: string } | Missing | string");
    run.warned("variant `a` is declared again");
    run.warned("no `type` that is a string literal");
    run.warned("cannot describe `Missing`");
    annotate("type Msg = { type: 'a' } & Omit<X, 'y'>")
        .warned("this part are left out: lapgate-kit cannot describe `Omit`");
    let output = run.warned("cannot describe this kind of type");
    assert_eq!(output["msgSchema"]["variants"], json!({ "a": { "first": { "enum": [1] } } }));
}

#[test]
fn a_bare_variant_has_the_full_annotation_and_the_known_hash() {
    assert_eq!(
        annotate("type Msg = { type: 'ping' }").clean(),
        json!({
            "msgSchema": { "discriminant": "type", "variants": { "ping": {} } },
            "stateSchema": null,
            "annotations": { "ping": {
                "intent": null, "warning": null, "examples": [], "emits": [], "routeGate": null,
                "routeGateReason": null, "requiresConfirm": false, "alwaysAffordable": false, "dispatchMode": "shared",
            }},
            "schemaHash": "a47f09edebb54283ac8f672162a6d0c8",
        })
    );
}

#[test]
fn types_without_end_are_refused() {
    annotate("type A = B; type B = A; type Msg = A").failed("defined in terms of itself");
    annotate("type A = Pick<A, 'x'>; type Msg = A").failed("defined in terms of itself");
    annotate("import A = A.B; type Msg = A").failed("has no variant");
    let doubling: String = (0..40).map(|n| format!("type T{n} = T{0} | T{0};", n + 1)).collect();
    annotate(&format!("{doubling} type T40 = never; type Msg = T0")).failed("too large");
    annotate(&format!("type Msg = {}", "(".repeat(100_000))).failed("nested more than 500 deep");
}
