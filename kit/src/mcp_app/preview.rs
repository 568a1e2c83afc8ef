//! A local host for trying apps. It packs afresh on each page load, and prints what a real host would swallow.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, ensure};
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::App;
use super::problem::printable;

const PAGE: &str = include_str!("../../mcp-app/preview/index.html");
const HOST: &str = include_str!("../../mcp-app/preview/host.js");
const PROBE: &str = include_str!("../../mcp-app/preview/probe.js");

pub struct Options {
    pub folder: PathBuf,
    pub listen: SocketAddr,
    /// A JSON file to use instead of each app's own sample result.
    pub result: Option<PathBuf>,
}

struct Preview {
    options: Options,
    apps: Mutex<Vec<App>>,
}

pub fn serve(options: Options) -> anyhow::Result<()> {
    ensure!(
        options.listen.ip().is_loopback(),
        "the preview runs your code on request, so --listen must be loopback"
    );
    let apps = options.pack()?.0;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_stack_size(crate::STACK_BYTES)
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let listen = options.listen;
        let listener = tokio::net::TcpListener::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen}"))?;
        println!("Open http://{}/ and reload it to pack again.", listener.local_addr()?);
        let router = Router::new()
            .route("/", get(Html(PAGE)))
            .route("/host.js", get(([(header::CONTENT_TYPE, "text/javascript")], HOST)))
            .route("/pack", post(repack))
            .route("/view/{index}", get(view))
            .route("/report", post(report))
            .layer(middleware::from_fn(local_only))
            .with_state(Arc::new(Preview { options, apps: Mutex::new(apps) }));
        Ok(axum::serve(listener, router).await?)
    })
}

impl Options {
    /// The apps if they are all sound, and the report as text.
    fn pack(&self) -> anyhow::Result<(Vec<App>, String)> {
        let read = |path: &PathBuf| {
            let result = crate::files::read_json::<serde_json::Map<_, _>>(path);
            result.with_context(|| format!("cannot read {} as a JSON object", path.display()))
        };
        let result = self.result.as_ref().map(read).transpose()?;
        let (mut apps, report) = super::pack(&self.folder)?;
        eprint!("{report}");
        if report.error_count() > 0 {
            apps.clear();
        }
        if let Some(result) = result {
            for app in &mut apps {
                app.sample.get_or_insert_default().result = Some(result.clone().into());
            }
        }
        Ok((apps, report.to_string()))
    }
}

/// Keeps out pages whose own name has been pointed at this machine.
async fn local_only(request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let url = url::Url::parse(&format!("http://{host}"));
    match url.is_ok_and(|url| url.domain().is_none_or(|name| name == "localhost")) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, "open the address that the preview printed").into_response(),
    }
}

/// Asking for JSON means that another origin's page cannot send this.
async fn repack(State(preview): State<Arc<Preview>>, _: Json<Value>) -> Json<Value> {
    let mut apps = preview.apps.lock().await;
    let packer = preview.clone();
    let packed = tokio::task::spawn_blocking(move || packer.options.pack()).await;
    let (fresh, report) = packed.map_err(anyhow::Error::from).flatten().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        (Vec::new(), format!("{error:#}"))
    });
    *apps = fresh;
    let listing = apps.iter().map(|app| json!({ "name": app.name, "sample": app.sample }));
    Json(json!({ "apps": Value::from_iter(listing), "report": report }))
}

async fn view(State(preview): State<Arc<Preview>>, Path(index): Path<usize>) -> Result<Response, StatusCode> {
    let apps = preview.apps.lock().await;
    let document = &apps.get(index).ok_or(StatusCode::NOT_FOUND)?.document;
    // A form's handlers run. Sending it would replace the view, so that is blocked, which the probe reports.
    let declared = document.descriptor.meta.ui.csp.policy();
    let policy = format!("sandbox allow-scripts allow-forms; form-action 'none'; {declared}");
    let html = document.html.replacen("<title>", &format!("<script>{PROBE}</script><title>"), 1);
    let headers = [(header::CONTENT_SECURITY_POLICY, policy), (header::CACHE_CONTROL, "no-store".to_owned())];
    Ok((headers, Html(html)).into_response())
}

#[derive(Deserialize)]
struct Event {
    app: String,
    text: String,
}

async fn report(Json(Event { app, text }): Json<Event>) {
    println!("{}", printable(&format!("{app}: {text}")));
}
