//! Cuts a value down to the room that it has. Each cut is marked where it is, with the call that reads on.
//!
//! An object shows all its keys: its small values whole, and its large ones in equal shares of what is left. A table,
//! or an object with too many keys for that, shows its first rows, whole if they can be.
//! `kit/client/sketch.js` goes by the same rules, so that what a tab sends has what is shown here.

use std::{borrow::Cow, collections::HashMap};

use lapgate_proto::json::Object;
use serde::Deserialize;
use serde_json::json;

use super::tree::{Kind, Member, Node};

/// Below this, a value that does not fit is only marked. It bounds the recursion.
const DEEPEST: usize = 24;
/// An object that begins with this many values of one shape is a table, with ids for keys.
const TABLE_ROWS: usize = 20;
/// A row that is not whole gets at least this share of its table's room.
const ROWS_IN_PART: usize = 4;
/// A mark at its longest, but for its tool and path: three numbers of nine digits, inside a string's wrapping.
const MARK_BYTES: usize =
    r#"{"text":"","__cut":{"tool":"","path":"","offset":,"characters":,"size":}}"#.len() + 3 * 9;
const LARGEST_NUMBER: usize = 999_999_999;

/// What a tab says of a value that it has sent only the beginning of.
#[derive(Deserialize)]
pub struct Sketch {
    size: u32,
    length: u32,
    /// The members that are not whole either, by their place in the value.
    #[serde(default)]
    inside: HashMap<usize, Sketch>,
}

impl Sketch {
    /// The one that stands beside a value in a tab's answer.
    pub fn in_answer(answer: Node<'_>) -> Option<Self> {
        serde_json::from_str(answer.get("sketch")?.json()).ok()
    }
}

/// Where a value can be read.
#[derive(Clone, Default)]
pub struct Place<'a> {
    pub tool: Option<&'static str>,
    pub path: String,
    /// If the value is a page: where it begins, and the length of the whole.
    pub page: Option<(usize, usize)>,
    pub sketch: Option<&'a Sketch>,
}

/// A member that will be shown.
struct Share<'a> {
    member: Member<'a>,
    /// Of the whole value.
    size: usize,
    room: usize,
    is_whole: bool,
}

/// The bytes that a text takes inside a JSON string.
fn escaped_size(text: &str) -> usize {
    json!(text).to_string().len() - 2
}

impl<'a> Place<'a> {
    pub fn new(tool: Option<&'static str>, path: &str) -> Self {
        Self { tool, path: path.into(), ..Self::default() }
    }

    fn first(&self) -> usize {
        self.page.map_or(0, |(first, _)| first)
    }

    fn sketch_of(&self, index: usize) -> Option<&'a Sketch> {
        self.sketch?.inside.get(&index)
    }

    fn inside(&self, member: Member<'_>, index: usize) -> Self {
        let path = self.path.clone() + &member.step(self.first().saturating_add(index));
        Self { tool: self.tool, path, page: None, sketch: self.sketch_of(index) }
    }

    fn size(&self, node: Node<'_>) -> usize {
        self.sketch.map_or(node.json().len(), |sketch| sketch.size as usize)
    }

    fn length(&self, node: Node<'_>) -> usize {
        self.sketch.map_or_else(|| node.length(), |sketch| sketch.length as usize)
    }

    /// The least room that [`fit`] needs for a value here.
    pub fn mark_room(&self) -> usize {
        let tool = self.tool.map_or(0, |tool| tool.len().max("query_state".len()));
        MARK_BYTES + tool + escaped_size(&self.path)
    }

    /// The mark of a cut that follows `shown` members or characters, which took `shown_size` in the whole.
    fn mark(&self, node: Node<'_>, shown: usize, shown_size: usize) -> String {
        // `get_state` passes over an empty key in a path.
        let has_empty_key = self.path.ends_with('/') || self.path.contains("//");
        let tool =
            self.tool.map(|tool| if tool == "get_state" && has_empty_key { "query_state" } else { tool });
        let length = self.page.map_or_else(|| self.length(node), |(_, length)| length);
        let mark = Object::new()
            .value_if_some("tool", tool)
            .value("path", &self.path)
            .value("offset", self.first().saturating_add(shown).min(LARGEST_NUMBER))
            .value(node.kind().unit(), length.min(LARGEST_NUMBER))
            .value("size", self.size(node).saturating_sub(shown_size).min(LARGEST_NUMBER));
        format!(r#""__cut":{}"#, mark.finish())
    }
}

/// The value within `room`, which must be enough for it or for its mark. It is borrowed if it is whole.
pub fn fit<'a>(node: Node<'a>, place: &Place<'_>, room: usize) -> Cow<'a, str> {
    fit_at(node, place, room, 0)
}

/// As [`fit`], for a result, whose fields are read in different places.
pub fn fit_fields<'p>(result: Node<'_>, room: usize, place_of: &dyn Fn(&str) -> Place<'p>) -> String {
    let place_of = |member: Member<'_>| place_of(&member.key.map(Node::text).unwrap_or_default());
    let least = |member: Member<'_>, _| {
        let place = place_of(member);
        (place.sketch, place.mark_room())
    };
    let place = Place::default();
    let shares = choose(result, &place, room, false, least);
    fill(result, &place, room, shares, |member, _, room| fit(member.value, &place_of(member), room).into())
}

/// The room in which [`fit_fields`] keeps every field.
pub fn least_room<'p>(result: Node<'_>, place_of: &dyn Fn(&str) -> Place<'p>) -> usize {
    let room_of = |member: Member<'_>| {
        let place = place_of(&member.key.map(Node::text).unwrap_or_default());
        let size = if place.sketch.is_some() { usize::MAX } else { member.value.json().len() };
        member.overhead() + size.min(place.mark_room())
    };
    "{}".len() + result.members().map(room_of).sum::<usize>()
}

fn fit_at<'a>(node: Node<'a>, place: &Place<'_>, room: usize, depth: usize) -> Cow<'a, str> {
    if place.sketch.is_none() && node.json().len() <= room {
        return node.json().into();
    }
    if matches!(node.kind(), Kind::Text | Kind::Other) {
        return fit_text(node, place, room).into();
    }
    let mark_room = place.mark_room();
    let least = |member: Member<'_>, index: usize| {
        (place.sketch_of(index), mark_room + escaped_size(&member.step(place.first().saturating_add(index))))
    };
    let shares = if depth < DEEPEST { choose(node, place, room, is_table(node), least) } else { Vec::new() };
    let fit_member = |member: Member<'_>, index, room| {
        fit_at(member.value, &place.inside(member, index), room, depth + 1).into_owned()
    };
    fill(node, place, room, shares, fit_member).into()
}

fn fit_text(node: Node<'_>, place: &Place<'_>, room: usize) -> String {
    let (text, mut left) = (node.text(), room.saturating_sub(place.mark_room()));
    let mut end = 0;
    for character in text.chars() {
        let size = escaped_size(character.encode_utf8(&mut [0; 4]));
        if size > left {
            break;
        }
        (left, end) = (left - size, end + character.len_utf8());
    }
    let shown = text.get(..end).unwrap_or_default();
    let mark = place.mark(node, shown.encode_utf16().count(), escaped_size(shown));
    format!(r#"{{"text":{},{mark}}}"#, json!(shown))
}

fn is_table(node: Node<'_>) -> bool {
    fn shape_of(Member { value, .. }: Member<'_>) -> (Kind, Option<&str>) {
        (value.kind(), value.members().next().and_then(|first| first.key).map(Node::json))
    }
    let first = node.members().next().map(shape_of);
    let alike = node.members().take(TABLE_ROWS).filter(|member| Some(shape_of(*member)) == first);
    node.kind() == Kind::List || alike.count() == TABLE_ROWS
}

/// The first members, as many as fit, each with the least room that it must get. `least` gives a member's sketch,
/// and the room for its mark.
fn choose<'a, 'p>(
    node: Node<'a>,
    place: &Place<'_>,
    room: usize,
    is_table: bool,
    least: impl Fn(Member<'a>, usize) -> (Option<&'p Sketch>, usize),
) -> Vec<Share<'a>> {
    let choose_within = |mut left: usize, is_table: bool| {
        let mut shares = Vec::new();
        for (index, member) in node.members().enumerate() {
            let Some(for_value) = left.checked_sub(member.overhead()) else { break };
            let (sketch, mark_room) = least(member, index);
            let size = sketch.map_or(member.value.json().len(), |sketch| sketch.size as usize);
            let whole_up_to = if is_table { for_value } else { mark_room };
            let is_whole = sketch.is_none() && size <= whole_up_to;
            let least_part = if is_table { mark_room.max(room / ROWS_IN_PART) } else { mark_room };
            let share = Share { member, size, is_whole, room: if is_whole { size } else { least_part } };
            let Some(rest) = for_value.checked_sub(share.room) else { break };
            left = rest;
            shares.push(share);
        }
        shares
    };
    let all = choose_within(room.saturating_sub("[]".len()), is_table);
    if all.len() >= place.length(node) {
        all
    } else {
        choose_within(room.saturating_sub(place.mark_room()), true)
    }
}

/// Writes the chosen members. Those that are not whole share the spare room, the smallest first, since what one
/// leaves goes to the next.
fn fill<'a>(
    node: Node<'a>,
    place: &Place<'_>,
    room: usize,
    shares: Vec<Share<'a>>,
    fit_member: impl Fn(Member<'a>, usize, usize) -> String,
) -> String {
    let shown_size = shares.iter().map(|share| share.member.overhead() + share.size).sum();
    let mark = (shares.len() < place.length(node)).then(|| place.mark(node, shares.len(), shown_size));
    let mark = mark.map(|mark| if node.kind() == Kind::List { format!("{{{mark}}}") } else { mark });
    let taken: usize = shares.iter().map(|share| share.member.overhead() + share.room).sum();
    let mut spare = room.saturating_sub("[]".len() + taken + mark.as_ref().map_or(0, String::len));

    let mut by_size: Vec<_> = shares.iter().enumerate().collect();
    by_size.sort_by_key(|(_, share)| (!share.is_whole, share.size));
    let mut members = Vec::new();
    for (index, share) in by_size {
        let value = if share.is_whole {
            share.member.value.json().into()
        } else {
            fit_member(share.member, index, share.room + spare / (shares.len() - members.len()))
        };
        spare = (spare + share.room).saturating_sub(value.len());
        members.push((index, share.member.holding(&value)));
    }
    members.sort_unstable();
    node.kind().join(members.into_iter().map(|(_, json)| json).chain(mark))
}
