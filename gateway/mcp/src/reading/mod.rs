//! Budgets, paging and search: what a model reads of a tab's answer.
//!
//! The work is done here, on the answer, so that it holds for any tab and any LAP server. lapgate's own client is
//! told what is wanted too, and sends little more than that, which is how a state may be larger than a frame.

mod budget;
mod cut;
mod draft;
mod matches;
mod page;
mod reader;
mod request;
mod result;
mod search;
mod tree;

use lapgate_proto::{
    json::{Fields, Object},
    lap::{Call, Route},
};
use tokio::{sync::Semaphore, task::spawn_blocking};

pub use self::{budget::Budget, reader::Reader, request::Request};
use crate::{
    errors::ToolError,
    results::{self, ToolResult},
};

/// A longer answer is worked on apart from the threads that carry other calls.
const LONGEST_INLINE: usize = 64 * 1024;
/// One at a time: more would take the CPU from those threads, and each can need fifteen times its size in memory.
static AT_WORK: Semaphore = Semaphore::const_new(1);
const STATE_TOO_LARGE: &str = "The state is too large for this tab to send whole. Read parts of it with get_state \
    and a path from description.stateSchema, and the actions with list_actions.";

/// The way to one tab, for a call that has been let through.
pub trait Tab {
    fn ask(&mut self, call: &Call) -> impl Future<Output = ToolResult> + Send;
}

impl Request {
    /// With the budget that applies: the call's own, else the reader's, else the realm's.
    pub fn under(&self, reader: &Reader, of_realm: Option<Budget>) -> Self {
        let budget = self.budget.or(reader.budget()).or(of_realm).filter(|_| !self.for_view);
        Self { budget, ..self.clone() }
    }

    /// Makes the call, and returns the tool's result.
    pub async fn read(self, tab: &mut impl Tab, call: &Call, reader: &mut Reader) -> ToolResult {
        if self.is_plain() {
            return tab.ask(call).await.inspect(|answer| _ = result::note_shown(&self, answer, reader));
        }
        let asking = self.narrow(call);
        let mut answer = tab.ask(asking.as_ref().unwrap_or(call)).await.map_err(|error| self.bound(error))?;
        if self.route() == Route::State && answer == "{}" {
            answer = Box::pin(self.explain_miss(tab)).await;
        }
        self.present(answer, reader).await
    }

    /// What `connect_session` sees of a tab, as the answer of `/observe`. No state is too large for it.
    pub async fn first_look(&self, tab: &mut impl Tab) -> ToolResult {
        let looked = match tab.ask(&self.narrow(&Call::Observe).unwrap_or(Call::Observe)).await {
            Err(error) if error.is_too_large() => tab.ask(&Call::Describe).await.map(|description| {
                Object::new().raw("description", &description).value("detail", STATE_TOO_LARGE).finish()
            }),
            observed => observed,
        };
        looked.map_err(|error| self.bound(error))
    }

    /// A new reader, with the budget that `connect_session` asked for.
    pub fn reader(&self) -> Reader {
        Reader::new(self.budget)
    }

    /// The result of `connect_session`.
    pub async fn connected(self, observed: &str, handle: &str, reader: &mut Reader) -> ToolResult {
        let answer = results::connected(observed, handle);
        if self.is_plain() && Fields::parse(&answer).is_some_and(|answer| answer.get("sketch").is_none()) {
            result::note_shown(&self, &answer, reader);
            return Ok(answer);
        }
        self.present(answer, reader).await
    }

    /// Picks and cuts an answer.
    pub async fn present(self, answer: String, reader: &mut Reader) -> ToolResult {
        if answer.len() <= LONGEST_INLINE {
            return Ok(result::present(&self, &answer, reader));
        }
        let (turn, mut copy) = (AT_WORK.acquire().await, *reader);
        let presenting = spawn_blocking(move || {
            let _turn = turn;
            (result::present(&self, &answer, &mut copy), copy)
        });
        let (result, copy) = presenting.await.map_err(|_| ToolError::ResultLost)?;
        *reader = copy;
        Ok(result)
    }

    /// `get_state` says nothing of a path that misses, and `query_state` says where it ends.
    async fn explain_miss(&self, tab: &mut impl Tab) -> String {
        let lookup = Call::parse(Route::QueryState, &Object::new().value("path", self.path()).finish());
        let answer = match lookup {
            Ok(lookup) => tab.ask(&lookup).await.unwrap_or_default(),
            Err(_) => String::new(),
        };
        let detail = Fields::parse(&answer).and_then(|answer| answer.text("detail"));
        Object::new().value("detail", detail.as_deref().unwrap_or("Nothing was at this path.")).finish()
    }

    fn bound(&self, error: ToolError) -> ToolError {
        match self.budget {
            Some(budget) => error.within(budget.bytes()),
            None => error,
        }
    }
}
