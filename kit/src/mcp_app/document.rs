//! Puts an app's document and descriptor together, and checks the result as a browser would read it.

use scraper::{ElementRef, Html};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::definition::{Csp, Definition};
use super::problem::Notes;
use super::{containment, scripts};

const MIME_TYPE: &str = "text/html;profile=mcp-app";
const MAX_DOCUMENT_BYTES: usize = 4 << 20;
/// The modules of the bridge, each after those that it imports.
const BRIDGE: [&str; 7] = [
    include_str!("../../mcp-app/view/rpc.js"),
    include_str!("../../mcp-app/view/fill.js"),
    include_str!("../../mcp-app/view/frame.js"),
    include_str!("../../mcp-app/view/tools.js"),
    include_str!("../../mcp-app/view/failure.js"),
    include_str!("../../mcp-app/view/notice.js"),
    include_str!("../../mcp-app/view/bridge.js"),
];

#[derive(Serialize)]
pub struct Document {
    pub html: String,
    pub descriptor: Descriptor,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub uri: String,
    name: String,
    mime_type: &'static str,
    #[serde(rename = "_meta")]
    pub(super) meta: Meta,
}

#[derive(Serialize)]
pub struct Meta {
    pub ui: Ui,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ui {
    #[serde(skip_serializing_if = "Csp::is_unset")]
    pub csp: Csp,
    #[serde(skip_serializing_if = "Option::is_none")]
    permissions: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefers_border: Option<bool>,
}

pub fn assemble(app: &Definition, uri: &str, notes: &mut Notes) -> Document {
    let name =
        app.name.as_deref().unwrap_or_else(|| uri.rsplit('/').find(|it| !it.is_empty()).unwrap_or(uri));
    let ui = Ui {
        csp: app.csp.clone(),
        permissions: app.permissions.clone(),
        domain: app.domain.clone(),
        prefers_border: app.prefers_border,
    };
    let descriptor =
        Descriptor { uri: uri.to_owned(), name: name.to_owned(), mime_type: MIME_TYPE, meta: Meta { ui } };
    notes.errors.extend(app.csp.faults());

    let parts = [Some(&app.shell), app.styles.as_ref(), app.runtime.as_ref(), app.apply.as_ref()];
    if parts.into_iter().flatten().map(String::len).sum::<usize>() > MAX_DOCUMENT_BYTES {
        let limit = MAX_DOCUMENT_BYTES >> 20;
        notes
            .errors
            .push(format!("the app is larger than {limit} MiB; load big files from an origin in `csp`"));
        return Document { html: String::new(), descriptor };
    }
    let html = render(app, &descriptor, notes);
    let parsed = Html::parse_document(&html);
    notes.errors.extend(shell_fault(&parsed).map(str::to_owned));
    notes.errors.extend(containment::faults(&parsed, &app.csp));
    Document { html, descriptor }
}

fn render(app: &Definition, descriptor: &Descriptor, notes: &mut Notes) -> String {
    let title = app.title.as_ref().unwrap_or(&descriptor.uri).replace('&', "&amp;").replace('<', "&lt;");
    let styles = app.styles.as_deref().map_or(String::new(), |styles| {
        let styles = styles.trim_start_matches('\u{feff}');
        format!(
            "<style>{}</style>\n",
            scripts::escape_tag(styles, "</", "style", |letter| format!("\\{letter:x} "))
        )
    });
    let shell = app.shell.trim_start_matches('\u{feff}').trim();
    let info = json!({
        "name": descriptor.name,
        "version": app.version.as_deref().unwrap_or("0.0.0"),
        "displayModes": app.display_modes.as_ref().map_or(json!(["inline"]), |modes| json!(modes)),
        "hasRuntime": app.runtime.is_some(),
    });
    let info = scripts::inline(&info.to_string());
    let bridge = bridge();
    let runtime = app.runtime.as_deref().map(|source| scripts::runtime(source, notes));
    let apply = app.apply.as_deref().map(|source| scripts::apply(source, notes));
    let own: String =
        [runtime, apply].iter().flatten().map(|it| format!("<script>{it}</script>\n")).collect();
    format!(
        "<!doctype html>
<html>
<head>
<meta charset=\"utf-8\">
<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">
<title>{title}</title>
{styles}</head>
<body>
{shell}
<script data-bridge>(() => {{
'use strict'
{bridge}
startBridge({info})
}})()</script>
{own}</body>
</html>
"
    )
    .replace("\r\n", "\n")
}

/// The bridge's modules as one script body, less their comments. They keep each import on one line.
fn bridge() -> String {
    let is_code =
        |line: &&str| !line.is_empty() && !["import ", "//", "/*", "*"].iter().any(|it| line.starts_with(it));
    let lines = BRIDGE.iter().flat_map(|module| module.lines()).filter(|line| is_code(&line.trim_start()));
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

fn shell_fault(document: &Html) -> Option<&'static str> {
    let body = document.root_element().child_elements().find(|it| it.value().name() == "body");
    let children: Vec<ElementRef> = body.iter().flat_map(ElementRef::child_elements).collect();
    if !children.iter().any(|it| it.attr("data-bridge").is_some()) {
        return Some(
            "the shell leaves an element or a comment open, which would swallow the scripts; close it",
        );
    }
    let is_inert = |it: &ElementRef| matches!(it.value().name(), "script" | "style" | "link" | "template");
    if children.iter().all(is_inert) {
        return Some("the shell has no element to fill; wrap it in one, such as <main>");
    }
    None
}
