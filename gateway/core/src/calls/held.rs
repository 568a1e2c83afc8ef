//! Counts the calls that wait for moving tabs, which the gate has not charged yet.

use std::collections::HashMap;

use lapgate_store::Tid;
use parking_lot::Mutex;

const MAX_PER_REALM: usize = 10_000;
/// As many as the tab could take once it is back.
const MAX_PER_TAB: usize = 128;

#[derive(Default)]
pub struct HeldCalls(Mutex<Counts>);

#[derive(Debug, Default, PartialEq)]
struct Counts {
    total: usize,
    by_tab: HashMap<Tid, usize>,
}

/// One call's place, which is freed when this is dropped.
pub struct Held<'a> {
    calls: &'a HeldCalls,
    tid: Tid,
}

impl HeldCalls {
    pub fn hold(&self, tid: Tid) -> Option<Held<'_>> {
        let mut counts = self.0.lock();
        let for_tab = counts.by_tab.get(&tid).copied().unwrap_or(0);
        if counts.total >= MAX_PER_REALM || for_tab >= MAX_PER_TAB {
            return None;
        }
        counts.total += 1;
        counts.by_tab.insert(tid, for_tab + 1);
        Some(Held { calls: self, tid })
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let mut counts = self.calls.0.lock();
        counts.total -= 1;
        match counts.by_tab.get_mut(&self.tid) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = counts.by_tab.remove(&self.tid),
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
        assert_eq!(*calls.0.lock(), Counts::default());
    }
}
