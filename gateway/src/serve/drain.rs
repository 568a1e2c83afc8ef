//! Hands a replica's tabs to the others, a few at a time, without failing a call.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use crate::{gateway::Gateway, tabs::Ending};

const POLL: Duration = Duration::from_millis(10);

/// `spread` is `drainMs`. In its first fifth balancers learn that we are unready, so that no tab comes
/// back here; the next three fifths hold the closes; the last lets late requests arrive.
pub async fn drain(gateway: &'static Gateway, spread: Duration, give_up: Instant) {
    let began = Instant::now();
    gateway.life.draining.cancel();
    sleep(spread / 5).await;
    let (mut staying, mut leaving) = (gateway.tabs.all(), Vec::new());
    let (count, closes_began) = (staying.len() as f64, Instant::now());
    tracing::info!(tabs = staying.len(), "draining");
    while !staying.is_empty() {
        let share_left = 1.0 - closes_began.elapsed().div_duration_f64(spread * 3 / 5 + POLL);
        leaving.extend(staying.drain(staying.len().min((count * share_left) as usize)..));
        leaving.retain(|tab| !tab.leave());
        sleep(POLL).await;
    }
    // A tab stays listed until the store has its log and its grace.
    while let tabs = gateway.tabs.all()
        && !tabs.is_empty()
    {
        for tab in &tabs {
            if !tab.leave() && Instant::now() >= give_up {
                tab.end(Ending::Moved);
            }
        }
        if Instant::now() >= give_up + Duration::from_secs(1) {
            break;
        }
        sleep(POLL).await;
    }
    sleep_until(began + spread).await;
}
