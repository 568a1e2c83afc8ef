//! Finds a request's realm by its `Host`.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use axum::{
    extract::Request,
    http::{Method, header},
    response::{IntoResponse, Response},
};
use lapgate_core::{life::Life, refusal::Refusal, refusal_log::RefusalLog};
use parking_lot::RwLock;
use tower::{service_fn, util::BoxCloneSyncService};

use crate::{
    config::Config,
    http::{AddressSource, Refused, Remembered, header_text, listener::HttpService, readiness},
    sites::Site,
};

#[derive(Default)]
pub struct Table {
    pub named: HashMap<String, Arc<Site>>,
    /// It takes every other host.
    pub default: Option<Arc<Site>>,
}

pub struct Hosts {
    table: RwLock<Table>,
    addresses: AddressSource,
    health_path: Option<String>,
    life: Life,
    log: Arc<RefusalLog>,
}

/// A `Host` header as a realm's `hosts` would have it.
pub fn name_in(host: &str) -> String {
    let name = match host.rsplit_once(':') {
        // In `[::1]` the last colon starts no port.
        Some((name, port)) if !port.contains(']') => name,
        _ => host,
    };
    name.trim_end_matches('.').to_ascii_lowercase()
}

impl Hosts {
    pub fn new(config: &Config, life: Life, log: Arc<RefusalLog>) -> Self {
        let health_path = config.health_path.as_ref().map(|path| path.0.clone());
        Self { table: RwLock::default(), addresses: AddressSource::new(config), health_path, life, log }
    }

    /// Requests that are under way end on the sites that they began on.
    pub fn replace(&self, table: Table) {
        *self.table.write() = table;
    }

    pub fn site_for(&self, host: &str) -> Option<Arc<Site>> {
        let table = self.table.read();
        if table.named.is_empty() {
            return table.default.clone();
        }
        table.named.get(&name_in(host)).or(table.default.as_ref()).cloned()
    }

    pub fn into_service(self: Arc<Self>) -> HttpService {
        BoxCloneSyncService::new(service_fn(move |request| self.clone().handle(request)))
    }

    async fn handle(self: Arc<Self>, request: Request) -> Result<Response, Infallible> {
        let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
        if is_read && self.health_path.as_deref() == Some(request.uri().path()) {
            return Ok(readiness(&self.life).into_response());
        }
        let mut request = self.addresses.resolve(request);
        let Some(site) = self.site_for(header_text(request.headers(), header::HOST).unwrap_or_default())
        else {
            let refusal = Refusal::UnknownHost;
            let cause = refusal.cause().into();
            self.log.write("", refusal.reason(), &cause, Remembered::of(&mut request).attempt());
            return Ok(Refused(refusal).into_response());
        };
        Ok(site.serve(request).await)
    }
}
