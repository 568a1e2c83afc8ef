//! The least that an axum relay can do for one LAP `/state` call: no hashing, store, limits, deadlines or logs.
//! It listens on a free port of loopback, and prints its URL.

use std::{
    collections::HashMap,
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, Ordering},
    },
};

use axum::{
    Router,
    extract::{
        RawQuery, State,
        ws::{Message, WebSocket, WebSocketUpgrade},
    },
    http::{HeaderMap, StatusCode},
    response::Response,
    routing::{get, post},
    serve::ListenerExt,
};
use serde_json::value::RawValue;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};

type Caller = oneshot::Sender<String>;
type Tabs = Arc<RwLock<HashMap<String, mpsc::UnboundedSender<Caller>>>>;

#[derive(serde::Deserialize)]
struct Frame<'a> {
    t: &'a str,
    id: Option<&'a str>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
}

async fn mint() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    format!(r#"{{"token":"t{}"}}"#, NEXT.fetch_add(1, Ordering::Relaxed))
}

async fn socket(State(tabs): State<Tabs>, RawQuery(query): RawQuery, upgrade: WebSocketUpgrade) -> Response {
    let token = query.unwrap_or_default().replace("token=", "");
    let upgrade = upgrade.read_buffer_size(2048).write_buffer_size(0);
    upgrade.on_upgrade(async |socket| _ = serve_tab(tabs, token, socket).await)
}

async fn serve_tab(tabs: Tabs, token: String, mut socket: WebSocket) -> Option<()> {
    let (sender, mut calls) = mpsc::unbounded_channel();
    tabs.write().ok()?.insert(token, sender);
    let (mut waiting, mut last_id) = (HashMap::<u64, Caller>::new(), 0);
    loop {
        let outgoing = tokio::select! {
            Some(caller) = calls.recv() => {
                last_id += 1;
                waiting.insert(last_id, caller);
                format!(r#"{{"t":"rpc","id":"{last_id}","tool":"get_state","args":{{}}}}"#)
            }
            message = socket.recv() => {
                let Some(Ok(Message::Text(text))) = message else { return None };
                let frame: Frame = serde_json::from_str(&text).ok()?;
                if let (Some(id), Some(result)) = (frame.id, frame.result) {
                    let _ = waiting.remove(&id.parse().ok()?)?.send(result.get().to_owned());
                }
                if frame.t != "hello" {
                    continue;
                }
                r#"{"t":"hello-ack"}"#.to_owned()
            }
        };
        socket.send(Message::text(outgoing)).await.ok()?;
    }
}

async fn state(State(tabs): State<Tabs>, headers: HeaderMap, _body: String) -> Result<String, StatusCode> {
    let (caller, answer) = oneshot::channel();
    let ask = || {
        let token = headers.get("authorization")?.to_str().ok()?.strip_prefix("Bearer ")?;
        tabs.read().ok()?.get(token)?.send(caller).ok()
    };
    ask().ok_or(StatusCode::UNAUTHORIZED)?;
    answer.await.map_err(|_| StatusCode::BAD_GATEWAY)
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let app = Router::new()
        .route("/agent/mint", post(mint))
        .route("/agent/ws", get(socket))
        .route("/agent/lap/v1/state", post(state))
        .with_state(Tabs::default());
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), app).await
}
