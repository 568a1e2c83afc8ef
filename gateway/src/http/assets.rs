//! The files built into the binary: the browser client, and the sample app.

use std::{collections::BTreeMap, sync::LazyLock};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use include_dir::{Dir, include_dir};
use lapgate_store::Digest;

use super::headers::header_text;

static CLIENT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../kit/client");
/// The npm packages that the client imports, each in a folder. `build.rs` gets them.
static PACKAGES: Dir<'_> = include_dir!("$OUT_DIR/packages");
static DEMO: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");

const CLIENT_ENTRY: &[u8] = b"export * from './client/index.js'\n";
/// A browser cannot find a package by its name, so these take the place of the client's files that import one.
const PACKAGE_ENTRIES: [(&str, &[u8]); 2] = [
    ("validator.js", b"export { Validator } from './validator/validator.js'\n"),
    ("accessibility.js", b"export { computeAccessibleName, getRole } from './accessibility/index.mjs'\n"),
];
const AUTO: &[u8] = include_bytes!("../../assets/auto.js");
const DEMO_POLICY: &str = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

fn content_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.').map_or("html", |(_, extension)| extension) {
        "html" => "text/html; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "md" => "text/plain; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}

fn with_file(
    router: Router,
    path: &str,
    bytes: &'static [u8],
    extra: (header::HeaderName, &'static str),
) -> Router {
    let Some(content_type) = content_type(path) else { return router };
    let tag = format!("\"{}\"", Digest::of(bytes));
    let serve = async move |request: HeaderMap| -> Response {
        let is_cached =
            header_text(&request, header::IF_NONE_MATCH).is_some_and(|cached| cached.contains(&tag));
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::CACHE_CONTROL, "no-cache"),
            (header::ETAG, &tag),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            extra,
        ];
        if is_cached {
            (StatusCode::NOT_MODIFIED, headers).into_response()
        } else {
            (headers, bytes).into_response()
        }
    };
    router.route(path, get(serve))
}

/// The browser client's files, by path.
static CLIENT_FILES: LazyLock<BTreeMap<String, &[u8]>> = LazyLock::new(|| {
    let mut files = BTreeMap::new();
    let mut dirs = vec![&CLIENT, &PACKAGES];
    while let Some(dir) = dirs.pop() {
        dirs.extend(dir.dirs());
        for file in dir.files() {
            files.insert(format!("/agent/client/{}", file.path().display()), file.contents());
        }
    }
    files.extend(PACKAGE_ENTRIES.map(|(name, entry)| (format!("/agent/client/{name}"), entry)));
    files.insert("/agent/client.js".into(), CLIENT_ENTRY);
    files.insert("/agent/auto.js".into(), AUTO);
    files
});

/// Whether the path is that of a file of the browser client.
pub fn is_client(path: &str) -> bool {
    CLIENT_FILES.contains_key(path)
}

pub fn routes(with_demo: bool) -> Router {
    let mut router = Router::new();
    for (path, bytes) in CLIENT_FILES.iter() {
        router = with_file(router, path, bytes, (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"));
    }
    if !with_demo {
        return router;
    }
    for file in DEMO.files() {
        let path = format!("/{}", file.path().display()).replace("index.html", "");
        router = with_file(router, &path, file.contents(), (header::CONTENT_SECURITY_POLICY, DEMO_POLICY));
    }
    router
}
