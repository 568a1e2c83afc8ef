//! A safety tag takes effect or is reported, wherever it stands.

use crate::project::{annotate, message_field, variant_with};

#[test]
fn human_only_is_read_wherever_its_target_is_plain() {
    for source in [
        "type Msg = { type: 'open' }\n | /** @humanOnly */ { type: 'wipe' }",
        "type Msg = { type: 'open' }\n | /** @humanOnly */\n { type: 'wipe' }",
        "type Msg = /** @humanOnly */ { type: 'wipe' } | { type: 'open' }",
        "type Msg = /** @humanOnly */\n | { type: 'wipe' }\n | { type: 'open' }",
        "type Msg = { type: 'open' } | { /** @humanOnly */ type: 'wipe' }",
        "type Msg = { type: 'open' }\n /** @humanOnly */\n // why\n | ({ type: 'x' } | { type: 'wipe' })",
        "type Wipe = { type: 'wipe' }\ntype Msg = { type: 'open' }\n /** @humanOnly */\n | Wipe",
        "/** @humanOnly */\nexport type Wipe = { type: 'wipe' }\ntype Msg = { type: 'open' } | Wipe",
        "/** @humanOnly */\ninterface Admin {}\ninterface Wipe extends Admin { type: 'wipe' }\n\
         type Msg = { type: 'open' } | Wipe",
        "type Of<T> = { type: T }\ntype Msg = Of<'open'>\n /** @humanOnly */\n | Of<'wipe'> & { id: string }",
    ] {
        let output = annotate(source).clean();
        assert_eq!(output["annotations"]["wipe"]["dispatchMode"], "human-only", "{source}");
        assert_eq!(output["annotations"]["open"]["dispatchMode"], "shared", "{source}");
    }
}

#[test]
fn a_tag_that_could_mean_either_neighbour_fails() {
    for source in [
        "type Msg =\n | { type: 'a' } /** @humanOnly */\n | { type: 'b' }",
        "type Msg =\n { type: 'a' } | /** @humanOnly */\n { type: 'b' }",
        "type Msg =\n | { type: 'a' }\n | { type: 'b' } /** @humanOnly */\nconst x = 1",
        "type Msg = { type: 'a'\n x: number; /** @validates(\"v > 0\") */\n y: number }",
    ] {
        annotate(source).failed("could belong to what precedes it or to what follows");
    }
}

#[test]
fn a_safety_tag_that_cannot_take_effect_fails() {
    for source in [
        "type Msg = { type: 'a'\n /** @humanOnly */\n id: string }",
        "type Msg = { type: 'a'\n /** @requiresConfirm */\n }",
        "type Msg =\n /** @validates(\"v\") */\n | { type: 'a' }",
        "type Msg = { type: 'a' }\n /** @humanOnly */\n | Missing",
        "/** @validates(\"v > 0\") */\ntype Count = number\ntype Msg = { type: 'a'; n: Count }",
        "type Msg = { type: 'a'; at: string | {\n /** @validates(\"v > 0\") */\n x: number } }",
    ] {
        annotate(source).failed("has no effect here");
    }
    annotate("type Msg = { type: 'a' }\n /** @humanOnly */\n | { type: 'a' }")
        .failed("@humanOnly would be lost");
    variant_with("@humanOnly @agentOnly").failed("both @humanOnly and @agentOnly");
}

#[test]
fn a_safety_tag_outside_the_message_type_is_warned_of() {
    for (source, warning) in [
        ("type Msg =\n // @humanOnly\n | { type: 'a' }", "only /** */ comments are read"),
        ("type Msg = { type: 'a' }\n/** @humanOnly */\nfunction wipe() {}", "it is not on a type"),
        (
            "type Msg = { type: 'a' }\n/** @humanOnly */\ntype Wipe = { type: 'wipe' }",
            "not read as part of `Msg`",
        ),
        (
            "/** @routeGated(\"state.a\") @routeGated(\"state.b\") */\ntype Msg = { type: 'a' }",
            "only the first counts",
        ),
    ] {
        annotate(source).warned(warning);
    }
}

#[test]
fn a_restricted_message_cannot_ride_in_an_open_one() {
    let with_wrapper = |tag: &str, payload: &str| {
        annotate(&format!(
            "type Msg =\n /** @requiresConfirm */\n | {{ type: 'wipe' }}\n /** {tag} */\n | {{ type: 'batch'; of: {payload} }}"
        ))
    };
    for payload in ["Msg[]", "Msg | null", "[Msg, Msg]", "Record<string, Msg>"] {
        with_wrapper("", payload)
            .failed("@requiresConfirm is not enforced inside the payload of variant `batch`");
    }
    with_wrapper("@requiresConfirm", "Msg[]").warned("field `of[]` accepts any value");
    with_wrapper("@humanOnly", "Msg[]").clean();
    with_wrapper("", "Msg['type']").clean();
}

#[test]
fn a_group_shares_its_restrictions_but_not_its_intent() {
    let source = "/** @requiresConfirm @intent(\"Tidy\") */\ntype Msg = { type: 'a' } | { type: 'b' }";
    let output = annotate(source).warned("@intent has no effect here");
    assert_eq!(output["annotations"]["b"]["requiresConfirm"], true);
    assert!(output["annotations"]["b"]["intent"].is_null());
}

#[test]
fn a_predicate_is_one_expression_over_known_names() {
    let validating = |text: &str| message_field(&format!("/** @validates(\"{text}\") */ tags: string[]"));
    for (text, fault) in [
        ("v) || (v", "one expression"),
        ("v); (v", "one expression"),
        ("v) // ", "one expression"),
        ("/(/.test(v)", "does not parse"),
        ("value.length > 0", "`value` is not defined"),
        ("eval(v)", "`eval` is not defined"),
        ("v.lenght > 0", "`v` has no property `lenght`"),
        ("v.length = 0", "assigns to `v`"),
        ("v => v.length > 0", "is a function"),
    ] {
        validating(text).failed(fault);
    }
    validating("new Set(v).size === v.length && v.every((v) => v.startsWith('#'))").clean();
}

#[test]
fn a_gate_is_checked_against_the_state() {
    let gated = |text: &str| {
        annotate(&format!(
            "type State = {{ user: {{ name: string }} | null; page: {{ k: 'a' }} | {{ k: 'b'; id: 1 }}; seen: Set<1> }}
             /** @routeGated(\"{text}\") */
             type Msg = {{ type: 'a' }}"
        ))
    };
    gated("state.user?.name.length > 0 && state.page.id && state.seen.size").clean();
    gated("state.usr").failed("`state` has no property `usr`");
    gated("state.user?.nmae").failed("`state.user` has no property `nmae`");
}
