//! Finds a text in a state. `kit/client/search.js` does the same in the tab, and gives the same answer.

use lapgate_proto::json::Object;

use super::{
    page::Range,
    tree::{Kind, Member, Members, Node},
};

/// A longer string is shown around its match, as its record may be cut before that.
const EXCERPT: usize = 200;
const BEFORE_MATCH: usize = 60;
/// How far into an object its id is looked for, as each match may look through the same large table.
const RECORD_KEYS: usize = 1000;
/// Of all the matches on a page together. Deep paths and large records could otherwise multiply the state.
const MAX_PAGE_BYTES: usize = 4 * 1024 * 1024;

/// A list or an object on the way from the root to the member that is being looked at.
struct Level<'a> {
    node: Node<'a>,
    rest: Members<'a>,
    /// The member that is being looked at, and its index.
    current: Option<(Member<'a>, usize)>,
}

impl<'a> Level<'a> {
    fn of(node: Node<'a>) -> Self {
        Self { node, rest: node.members(), current: None }
    }
}

fn is_container(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::List | Kind::Object)
}

/// Calls `visit` with each value, its key, and the way to it.
fn walk<'a>(root: Node<'a>, mut visit: impl FnMut(Member<'a>, &[Level<'a>])) {
    visit(Member { key: None, value: root }, &[]);
    let mut way = vec![Level::of(root)];
    while let Some(level) = way.last_mut() {
        let Some(member) = level.rest.next() else {
            way.pop();
            continue;
        };
        level.current = Some((member, level.current.map_or(0, |(_, index)| index + 1)));
        visit(member, &way);
        if is_container(member.value) {
            way.push(Level::of(member.value));
        }
    }
}

/// The members on the way, from the root's down.
fn steps<'a, 'w>(way: &'w [Level<'a>]) -> impl Iterator<Item = (Member<'a>, usize)> + 'w {
    way.iter().filter_map(|level| level.current)
}

fn pointer(base: &str, way: &[Level<'_>]) -> String {
    base.to_owned() + &steps(way).map(|(member, index)| member.step(index)).collect::<String>()
}

fn has_id(node: Node<'_>) -> bool {
    node.members().take(RECORD_KEYS).any(|member| member.key.is_some_and(|key| key.json() == r#""id""#))
}

/// The nearest row of a list, or object with an id, that holds the match or is it. With none, it is the object that
/// has the match, unless that is the root. Returns its depth too.
fn record_of<'a>(found: Node<'a>, way: &[Level<'a>]) -> (Node<'a>, usize) {
    let at = |depth: usize| way.get(depth).map_or(found, |level| level.node);
    let is_record = |depth: &usize| {
        let is_row = depth.checked_sub(1).is_some_and(|above| at(above).kind() == Kind::List);
        (is_row && is_container(at(*depth))) || has_id(at(*depth))
    };
    let is_in_object = way.len() > 1 && !is_container(found) && at(way.len() - 1).kind() == Kind::Object;
    let depth = (0..=way.len()).rev().find(is_record).unwrap_or(way.len() - usize::from(is_in_object));
    (at(depth), depth)
}

fn excerpt(text: &str, query: &str) -> Option<String> {
    text.chars().nth(EXCERPT)?;
    let lower = text.to_lowercase();
    let before = lower.split_once(query)?.0.chars().count();
    Some(text.chars().skip(before.saturating_sub(BEFORE_MATCH)).take(EXCERPT).collect())
}

/// `{total, matches}`, with the matches in `range`. Those in values come before those in keys. `base` is the
/// pointer of `root`.
pub fn search(root: Node<'_>, base: &str, query: &str, range: Range) -> String {
    let query = query.to_lowercase();
    let has_query = |node: Node<'_>| node.text().to_lowercase().contains(&query);
    let is_in_value = |Member { value, .. }: Member<'_>| {
        !is_container(value) && !matches!(value.json(), "null" | "true" | "false") && has_query(value)
    };
    let is_in_key = |member: Member<'_>| member.key.is_some_and(has_query) && !is_in_value(member);

    let (mut total, mut bytes, mut matches) = (0, 0, Vec::new());
    for is_match in [&is_in_value as &dyn Fn(Member<'_>) -> bool, &is_in_key] {
        walk(root, |member, way| {
            if !is_match(member) {
                return;
            }
            if (range.start()..range.end()).contains(&total) && bytes < MAX_PAGE_BYTES {
                let (record, depth) = record_of(member.value, way);
                let text = (member.value.kind() == Kind::Text).then(|| member.value.text());
                let found = Object::new()
                    .value("path", pointer(base, way))
                    .value_if_some("excerpt", text.and_then(|text| excerpt(&text, &query)))
                    .value("recordPath", pointer(base, way.get(..depth).unwrap_or(way)))
                    .raw("record", record.json())
                    .finish();
                bytes += found.len();
                matches.push(found);
            }
            total += 1;
        });
    }
    Object::new().value("total", total).raw("matches", &Kind::List.join(matches)).finish()
}
