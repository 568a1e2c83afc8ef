//! Hands a replica's tabs to the others, a few at a time, without failing a call.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    life::Life,
    tabs::{Ending, Tabs},
};

const POLL: Duration = Duration::from_millis(10);
/// How long tabs that were cut off get to save.
const LAST_SAVES: Duration = Duration::from_secs(1);

/// `spread` is `drainMs`. In its first fifth balancers learn that we are unready, so that no tab comes
/// back here; the next three fifths hold the closes; the last lets late requests arrive.
/// At `give_up`, tabs are moved even though they have calls to answer.
pub async fn drain(tabs: &Tabs, life: &Life, spread: Duration, give_up: Instant) {
    let began = Instant::now();
    life.draining.cancel();
    sleep(spread / 5).await;
    start_moves(tabs, spread * 3 / 5, give_up).await;
    finish_moves(tabs, give_up).await;
    sleep_until(began + spread).await;
}

/// Tells the tabs to leave at an even pace over `span`, so that the other replicas get no burst.
async fn start_moves(tabs: &Tabs, span: Duration, give_up: Instant) {
    let began = Instant::now();
    let (mut staying, mut leaving) = (tabs.all(), Vec::new());
    let count = staying.len();
    tracing::info!(tabs = count, "draining");
    while !staying.is_empty() {
        let share_to_stay = 1.0 - began.elapsed().div_duration_f64(span + POLL);
        let count_to_stay = staying.len().min((count as f64 * share_to_stay) as usize);
        leaving.extend(staying.drain(count_to_stay..));
        leaving.retain(|tab| !tab.try_to_end(Ending::Moved, give_up));
        sleep(POLL).await;
    }
}

/// A tab stays listed until the store has its log and its grace.
async fn finish_moves(tabs: &Tabs, give_up: Instant) {
    loop {
        let remaining = tabs.all();
        for tab in &remaining {
            tab.try_to_end(Ending::Moved, give_up);
        }
        if remaining.is_empty() || Instant::now() >= give_up + LAST_SAVES {
            return;
        }
        sleep(POLL).await;
    }
}
