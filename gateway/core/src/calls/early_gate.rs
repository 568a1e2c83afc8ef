//! A call on a session or under a grant needs two scripts: one that finds its pairing, and the gate's. Guessing the
//! pairing lets both leave in one write. A wrong guess costs that pairing one call of its rate, and is never acted on.

use lapgate_store::{Digest, Secret, Tid};
use parking_lot::Mutex;

use super::gate::{Gate, Located, Pass};
use crate::refusal::Refusal;

/// The gate's answer for a guess, until a call takes it.
#[derive(Default)]
pub struct EarlyGate(Mutex<Option<(Located, Result<Pass, Refusal>)>>);

impl EarlyGate {
    pub async fn ask(gate: &Gate, guess: Option<Located>) -> Self {
        let Some(guess) = guess else { return Self::default() };
        Self(Mutex::new(Some((guess, gate.admit(guess).await))))
    }

    pub fn has_passed(&self, tid: Tid) -> bool {
        matches!(&*self.0.lock(), Some((guess, Ok(_))) if guess.tid == tid)
    }

    /// The answer, if the guess had this secret and reader.
    pub fn take(&self, secret: Secret, reader: Option<Digest>) -> Option<Result<Pass, Refusal>> {
        let (_, answer) =
            self.0.lock().take_if(|(guess, _)| (guess.secret, guess.reader) == (secret, reader))?;
        Some(answer)
    }
}
