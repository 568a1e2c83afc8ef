//! How much of its answer a tool's call wants, and which part.

use lapgate_proto::{
    frames::MAX_FRAME_BYTES,
    json::{Fields, Object, Raw},
    lap::{Call, Route},
};

use super::{budget::Budget, page::Range};
use crate::tools::{BUDGET, FOR_VIEW, Tool, Work};

const USUAL_MATCHES: usize = 10;
const MOST_MATCHES: usize = 100;
/// A tab cuts a state to this many budgets, so that the part that is shown is seldom missing from it.
const SKETCH_BUDGETS: usize = 4;

#[derive(Clone)]
pub struct Request {
    pub(super) tool: &'static Tool,
    pub(super) budget: Option<Budget>,
    /// In the result of a paged tool, and in the state for any other.
    pub(super) path: Option<String>,
    pub(super) range: Range,
    pub(super) query: Option<String>,
    pub(super) wants_state: bool,
    /// A view asks, and not the model: it has no budget, and what it is shown is not noted.
    pub for_view: bool,
}

impl Request {
    /// From arguments that fit the tool's schema.
    pub fn new(tool: &'static Tool, arguments: &Fields<'_>) -> Self {
        let number = |name| arguments.get(name).and_then(Raw::number).map(|number| number as usize);
        let is_set = |name| arguments.get(name).is_some_and(Raw::is_truthy);
        let query = arguments.text("query").map(String::from);
        let mut range = Range { offset: number("offset"), limit: number("limit") };
        if query.is_some() {
            range.limit = Some(range.limit.unwrap_or(USUAL_MATCHES).min(MOST_MATCHES));
        }
        let mut path = arguments.text("path").map(String::from);
        if tool.work == Work::Call(Route::State) {
            // As the tab reads it.
            path = path.map(|path| {
                path.split('/').filter(|step| !step.is_empty()).flat_map(|step| ["/", step]).collect()
            });
        }
        let (wants_state, for_view) = (is_set("includeState"), is_set(FOR_VIEW.name));
        Self { tool, budget: number(BUDGET.name).map(Budget::of), path, range, query, wants_state, for_view }
    }

    pub(super) fn route(&self) -> Route {
        match self.tool.work {
            Work::Call(route) => route,
            Work::Connect | Work::ListTabs => Route::Observe,
            Work::Disconnect => Route::Leave,
        }
    }

    pub(super) fn path(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    /// Whether it picks a part of the result, as against a part of the state.
    pub(super) fn is_for_part_of_result(&self) -> bool {
        self.tool.is_paged() && (self.path.is_some() || self.range.is_given())
    }

    /// Whether it uses none of this module, and so gets the tab's answer as it is.
    pub(super) fn is_plain(&self) -> bool {
        self.budget.is_none() && !self.range.is_given() && !self.is_for_part_of_result() && !self.for_view
    }

    /// The call with what lets lapgate's client send less. Any other tab or server passes over these arguments.
    pub(super) fn narrow(&self, call: &Call) -> Option<Call> {
        let within = match (self.route(), self.budget) {
            (Route::State | Route::QueryState | Route::Observe | Route::Message, Some(budget)) => {
                budget.bytes() * SKETCH_BUDGETS
            }
            (Route::State | Route::QueryState | Route::Observe, None) => MAX_FRAME_BYTES,
            _ => return None,
        };
        let body = Object::reopen(call.body())
            .value("within", within)
            .value_if_some("offset", self.range.offset)
            .value_if_some("limit", self.range.limit)
            .value_if_some("query", self.query.as_ref());
        Call::parse(call.route(), &body.finish()).ok()
    }
}
