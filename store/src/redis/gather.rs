//! Under load, commands wait for a common tick, so that they leave in one write. Their answers then come
//! together too, and so does all that follows from them. A quiet replica never waits.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const TICK: Duration = Duration::from_millis(2);
const WINDOW: Duration = Duration::from_millis(32);
/// Two commands a tick: below that, waiting would gather nothing.
const BUSY_COMMANDS: u32 = 32;

pub struct Gather(Mutex<Window>);

struct Window {
    began: Instant,
    commands: u32,
    follows_busy_window: bool,
    next_tick: Instant,
}

impl Gather {
    pub fn new() -> Self {
        let now = Instant::now();
        Self(Mutex::new(Window { began: now, commands: 0, follows_busy_window: false, next_tick: now }))
    }

    /// When a command that is ready `now` should leave, unless that is at once.
    pub fn departure(&self, now: Instant) -> Option<Instant> {
        let mut window = self.0.lock();
        let age = now.saturating_duration_since(window.began);
        if age >= WINDOW {
            window.follows_busy_window = window.commands >= BUSY_COMMANDS && age < 2 * WINDOW;
            (window.began, window.commands) = (now, 0);
        }
        window.commands += 1;
        if window.next_tick <= now {
            window.next_tick = now + TICK;
        }
        if window.follows_busy_window { Some(window.next_tick) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sustained_load_waits_and_then_in_company() {
        let (gather, began) = (Gather::new(), Instant::now());
        let departures = |from_ms: u64, every_us: u64| {
            let times = (0..400_000 / every_us).map(|n| Duration::from_micros(from_ms * 1000 + n * every_us));
            times.map(|time| gather.departure(began + time)).collect::<Vec<_>>()
        };
        assert!(departures(0, 2000).iter().all(Option::is_none));
        let mut busy = departures(400, 250).split_off(400);
        assert!(busy.iter().all(Option::is_some));
        busy.dedup();
        assert_eq!(busy.len(), 1200 / 8);
        assert!(departures(1000, 2000).iter().all(Option::is_none));
    }
}
