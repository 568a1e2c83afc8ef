//! Fields whose types are computed from others have their type, or a warning that names them.

use serde_json::{Value, json};

use crate::project::{Run, annotate};

const SHARED: &str = "
    interface Task { id: string; title: string; due?: number | undefined; size: 's' | 'l' }
    type Shape = { k: 'dot'; at: number } | { k: 'line'; at: number; to: number }
    type Patch<T, K extends keyof T> = Partial<Omit<T, K>> & Pick<T, K>
    enum Level { Low, High, Top = 10, Over, Under = -1 }
    const enum Season { Spring = 'spring', Fall = 'fall' }
    enum Flags { A = 1 << 0 }
    const SIZES = ['s', 'm'] as const
    const MORE = [...SIZES, 'l'] as const satisfies readonly string[]
    const LOOSE = ['s', 'm']
    const TABS = [{ id: 'home' }, { id: Season.Fall }] as const
    const Color = { Red: 'red', Blue: 'blue' } as const
    type Color = (typeof Color)[keyof typeof Color]
    const DEFAULTS = { zoom: 1, grid: { on: true } }
    const SPREAD = { ...DEFAULTS, more: 1 }
    declare const CODES: readonly [200, 404]
    namespace Api { export type Id = number; export interface Row { id: Id } }
    class Point { x: number = 0 }
";

fn with_field(field_type: &str) -> Run {
    annotate(&format!("{SHARED} type Msg = {{ type: 'a'; x: {field_type} }}"))
}

fn object(shape: Value) -> Value {
    json!({ "kind": "object", "shape": shape })
}

fn optional(of: &str) -> Value {
    json!({ "type": of, "optional": true })
}

#[test]
fn a_computed_type_is_described() {
    let one_of = |values: Value| json!({ "enum": values });
    for (source, expected) in [
        ("Pick<Task, 'id' | 'due'>", object(json!({ "id": "string", "due": optional("number") }))),
        ("Omit<Task, 'id' | 'due' | 'size' | 'absent'>", object(json!({ "title": "string" }))),
        ("Partial<Pick<Task, 'id'>>", object(json!({ "id": optional("string") }))),
        ("Required<Pick<Task, 'due'>>", object(json!({ "due": "number" }))),
        ("Readonly<Pick<Task, 'id'>>", object(json!({ "id": "string" }))),
        (
            "Patch<Pick<Task, 'id' | 'title'>, 'id'>",
            object(json!({ "title": optional("string"), "id": "string" })),
        ),
        ("Omit<Shape, 'at'>", object(json!({ "k": one_of(json!(["dot", "line"])) }))),
        ("Record<Season, number>", object(json!({ "spring": "number", "fall": "number" }))),
        ("keyof Task", one_of(json!(["id", "title", "due", "size"]))),
        ("keyof Shape", one_of(json!(["k", "at"]))),
        ("Exclude<keyof Task, 'id' | 'due'>", one_of(json!(["title", "size"]))),
        ("Extract<Shape, { k: 'line' }>['to']", json!("number")),
        ("Task['id']", json!("string")),
        ("Task['id' | 'title']", json!("string")),
        ("Task['due']", optional("number")),
        ("NonNullable<Task['due']>", json!("number")),
        ("Task['size'][]", json!({ "kind": "array", "element": one_of(json!(["s", "l"])) })),
        ("Task[][number]['id']", json!("string")),
        ("Level", one_of(json!([0, 1, 10, 11, -1]))),
        ("Season", one_of(json!(["spring", "fall"]))),
        ("Level.High | Level.Top", one_of(json!([1, 10]))),
        ("keyof typeof Season", one_of(json!(["Spring", "Fall"]))),
        ("(typeof SIZES)[number]", one_of(json!(["s", "m"]))),
        ("(typeof SIZES)[1]", one_of(json!(["m"]))),
        ("(typeof MORE)[number]", one_of(json!(["s", "m", "l"]))),
        ("(typeof LOOSE)[number]", json!("string")),
        ("(typeof TABS)[number]['id']", one_of(json!(["home", "fall"]))),
        ("(typeof CODES)[number]", one_of(json!([200, 404]))),
        ("Color", one_of(json!(["red", "blue"]))),
        ("typeof DEFAULTS.grid", object(json!({ "on": "boolean" }))),
        ("Api.Row", object(json!({ "id": "number" }))),
    ] {
        assert_eq!(with_field(source).clean()["msgSchema"]["variants"]["a"]["x"], expected, "{source}");
    }
}

#[test]
fn a_field_that_stays_unchecked_is_named() {
    for source in [
        "Date",
        "Date | null",
        "Point",
        "Flags",
        "object",
        "[number, number]",
        "string | number",
        "Record<string, number>",
        "ReturnType<typeof make>",
        "Pick<Missing, 'id'>",
        "Task['absent']",
        "(typeof MORE)[1]",
        "keyof typeof SPREAD",
        "keyof { [key: string]: 1 }",
        "Exclude<boolean, true>",
        "{ [K in keyof Task]: 1 }",
        "Task extends object ? 1 : 2",
    ] {
        let output = with_field(source).warned("field `x` accepts any value");
        assert_eq!(output["msgSchema"]["variants"]["a"]["x"], "unknown", "{source}");
    }
    with_field("Date[]").warned("field `x[]` accepts any value");
    with_field("{ when: Date }").warned("field `when` accepts any value");
    with_field("{ [key: string]: number }").warned("field `x` is only partly checked");
    annotate("interface A extends Missing {}; type Msg = { type: 'a'; x: A }")
        .warned("field `x` is only partly checked");
}

#[test]
fn a_field_that_is_meant_to_be_open_or_is_guarded_needs_no_warning() {
    for source in ["unknown", "any", "unknown[]", "any | null", "{ data: unknown }", "undefined"] {
        with_field(source).clean();
    }
    annotate("/** @humanOnly */\ntype Msg = { type: 'a'; x: Date }").clean();
    annotate("type Msg = { type: 'a'\n/** @validates(\"v.when\") */\nx: { when: Date } }").clean();
}

#[test]
fn a_validator_goes_wherever_its_property_does() {
    let with = |field: &str| {
        let source = format!(
            "interface Task {{ id: string\n/** @validates(\"v !== ''\") */\ntitle: string }}
             type Title = Task['title']
             type Msg = {{ type: 'a'; x: {field} }}"
        );
        annotate(&source).clean()["msgSchema"]["variants"]["a"]["x"].take()
    };
    assert_eq!(with("Partial<Task>")["shape"]["title"]["validates"], "v !== ''");
    assert_eq!(with("Title")["validates"], "v !== ''");
    assert_eq!(with("Omit<Task, 'title'>"), object(json!({ "id": "string" })));
}

#[test]
fn an_operator_never_strips_a_variant_of_its_restriction() {
    let declared = "/** @humanOnly */\ntype Wipe = { type: 'wipe'; id: string }
        type All = { type: 'open' } | Wipe | { type: 'other' }
        interface Table {\nopen: { type: 'open' }\n/** @humanOnly */\nwipe: { type: 'wipe' } }";
    let with = |message: &str| annotate(&format!("{declared}\ntype Msg = {message}"));
    for message in
        ["Omit<Wipe, 'id'>", "Required<All>", "Exclude<All, { type: 'other' }>", "Table[keyof Table]"]
    {
        assert_eq!(with(message).json()["annotations"]["wipe"]["dispatchMode"], "human-only", "{message}");
    }
    for member in ["{ type: Wipe['type'] }", "{ type: keyof Table }"] {
        let output =
            with(&format!("{{ type: 'a' }} | {member}")).warned("taken from a type with safety tags");
        assert_eq!(output["msgSchema"]["variants"], json!({ "a": {} }));
    }
    annotate("type A = { type: 'a'\n/** @humanOnly */\nid: string }; type Msg = Required<A>")
        .failed("has no effect here");
}

#[test]
fn a_recursive_generic_type_comes_to_an_end() {
    annotate("type Tree<T> = { item: T; next?: Partial<Tree<T[]>> }; type Msg = { type: 'a'; x: Tree<1> }")
        .warned("named types deep");
}
