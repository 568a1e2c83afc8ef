//! Under load, commands wait for the next tick of the timer, so that they leave in one write. A script
//! costs Redis, and us, less than half as much that way. A quiet replica never waits.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const WINDOW: Duration = Duration::from_millis(8);
/// Two commands a millisecond: below that, a tick would gather nothing.
const BUSY_COMMANDS: u32 = 16;

pub struct Gather(Mutex<Window>);

struct Window {
    began: Instant,
    commands: u32,
    follows_busy_window: bool,
}

impl Gather {
    pub fn new() -> Self {
        Self(Mutex::new(Window { began: Instant::now(), commands: 0, follows_busy_window: false }))
    }

    fn is_busy(&self, now: Instant) -> bool {
        let mut window = self.0.lock();
        let age = now.saturating_duration_since(window.began);
        if age >= WINDOW {
            let follows_busy_window = window.commands >= BUSY_COMMANDS && age < 2 * WINDOW;
            *window = Window { began: now, commands: 0, follows_busy_window };
        }
        window.commands += 1;
        window.follows_busy_window
    }

    pub async fn wait_for_company(&self, now: Instant) {
        if self.is_busy(now) {
            // Tokio rounds a deadline up to its next millisecond.
            tokio::time::sleep_until(now.into()).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sustained_load_waits() {
        let (gather, began) = (Gather::new(), Instant::now());
        let waits = |from_ms: u64, every_us: u64| {
            let times = (0..100_000 / every_us).map(|n| Duration::from_micros(from_ms * 1000 + n * every_us));
            times.map(|time| gather.is_busy(began + time)).collect::<Vec<_>>()
        };
        assert!(!waits(0, 1000).contains(&true));
        assert!(!waits(100, 250)[100..].contains(&false));
        assert!(!waits(300, 1000).contains(&true));
    }
}
