//! Who sent each of a tab's unfinished messages, so that what the tab says of one later is audited under them.
//! It lasts as long as the socket. After that, a line is tied to its first by its `actionId`.

use std::collections::VecDeque;

use lapgate_store::Digest;

use crate::caller::Caller;

const MAX_ASKERS: usize = 64;

/// By the hash of an RPC's, a card's or an action's id. The oldest are forgotten.
#[derive(Default)]
pub struct Askers(VecDeque<(Digest, Caller)>);

impl Askers {
    pub fn note(&mut self, id: &str, caller: Option<&Caller>) {
        let Some(caller) = caller else { return };
        let id = Digest::of(id);
        // A repeat of a message changes nothing of who sent it.
        if self.0.iter().any(|(known, _)| *known == id) {
            return;
        }
        if self.0.len() == MAX_ASKERS {
            self.0.pop_front();
        }
        self.0.push_back((id, caller.clone()));
    }

    pub fn take(&mut self, id: &str) -> Option<Caller> {
        if self.0.is_empty() {
            return None;
        }
        let id = Digest::of(id);
        let index = self.0.iter().position(|(known, _)| *known == id)?;
        self.0.remove(index).map(|(_, caller)| caller)
    }
}
