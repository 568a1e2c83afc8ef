//! Whether marks can be relied on, which they cannot while some replica does not end them.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// `lua/lib/ledger.lua` keeps an ending for longer than this.
pub const LONGEST_MARK_MS: u64 = 60_000;
/// How long after a renewal this replica's fence keeps an older release unready: see `lua/lib/leases.lua`.
const TRUST: Duration = Duration::from_secs(2);
/// An older replica could come and go unseen between renewals that are further apart.
const LONGEST_GAP: Duration = Duration::from_secs(4);
/// Outlasts the marks that an older replica has left standing.
const DOUBT: Duration = Duration::from_millis(LONGEST_MARK_MS);

#[derive(Default)]
pub struct Trust(Mutex<Option<Renewal>>);

#[derive(Clone, Copy)]
struct Renewal {
    sent_at: Instant,
    all_end_marks: bool,
    /// The last time at which an older replica may have been there.
    doubted_at: Option<Instant>,
}

impl Trust {
    pub fn note_renewal(&self, sent_at: Instant, all_end_marks: bool) {
        let mut last = self.0.lock();
        let doubted_at = match *last {
            None => None,
            Some(last) if last.all_end_marks && sent_at < last.sent_at + LONGEST_GAP => last.doubted_at,
            Some(_) => Some(sent_at),
        };
        *last = Some(Renewal { sent_at, all_end_marks, doubted_at });
    }

    pub fn holds(&self, now: Instant) -> bool {
        self.0.lock().is_some_and(|last| {
            last.all_end_marks
                && now < last.sent_at + TRUST
                && last.doubted_at.is_none_or(|at| now > at + DOUBT)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds at which marks are trusted, if each second has the renewal that `renewal` gives.
    fn trusted_seconds(renewal: impl Fn(u64) -> Option<bool>) -> Vec<u64> {
        let (trust, began) = (Trust::default(), Instant::now());
        let is_trusted = |second: &u64| {
            let now = began + Duration::from_secs(*second);
            if let Some(all_end_marks) = renewal(*second) {
                trust.note_renewal(now, all_end_marks);
            }
            trust.holds(now)
        };
        (0..70).filter(is_trusted).collect()
    }

    #[test]
    fn marks_are_trusted_only_behind_a_fence() {
        assert_eq!(trusted_seconds(|second| (second == 1 || second == 4).then_some(true)), [1, 2, 4, 5]);
    }

    #[test]
    fn marks_are_doubted_for_a_minute_after_an_older_replica_or_a_gap() {
        assert_eq!(trusted_seconds(|second| Some(!(2..6).contains(&second))), [0, 1, 67, 68, 69]);
        assert_eq!(trusted_seconds(|second| (!(1..6).contains(&second)).then_some(true)), [0, 1, 67, 68, 69]);
    }
}
