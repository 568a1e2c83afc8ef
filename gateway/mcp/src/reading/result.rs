//! Makes a tool's result of a tab's answer: picks the part, leaves out what the model has, and cuts the rest.

use lapgate_proto::{json::Fields, lap::Route};

use super::{
    budget::Budget,
    cut::{Place, Sketch},
    draft::{ACTION_NAMES, Draft, action_names},
    matches,
    page::follow,
    reader::Reader,
    request::Request,
    tree::{Kind, Node, Tree},
};
use crate::tools::Work;

/// The fields that are left out while they stay the same.
const REMEMBERED: [&str; 2] = ["actions", "description"];

/// Notes what a reader is being shown, and returns the fields that it has already.
pub fn note_shown(request: &Request, answer: &str, reader: &mut Reader) -> Vec<&'static str> {
    if request.for_view || request.is_for_part_of_result() {
        return Vec::new();
    }
    let route = request.route();
    if route == Route::Describe {
        reader.show("description", answer);
    }
    if !matches!(route, Route::Observe | Route::Actions | Route::Message | Route::ActionResult) {
        return Vec::new();
    }
    let answer = Fields::parse(answer).unwrap_or_default();
    let mut known = REMEMBERED.to_vec();
    known.retain(|field| answer.get(field).is_some_and(|value| reader.show(field, value.json())));
    // It was asked for by name.
    if route == Route::Actions { Vec::new() } else { known }
}

pub fn present(request: &Request, answer: &str, reader: &mut Reader) -> String {
    let known = note_shown(request, answer, reader);
    let tree = Tree::of(answer);
    let root = tree.root();
    let sketch = Sketch::in_answer(root);

    let (mut draft, page) = pick(request, root);
    draft.remove("sketch");
    let budget = match request.budget {
        Some(budget) => budget,
        None if sketch.is_none() => return draft.json(),
        None => {
            draft.note("The state is too large to send whole, so pass a budget to each tool that reads it.");
            if request.tool.work == Work::Connect { Budget::USUAL } else { Budget::LARGEST }
        }
    };
    if budget.is_raised() {
        draft.set("budget", Budget::FLOOR);
        draft.note(format!("The budget was raised to {}, the least there is.", Budget::FLOOR));
    }
    let mut names = root.get("actions").filter(|_| draft.get("actions").is_some()).map(action_names);
    if !known.is_empty() {
        known.iter().for_each(|field| draft.remove(field));
        draft.set("unchanged", &known);
    }
    if known.contains(&"actions") {
        // The model may have lost the list since, and `observe` is where it chooses what to do.
        names = names.filter(|_| request.route() == Route::Observe);
        names.iter().for_each(|names| draft.set_json(ACTION_NAMES, names.clone()));
    }
    leave_out_state(request, root, &mut draft);

    // An action that has ended has its id only so that a cut can be read.
    let action_id = root.get("actionId").filter(|_| draft.get("actionId").is_some());
    if request.route() == Route::Message && draft.get("outcome") != Some(r#""running""#) {
        draft.remove("actionId");
    }
    if let Some(whole) = draft.within(budget.bytes()).filter(|_| sketch.is_none()) {
        return whole;
    }
    action_id.iter().for_each(|id| draft.set_json("actionId", id.json()));
    let place_of = |field: &str| place_of(request, field, action_id.is_some(), page, sketch.as_ref());
    draft.cut(budget.bytes(), names.as_deref(), &place_of)
}

/// The part that was asked for and, if that is a page, where it begins and the length of the whole.
fn pick<'a>(request: &Request, answer: Node<'a>) -> (Draft<'a>, Option<(usize, usize)>) {
    if request.query.is_some() {
        return (matches::present(request, answer).unwrap_or_else(|| Draft::of(answer)), None);
    }
    if request.is_for_part_of_result() {
        let mut draft = Draft::default();
        let names = answer.get("actions").filter(|_| request.path() == "/actionNames").map(action_names);
        let names = names.as_deref().map(Tree::of);
        let page =
            match names.as_ref().map_or_else(|| follow(answer, request.path()), |names| Ok(names.root())) {
                Ok(part) => set_page(request, &mut draft, "value", part),
                Err(detail) => {
                    draft.set("detail", detail);
                    None
                }
            };
        return (draft, page);
    }

    let mut draft = Draft::of(answer);
    let field = if request.route() == Route::State { "state" } else { "value" };
    let Some(part) = answer.get(field).filter(|_| request.range.is_given()) else { return (draft, None) };
    let number = |name| answer.get(name)?.json().parse().ok();
    // lapgate's client has picked the page itself.
    let Some((offset, length)) = number("offset").zip(number("length")) else {
        let page = set_page(request, &mut draft, field, part);
        return (draft, page);
    };
    request.range.misfit(part.kind(), length).into_iter().for_each(|detail| draft.set("detail", detail));
    (draft, Some((offset, length)))
}

fn set_page(
    request: &Request,
    draft: &mut Draft<'_>,
    field: &'static str,
    whole: Node<'_>,
) -> Option<(usize, usize)> {
    let ((json, offset), length) = (request.range.of(whole), whole.length());
    draft.set_json(field, json);
    if !request.range.is_given() {
        return None;
    }
    if let Some(detail) = request.range.misfit(whole.kind(), length) {
        draft.set("detail", detail);
    }
    if whole.kind() == Kind::Other {
        return None;
    }
    draft.set("offset", offset);
    draft.set("length", length);
    Some((offset, length))
}

/// After an approval or a wait, the model has seen all but what changed.
fn leave_out_state<'a>(request: &Request, answer: Node<'a>, draft: &mut Draft<'a>) {
    if request.wants_state || draft.get("stateAfter").is_none() {
        return;
    }
    draft.remove("stateAfter");
    let Some(state) = answer.get("stateAfter").filter(|state| state.json() != "null") else { return };
    if draft.get("stateDiff").is_some() {
        return;
    }
    // LLui's client does not say what changed.
    match request.path.as_deref().filter(|_| request.route() == Route::Wait).map(|path| follow(state, path)) {
        Some(Ok(watched)) => draft.set_json("value", watched.json()),
        Some(Err(detail)) => draft.set("detail", detail),
        None => draft.note("The state is left out; read what you need of it with get_state."),
    }
}

/// The call that reads a field of this result.
fn place_of<'a>(
    request: &Request,
    field: &str,
    has_action_id: bool,
    page: Option<(usize, usize)>,
    sketch: Option<&'a Sketch>,
) -> Place<'a> {
    let (tool, own) = (request.tool, format!("/{}", field.replace('~', "~0").replace('/', "~1")));
    let picked = |tool| Place { page, sketch, ..Place::new(Some(tool), request.path()) };
    match field {
        "value" if request.is_for_part_of_result() => picked(tool.name),
        "value" => picked("query_state"),
        "state" => picked("get_state"),
        "stateAfter" => Place::new(Some("get_state"), ""),
        "description" => Place::new(Some("describe_app"), ""),
        "context" => Place::new(Some("describe_context"), &own),
        "actions" | ACTION_NAMES => Place::new(Some("list_actions"), &own),
        _ if tool.is_paged() && !request.is_for_part_of_result() => Place::new(Some(tool.name), &own),
        _ if has_action_id => Place::new(Some("get_action_result"), &own),
        _ => Place::new(None, &own),
    }
}
