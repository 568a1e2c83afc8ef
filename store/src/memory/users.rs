//! The model of a realm's accounts.

use std::collections::HashMap;

use super::collections::{Expiring, Scores};
use crate::*;

#[derive(Default)]
pub struct Users {
    /// Each is in the order of [`Accounts::list_entries`].
    pub lists: Expiring<(Digest, List), Vec<Entry>>,
    pub blocks: HashMap<Digest, String>,
    pub indexes: HashMap<UserIndex, Scores<Digest>>,
}

impl Users {
    pub fn live(&mut self, user: Digest, list: List, now: u64) -> impl Iterator<Item = &Entry> {
        let entries = self.lists.get((user, list), now).map_or(&[][..], |entries| entries);
        entries.iter().filter(move |entry| entry.expires_at > now)
    }

    pub fn text(&mut self, user: Digest, list: List, name: &str, now: u64) -> Option<String> {
        self.live(user, list, now).find(|entry| entry.name == name).map(|entry| entry.text.clone())
    }

    pub fn write(&mut self, user: Digest, write: EntryWrite<'_>, now: u64) -> EntryWritten {
        let EntryWrite { list, name, text, ttl_ms, cap, replacing } = write;
        if self.blocks.contains_key(&user) {
            return EntryWritten::Blocked;
        }
        let current = self.text(user, list, name, now);
        if replacing.is_some() && ![replacing, Some(text)].contains(&current.as_deref()) {
            return EntryWritten::Changed;
        }
        let mut entries: Vec<_> =
            self.live(user, list, now).filter(|entry| entry.name != name).cloned().collect();
        let surplus = (entries.len() + 1).saturating_sub(cap as usize).min(entries.len());
        let ended = entries.drain(..surplus).collect();
        entries.push(Entry { name: name.into(), text: text.into(), expires_at: now + ttl_ms });
        entries.sort_by(|a, b| (a.expires_at, &a.name).cmp(&(b.expires_at, &b.name)));
        let last_expiry = entries.last().map_or(now, |entry| entry.expires_at);
        self.lists.insert((user, list), entries, last_expiry);
        EntryWritten::Done(ended)
    }
}
