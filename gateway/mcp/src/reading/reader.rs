//! What is remembered of one connection of an assistant: its budget, and what it has been shown.

use sha2::{Digest, Sha256};

use super::budget::Budget;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reader {
    /// As `connect_session` asked for it.
    budget: Option<usize>,
    /// Hashes of the last ones that it was shown.
    actions: u32,
    description: u32,
}

impl Reader {
    pub(super) fn new(budget: Option<Budget>) -> Self {
        Self { budget: budget.map(Budget::asked), ..Self::default() }
    }

    /// With no notes, it has no budget and has been shown nothing. A later release may add more words.
    pub fn from_notes(notes: &str) -> Self {
        let mut words = notes.split(' ');
        let budget = words.next().and_then(|budget| budget.parse().ok());
        let mut hash = || words.next().and_then(|hash| u32::from_str_radix(hash, 16).ok()).unwrap_or(0);
        Self { budget, actions: hash(), description: hash() }
    }

    /// They are short, since the store keeps them for every connection.
    pub fn notes(&self, client: Option<&str>) -> String {
        let budget = self.budget.map(|budget| budget.to_string()).unwrap_or_default();
        let client = client.map(|name| format!(" \n{name}")).unwrap_or_default();
        format!("{budget} {:x} {:x}{client}", self.actions, self.description)
    }

    /// What its client called itself. That may have spaces, so it is the notes' second line.
    pub fn client_in(notes: &str) -> Option<&str> {
        notes.lines().nth(1)
    }

    pub(super) fn budget(&self) -> Option<Budget> {
        self.budget.map(Budget::of)
    }

    /// Notes that it is being shown a field of a result. Returns whether it has just that already.
    pub(super) fn show(&mut self, field: &str, json: &str) -> bool {
        let last = match field {
            "actions" => &mut self.actions,
            "description" => &mut self.description,
            _ => return false,
        };
        let hash = Sha256::digest(json).first_chunk().copied().map_or(0, u32::from_be_bytes);
        std::mem::replace(last, hash) == hash
    }
}
