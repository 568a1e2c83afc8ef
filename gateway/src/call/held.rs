//! Counts the calls that wait for moving tabs, which the gate has not charged yet.

use std::collections::HashMap;

use lapgate_store::Tid;
use parking_lot::Mutex;

const MAX_PER_REALM: usize = 10_000;
/// As many as the tab could take once it is back.
const MAX_PER_TAB: usize = 128;

/// In all, and by pairing.
#[derive(Default)]
pub struct HeldCalls(Mutex<(usize, HashMap<Tid, usize>)>);

pub struct Held<'a>(&'a HeldCalls, Tid);

impl HeldCalls {
    pub fn hold(&self, tid: Tid) -> Option<Held<'_>> {
        let (total, by_tab) = &mut *self.0.lock();
        if *total >= MAX_PER_REALM || by_tab.get(&tid).is_some_and(|count| *count >= MAX_PER_TAB) {
            return None;
        }
        *total += 1;
        *by_tab.entry(tid).or_default() += 1;
        Some(Held(self, tid))
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let (total, by_tab) = &mut *self.0.0.lock();
        *total -= 1;
        match by_tab.get_mut(&self.1) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = by_tab.remove(&self.1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_tab_cannot_take_the_places_of_the_others() {
        let (calls, [greedy, other]) = (HeldCalls::default(), [1, 2].map(Tid::from_u128));
        let held: Vec<_> = std::iter::from_fn(|| calls.hold(greedy)).collect();
        assert_eq!(held.len(), MAX_PER_TAB);
        assert!(calls.hold(other).is_some());
        drop(held);
        assert_eq!(*calls.0.lock(), (0, HashMap::new()));
    }
}
