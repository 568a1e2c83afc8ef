//! The result of `search_state`: as many matches as fit, and each of their records once.

use std::collections::HashSet;

use lapgate_proto::json::Object;

use super::{
    budget::Budget,
    cut::{self, Place, Sketch},
    draft::{CUT_NOTE, Draft},
    request::Request,
    search::search,
    tree::{Kind, Node, Tree},
};

/// A record gets its share of the room, but at least the first of these if there is room, and at most the second.
const RECORD_BYTES: (usize, usize) = (1500, 4000);
/// For the counts and the notes.
const OTHER_BYTES: usize = 400;

/// `answer` has the matches, if the tab has searched, and otherwise the state.
pub fn present<'a>(request: &Request, answer: Node<'_>) -> Option<Draft<'a>> {
    let searched = match answer.get("state") {
        Some(state) => search(state, request.path(), request.query.as_deref()?, request.range),
        None => answer.json().into(),
    };
    let tree = Tree::of(&searched);
    let (total, found) =
        (tree.root().get("total")?.json().parse::<usize>().ok()?, tree.root().get("matches")?);

    let room = request.budget.unwrap_or(Budget::LARGEST).bytes() - OTHER_BYTES;
    let record_room = (room / found.length().max(1)).clamp(RECORD_BYTES.0.min(room / 2), RECORD_BYTES.1);
    let (mut draft, mut shown, mut bytes, mut is_cut) = (Draft::default(), Vec::new(), 0, false);
    let mut records = HashSet::new();
    for found in found.members().map(|member| member.value) {
        let is_new = records.insert(found.get("recordPath")?.json());
        let record = if is_new { Some(fit_record(found, record_room)?) } else { None };
        let json = Object::new()
            .raw("path", found.get("path")?.json())
            .raw_if_some("excerpt", found.get("excerpt").map(Node::json))
            .raw("recordPath", found.get("recordPath")?.json())
            .raw_if_some("record", record.as_deref())
            .finish();
        bytes += json.len() + ",".len();
        if bytes > room {
            break;
        }
        is_cut |= is_new && record.as_deref() != found.get("record").map(Node::json);
        shown.push(json);
    }

    let (start, next) = (request.range.start(), request.range.start().saturating_add(shown.len()));
    draft.set("total", total);
    if next < total {
        draft.set("nextOffset", next);
    }
    if start > 0 && start >= total {
        draft.set("detail", format!("Nothing is at offset {start}: there are {total} matches now."));
    } else if next == start && total > 0 {
        draft.set("detail", "The next match has too long a path for this budget.");
    }
    if is_cut {
        draft.note(CUT_NOTE);
    }
    draft.set_json("matches", Kind::List.join(shown));
    Some(draft)
}

fn fit_record(found: Node<'_>, record_room: usize) -> Option<String> {
    let (record, record_path, sketch) =
        (found.get("record")?, found.get("recordPath")?, Sketch::in_answer(found));
    let place = Place { sketch: sketch.as_ref(), ..Place::new(Some("get_state"), &record_path.text()) };
    Some(cut::fit(record, &place, record_room.max(place.mark_room())).into_owned())
}
