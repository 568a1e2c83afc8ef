//! The apps that this process is connected to, and the tools on them.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use lapgate_core::secret::Handle;
use lapgate_mcp::{
    errors::{NoTab, Step, ToolError},
    invocation::{Action, Invocation},
    reading::{Reader, Request, Tab},
    results::{self, DISCONNECTED, ToolResult},
};
use lapgate_proto::{
    json::Fields,
    lap::{Call, Route, schema_hash},
};
use parking_lot::Mutex;
use tokio::time::timeout;
use url::Url;

use super::lap_client::LapClient;

/// Past this many, the least recently used handle ends.
const MAX_HANDLES: usize = 64;
const LEAVE_PATIENCE: Duration = Duration::from_secs(1);

struct Binding {
    handle: String,
    client: LapClient,
    /// `None` until the first `observe` has its answer.
    described: Mutex<Option<Described>>,
    reader: Mutex<Reader>,
}

/// What the last `observe` said of the app.
struct Described {
    description: Option<String>,
    schema: String,
}

impl Described {
    fn of(observed: &str) -> Self {
        let description =
            Fields::parse(observed).and_then(|seen| seen.get("description")).map(|raw| raw.json().to_owned());
        Self { description, schema: schema_hash(observed) }
    }
}

#[derive(Default)]
pub struct Bindings {
    /// The most recently used first.
    all: Mutex<VecDeque<Arc<Binding>>>,
    /// The handle that calls without one use. In revision 2026-07-28 a process is no conversation, so not there.
    current: Mutex<Option<String>>,
}

impl Bindings {
    fn chosen(&self, handle: &Option<String>, modern: bool) -> Option<String> {
        if handle.is_some() || modern { handle.clone() } else { self.current.lock().clone() }
    }

    fn find(&self, handle: &str) -> Option<Arc<Binding>> {
        let mut all = self.all.lock();
        let index = all.iter().position(|binding| binding.handle == handle)?;
        let binding = all.remove(index)?;
        all.push_front(binding.clone());
        Some(binding)
    }

    pub async fn run(&self, Invocation { tool, action, request }: &Invocation, modern: bool) -> ToolResult {
        match action {
            Action::ListTabs => Err(ToolError::NotBound(NoTab::NoHandle)),
            Action::Connect { token, url, .. } => self.connect(url.as_deref(), token, request, modern).await,
            Action::Disconnect { handle } => {
                if let Some(handle) = self.chosen(handle, modern) {
                    self.disconnect(&handle).await;
                }
                Ok(DISCONNECTED.into())
            }
            Action::Call { handle, call } => {
                let handle = self.chosen(handle, modern).ok_or(ToolError::NotBound(NoTab::NoHandle))?;
                let binding = self.find(&handle).ok_or(ToolError::NotBound(NoTab::HandleEnded))?;
                let step = Step::Call { tool: tool.name, route: call.route() };
                let was = *binding.reader.lock();
                let (mut tab, mut reader) =
                    (Asking { binding: &binding, step, is_for_model: !request.for_view }, was);
                let result = request.under(&reader, None).read(&mut tab, call, &mut reader).await;
                if reader != was {
                    *binding.reader.lock() = reader;
                }
                result
            }
        }
    }

    async fn connect(&self, url: Option<&str>, token: &str, request: &Request, modern: bool) -> ToolResult {
        let url =
            url.and_then(|url| Url::parse(url).ok()).filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(ToolError::InvalidUrl)?;
        let client = LapClient::new(url, token).map_err(|error| ToolError::refused(Step::Connect, error))?;
        let (handle, mut reader) = (Handle::generate(), request.reader());
        let binding =
            Binding { handle: handle.clone(), client, described: None.into(), reader: reader.into() };
        let mut tab = Asking { binding: &binding, step: Step::FirstObserve, is_for_model: true };
        let observed = request.first_look(&mut tab).await?;
        let result = request.under(&reader, None).connected(&observed, &handle, &mut reader).await?;
        *binding.reader.lock() = reader;

        let mut all = self.all.lock();
        all.push_front(Arc::new(binding));
        all.truncate(MAX_HANDLES);
        if !modern {
            *self.current.lock() = Some(handle);
        }
        Ok(result)
    }

    async fn disconnect(&self, handle: &str) {
        let binding = self.find(handle);
        self.all.lock().retain(|binding| binding.handle != handle);
        self.current.lock().take_if(|current| current == handle);
        if let Some(binding) = binding {
            // Only so that the tab can say so. Another server has no such route.
            let _ = timeout(LEAVE_PATIENCE, binding.client.call(&Call::leave())).await;
        }
    }
}

/// A tool's call on its way to a binding's server.
struct Asking<'a> {
    binding: &'a Binding,
    step: Step,
    is_for_model: bool,
}

impl Tab for Asking<'_> {
    async fn ask(&mut self, call: &Call) -> ToolResult {
        let Binding { client, described, .. } = self.binding;
        if *call == Call::Describe
            && let Some(cached) =
                described.lock().as_ref().and_then(|described| described.description.clone())
        {
            return Ok(cached);
        }
        let answer = client.call(call).await.map_err(|error| ToolError::refused(self.step, error))?;
        if call.route() != Route::Observe || !self.is_for_model || !answer.starts_with('{') {
            return Ok(answer);
        }
        let now = Described::of(&answer);
        let schema = now.schema.clone();
        Ok(match described.lock().replace(now) {
            Some(was) if was.schema != schema => results::with_schema_change(answer, &was.schema, &schema),
            _ => answer,
        })
    }
}
