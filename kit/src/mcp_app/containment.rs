//! Checks that a document loads nothing that its host would block.

use scraper::{ElementRef, Html};
use url::Url;

use super::definition::Csp;
use super::load::{Load, Purpose};
use super::{css, origins};

/// SVG attributes whose value is CSS that may hold a `url()`.
const CSS_ATTRIBUTES: [&str; 11] = [
    "style",
    "fill",
    "stroke",
    "filter",
    "mask",
    "clip-path",
    "cursor",
    "marker",
    "marker-start",
    "marker-mid",
    "marker-end",
];
const SHOWN_URL_BYTES: usize = 100;

pub fn faults(document: &Html, csp: &Csp) -> Vec<String> {
    let loads = loads(document);
    let base = loads.iter().find(|load| load.purpose == Purpose::Base).and_then(|it| absolute(&it.url, None));
    let mut faults: Vec<String> = Vec::new();
    for load in &loads {
        let Some(remedy) = remedy(load, base.as_ref(), csp) else { continue };
        let shown = &load.url[..load.url.floor_char_boundary(SHOWN_URL_BYTES)];
        let cut = if shown.len() < load.url.len() { "…" } else { "" };
        let fault = format!("{} loads \"{shown}{cut}\", {remedy}", load.written);
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }
    faults
}

fn absolute(url: &str, base: Option<&Url>) -> Option<Url> {
    match url.starts_with("//") {
        true => Url::parse(&format!("https:{url}")).ok(),
        false => Url::options().base_url(base).parse(url).ok(),
    }
}

fn remedy(load: &Load, base: Option<&Url>, csp: &Csp) -> Option<String> {
    let text = load.url.trim();
    if text.is_empty() || text.starts_with('#') || text == "about:blank" {
        return None;
    }
    let (key, declared) = match load.purpose {
        Purpose::Banned => return Some("which no host allows; remove it".to_owned()),
        Purpose::Frame => ("frameDomains", &csp.frame_domains),
        Purpose::Base => ("baseUriDomains", &csp.base_uri_domains),
        Purpose::Image | Purpose::Code | Purpose::Font => ("resourceDomains", &csp.resource_domains),
    };
    let Some(url) = absolute(text, base) else {
        return Some("but a view is one file, with nothing beside it; inline the content".to_owned());
    };
    match (url.scheme(), load.purpose) {
        _ if declared.iter().flatten().any(|source| origins::covers(source, &url)) => None,
        ("data", Purpose::Image) => None,
        ("data", Purpose::Font) => {
            Some("but hosts block data: fonts; use the host's, var(--font-sans)".to_owned())
        }
        ("http" | "https", _) => {
            let origin = url.origin().ascii_serialization();
            Some(format!("which the host will block; inline it, or add \"{origin}\" to csp.{key}"))
        }
        (scheme, _) => Some(format!("but hosts block {scheme}: URLs there; inline the content")),
    }
}

fn loads(document: &Html) -> Vec<Load> {
    // The whole arena, so as to include the contents of templates.
    document.tree.nodes().filter_map(ElementRef::wrap).flat_map(element_loads).collect()
}

fn element_loads(element: ElementRef) -> Vec<Load> {
    let tag = element.value().name();
    let text = || element.text().collect::<String>();
    let mut found = match tag {
        "style" => css::loads(&text()),
        "noscript" => loads(&Html::parse_fragment(&text())),
        _ => Vec::new(),
    };
    for (attribute, value) in element.value().attrs() {
        let load = |purpose, url: &str| Load {
            written: format!("<{tag} {attribute}>"),
            purpose,
            url: url.to_owned(),
        };
        match attribute {
            "srcset" | "imagesrcset" => found.extend(candidates(value).map(|url| load(Purpose::Image, url))),
            "srcdoc" => found.extend(loads(&Html::parse_document(value))),
            _ if CSS_ATTRIBUTES.contains(&attribute) => found.extend(css::loads(value)),
            _ => found.extend(purpose(element, attribute, value).map(|purpose| load(purpose, value))),
        }
    }
    found
}

/// What the URL in an attribute is loaded for, if it is one that loads.
fn purpose(element: ElementRef, attribute: &str, value: &str) -> Option<Purpose> {
    let says =
        |attribute, word| element.attr(attribute).is_some_and(|it| it.to_ascii_lowercase().contains(word));
    let is_svg = &*element.value().name.ns == "http://www.w3.org/2000/svg";
    Some(match (element.value().name(), attribute) {
        ("a" | "area", _) => return None,
        // What a custom element makes of a word is its own affair.
        (tag, "src") if tag.contains('-') && !value.contains("//") => return None,
        ("embed", "src") | ("object", "data") => Purpose::Banned,
        ("meta", "content") if says("http-equiv", "refresh") => Purpose::Banned,
        ("iframe" | "frame", "src") => Purpose::Frame,
        ("base", "href") => Purpose::Base,
        ("link", "href") if says("rel", "icon") || says("as", "image") => Purpose::Image,
        ("link", "href") if says("as", "font") => Purpose::Font,
        ("link" | "script" | "use", "href") | ("script", "src") => Purpose::Code,
        (_, "href") if is_svg => Purpose::Image,
        (_, "src") | ("video", "poster") | ("body" | "table" | "tr" | "td" | "th", "background") => {
            Purpose::Image
        }
        _ => return None,
    })
}

/// The URLs of a `srcset`. One runs to the next space, so the comma in a `data:` URL does not end it.
fn candidates(mut srcset: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = srcset.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ',');
        let (url, rest) = start.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((start, ""));
        srcset = if url.ends_with(',') { rest } else { rest.split_once(',').map_or("", |(_, next)| next) };
        if url.is_empty() { None } else { Some(url.trim_end_matches(',')) }
    })
}
