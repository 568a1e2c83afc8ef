//! A call on a session or under a grant must find its pairing, and then pass the gate. Guessing the pairing lets one
//! trip do both. A wrong guess costs that pairing one call of its rate, and is never acted on.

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
        Self::answered(guess, gate.admit(guess).await)
    }

    pub fn answered(guess: Located, answer: Result<Pass, Refusal>) -> Self {
        Self(Mutex::new(Some((guess, answer))))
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
