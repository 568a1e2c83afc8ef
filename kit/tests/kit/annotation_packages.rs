//! A package's types are read for the fields of a message, and its safety tags count like the app's own.

use serde_json::json;

use crate::project::{Project, Run};

/// As `tsc --declaration` writes it.
const LIST: &str = "export type ListMsg = {
    type: 'add';
    item: string;
}
/** @humanOnly */
 | {
    type: 'wipe';
};
";
const CARRIED: &str = "@humanOnly is not enforced inside the payload of variant `list`";

fn with_package(index: &str, source: &str) -> Run {
    Project::with(&[
        ("msg.ts", source),
        ("barrel.ts", "export * from 'list'"),
        ("node_modules/list/package.json", r#"{ "exports": { ".": { "types": "./dist/index.d.ts" } } }"#),
        ("node_modules/list/dist/index.d.ts", index),
        ("node_modules/list/dist/msg.d.ts", LIST),
    ])
    .run("annotations msg.ts")
}

fn carrying(index: &str, payload: &str) -> Run {
    let imports = "import type { ListMsg } from 'list'; import type * as list from './barrel'";
    with_package(index, &format!("{imports}\ntype Msg = {{ type: 'list'; msg: {payload} }}"))
}

#[test]
fn a_restricted_message_is_found_however_the_payload_holds_it() {
    let index = format!(
        "{LIST}
        export declare class Queue {{ pending: ListMsg[] }}
        export declare function update(state: string[], msg: ListMsg): string[]
        export declare const actions: {{ make: () => ListMsg }}
        export interface Envelope<T = ListMsg> {{ body: T }}
        export type Result<F> = F extends () => infer R ? R : never"
    );
    for payload in [
        "ListMsg",
        "list.ListMsg",
        "import('list').ListMsg",
        "readonly ListMsg[]",
        "{ deep: { er?: ListMsg | null }[] }",
        "[string, ...ListMsg[]]",
        "{ [id: string]: ListMsg }",
        "{ [K in 'a' | 'b']: ListMsg }",
        "Map<string, ListMsg>",
        "Partial<ListMsg>",
        "Pick<ListMsg, 'type'>",
        "Extract<ListMsg, { type: 'wipe' }>",
        "Exclude<ListMsg, { type: 'add' }>",
        "Record<string, Exclude<ListMsg, { type: 'wipe' }>>",
        "1 extends 1 ? ListMsg : never",
        "list.Envelope",
        "list.Envelope['body']",
        "list.Queue",
        "Parameters<typeof list.update>[1]",
        "ReturnType<typeof list.actions.make>",
        "list.Result<typeof list.actions.make>",
        "string; [more: string]: string | ListMsg",
    ] {
        println!("{payload}");
        carrying(&index, payload).failed(CARRIED);
    }
}

#[test]
fn a_restricted_message_is_found_however_the_package_exports_it() {
    for index in [
        "export * from './msg.js'".to_owned(),
        "import { ListMsg as L } from './msg'; export type { L as ListMsg }".to_owned(),
        "import L = require('./msg'); export type ListMsg = L.ListMsg".to_owned(),
        LIST.replace("export ", ""),
        format!("declare namespace List {{ {LIST} }}\nexport = List"),
        format!("declare module 'list' {{ {LIST} }}"),
        "import { ListMsg as L } from './msg'
         declare namespace all { export { L as Inner } }
         export type ListMsg = all.Inner"
            .to_owned(),
    ] {
        println!("{index}");
        carrying(&index, "ListMsg").failed(CARRIED);
    }
}

#[test]
fn every_kind_of_guard_in_a_package_counts() {
    for tag in ["@requiresConfirm", "@routeGated(\"state.open\")"] {
        let index = LIST.replace("@humanOnly", tag);
        carrying(&index, "ListMsg").failed("is not enforced inside the payload of variant `list`");
        let guarded = format!("/** {tag} */\ntype Msg = {{ type: 'list'; msg: import('list').ListMsg }}");
        with_package(&index, &guarded).clean();
    }
    let index = "export interface ListMsg {\n/** @validates(\"v > 0\") */\ncount: number }";
    let output = carrying(index, "ListMsg").clean();
    assert_eq!(output["msgSchema"]["variants"]["list"]["msg"]["shape"]["count"]["validates"], "v > 0");

    let inheriting = "import type { Admin } from 'list'; interface Msg extends Admin { type: 'ban' }";
    let output = with_package("/** @humanOnly */\nexport interface Admin {}", inheriting).clean();
    assert_eq!(output["annotations"]["ban"]["dispatchMode"], "human-only");
}

#[test]
fn a_restricted_member_can_be_left_out_of_the_payload() {
    for payload in ["Exclude<ListMsg, { type: 'wipe' }>", "Extract<ListMsg, { type: 'add' }>"] {
        assert_eq!(
            carrying(LIST, payload).clean()["msgSchema"]["variants"]["list"]["msg"],
            json!({ "kind": "object", "shape": { "type": { "enum": ["add"] }, "item": "string" } })
        );
    }
    carrying(LIST, "(msg: ListMsg) => void").warned("field `msg` accepts any value");
}

#[test]
fn a_package_cannot_offer_a_variant_of_its_own() {
    let with_member = |index: &str, member: &str| {
        with_package(index, &format!("import type * as list from 'list'\ntype Msg = {member}"))
    };
    let output = with_member(LIST, "{ type: 'a' } | list.ListMsg").warned("agents cannot send `add`, `wipe`");
    assert_eq!(output["msgSchema"]["variants"], json!({ "a": {} }));
    with_member(LIST, "{ type: 'wipe' } | list.ListMsg").failed("@humanOnly would be lost");

    let output =
        with_member("export type Action<T, P> = { type: T; payload: P }", "list.Action<'a', number>");
    assert_eq!(output.clean()["msgSchema"]["variants"], json!({ "a": { "payload": "number" } }));
}

#[test]
fn only_a_fault_that_could_hide_a_guard_is_held_against_a_package() {
    let documented = "/** @example (1 + 2) @warning(careful) */\nexport type ListMsg = string
        /** @validates the form */\nexport type Unused = number";
    carrying(documented, "ListMsg").clean();
    carrying(documented, "list.Unused").failed("@validates: its predicate must follow");
    carrying("export type ListMsg = {", "ListMsg").warned("`ListMsg` was not found in \"list\"");
    carrying(&format!("{LIST} {{"), "ListMsg").failed("does not parse");
}

#[test]
fn an_instance_or_a_vast_type_from_a_package_is_not_written_out() {
    carrying("export interface ListMsg { year: number; format(): string }", "ListMsg")
        .warned("is not plain data");
    let fields: String = (0..501).map(|n| format!("f{n}: string;")).collect();
    carrying(&format!("export type ListMsg = {{ style: {{ {fields} }} }}"), "ListMsg")
        .warned("field `msg.style` accepts any value, as the variant would have more than 500 fields");

    let source = "type Msg = { type: 'a' }; type State = { last: import('list').ListMsg }";
    assert_eq!(with_package(LIST, source).clean()["stateSchema"], json!({ "fields": { "last": "unknown" } }));
}
