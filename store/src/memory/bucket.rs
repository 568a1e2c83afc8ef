//! The model of `lua/lib/bucket.lua`.

use lapgate_proto::quota::Rate;

use crate::ChargeId;

const TOKEN: u64 = 3_600_000;
const REMEMBERED_BYTES: usize = 64;

#[derive(Default)]
pub struct Bucket {
    spent: u64,
    spent_at: u64,
    recent: Vec<u8>,
}

impl Bucket {
    /// Fails with the milliseconds until a token is there.
    pub fn spend(&mut self, rate: Rate, charge: ChargeId, now: u64) -> Result<(), u64> {
        let count = u64::from(rate.count());
        let (capacity, refill) = (count * TOKEN, count * (TOKEN / rate.window_ms()));
        let refilled = now.saturating_sub(self.spent_at).saturating_mul(refill);
        let mut spent = self.spent.min(capacity).saturating_sub(refilled);
        if !self.recent.array_windows().any(|recent| *recent == charge.0) {
            spent += TOKEN;
            if spent > capacity {
                return Err((spent - capacity).div_ceil(refill));
            }
            self.recent.truncate(REMEMBERED_BYTES - charge.0.len());
            self.recent.splice(..0, charge.0);
        }
        (self.spent, self.spent_at) = (spent, now);
        Ok(())
    }
}
