//! A result while it is put together: its fields, and its note to the model.

use std::{borrow::Cow, collections::HashSet};

use lapgate_proto::json::Object;
use serde::Serialize;
use serde_json::json;

use super::{
    cut::{self, Place},
    tree::{Kind, Node, Tree},
};

/// No answer of LAP's has more.
const MAX_FIELDS: usize = 64;
/// Fields up to this size come first, so that the handle and the outcome are the last to go.
const SMALL_FIELD: usize = 100;
pub const ACTION_NAMES: &str = "actionNames";
pub const CUT_NOTE: &str = "Cut to the budget. To read on from a __cut, call its tool with its path and offset; if \
    it names none, read the state. search_state finds a record.";

#[derive(Default)]
pub struct Draft<'a> {
    fields: Vec<(Cow<'a, str>, Cow<'a, str>)>,
    notes: Vec<String>,
}

/// The distinct variants in a list of actions, as JSON.
pub fn action_names(actions: Node<'_>) -> String {
    let mut seen = HashSet::new();
    let names = actions.members().filter_map(|action| action.value.get("variant")).map(Node::json);
    Kind::List.join(names.filter(|name| seen.insert(*name)).map(String::from))
}

impl<'a> Draft<'a> {
    pub fn of(answer: Node<'a>) -> Self {
        let fields = if answer.kind() == Kind::Object && answer.members().nth(MAX_FIELDS).is_none() {
            answer
                .members()
                .filter_map(|member| Some((member.key?.text(), member.value.json().into())))
                .collect()
        } else {
            vec![("value".into(), answer.json().into())]
        };
        Self { fields, notes: Vec::new() }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.fields.iter().rev().find(|(key, _)| key == name).map(|(_, json)| &**json)
    }

    pub fn remove(&mut self, name: &str) {
        self.fields.retain(|(key, _)| key != name);
    }

    pub fn set_json(&mut self, name: &'static str, json: impl Into<Cow<'a, str>>) {
        self.remove(name);
        self.fields.push((name.into(), json.into()));
    }

    pub fn set(&mut self, name: &'static str, value: impl Serialize) {
        self.set_json(name, json!(value).to_string());
    }

    pub fn note(&mut self, sentence: impl Into<String>) {
        self.notes.push(sentence.into());
    }

    fn fields_json(&self) -> String {
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.sort_by_key(|(_, json)| json.len() > SMALL_FIELD);
        Kind::Object.join(fields.into_iter().map(|(name, json)| format!("{}:{json}", json!(name))))
    }

    fn with_note(&self, fields: String) -> String {
        let note = Some(self.notes.join(" ")).filter(|note| !note.is_empty());
        Object::reopen(fields).value_if_some("note", note).finish()
    }

    pub fn json(&self) -> String {
        self.with_note(self.fields_json())
    }

    /// The result, if it fits.
    pub fn within(&self, room: usize) -> Option<String> {
        let may_fit = self.fields.iter().all(|(_, json)| json.len() <= room);
        may_fit.then(|| self.json()).filter(|json| json.len() <= room)
    }

    /// The result, cut to `room`. `names` are those of its actions, which it keeps if the actions are not whole.
    pub fn cut<'p>(
        mut self,
        room: usize,
        names: Option<&str>,
        place_of: &dyn Fn(&str) -> Place<'p>,
    ) -> String {
        self.note(CUT_NOTE);
        self.remove(ACTION_NAMES);
        let room = room.saturating_sub(self.with_note("{}".into()).len());
        let fields = self.fields_json();
        let tree = Tree::of(&fields);
        let cut = cut::fit_fields(tree.root(), room, place_of);
        let has_actions =
            |whole| Tree::of(&cut).root().get("actions").is_some_and(|shown| shown.json() == whole);
        let Some(names) = names.filter(|_| !self.get("actions").is_some_and(has_actions)) else {
            return self.with_note(cut);
        };

        let (room, place) = (room.saturating_sub(r#","actionNames":"#.len()), place_of(ACTION_NAMES));
        let for_names = room.saturating_sub(cut::least_room(tree.root(), place_of)).max(place.mark_room());
        let names = Tree::of(names);
        let names = cut::fit(names.root(), &place, for_names);
        let cut = cut::fit_fields(tree.root(), room.saturating_sub(names.len()), place_of);
        self.with_note(Object::reopen(cut).raw(ACTION_NAMES, &names).finish())
    }
}
