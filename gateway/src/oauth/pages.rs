//! The pages that a person sees as an assistant signs in. They have no script, and whatever is put in them is text.

use std::sync::LazyLock;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use lapgate_core::sign_in::Scope;
use lapgate_store::Digest;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    clients::{Client, Source},
    error::OAuthError,
    redirect::Redirect,
};

const STYLE: &str = include_str!("pages.css");

/// It has no `form-action`, which a browser would also apply to the redirect to the client.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(Digest::of(STYLE).0);
    format!("default-src 'none'; style-src 'sha256-{style}'; base-uri 'none'; frame-ancestors 'none'")
});

pub struct Question<'a> {
    pub app: &'a str,
    pub uid: &'a str,
    pub client: &'a Client,
    pub redirect: &'a Redirect,
    pub scope: Scope,
    pub ticket: &'a str,
}

fn page(title: &str, content: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { (content) } }
        }
    };
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::CONTENT_SECURITY_POLICY, &POLICY),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        // With `no-referrer`, the form's `Origin` would be `null`.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    (headers, page.into_string()).into_response()
}

pub fn consent(&Question { app, uid, client, redirect, scope, ticket }: &Question<'_>) -> Response {
    let content = html! {
        h1 { "Let “" bdi { (client.name) } "” use " (app) "?" }
        p { "Your user id there: " b { bdi { (uid) } } }
        p { "In the tabs that you connect, this assistant could:" }
        ul {
            li { "Read what the app shows and holds." }
            @if scope == Scope::Act {
                li { "Act in the app for you. Actions that need your approval still wait for it." }
            }
        }
        p {
            "Access goes to " b { (redirect.host()) }
            @if redirect.is_local() { ", a program on this computer" } "."
            @match &client.source {
                Source::Config => " This app's operator has registered the assistant.",
                Source::Document(host) => { " Its name comes from " b { (host) } "." },
                Source::Registration => " Its name is its own claim, which nobody has checked.",
            }
        }
        p.caution {
            "Allow this only if you have just asked your assistant to connect."
            @if redirect.is_local() { " Any program on this computer could ask under this name." }
        }
        form method="post" {
            input type="hidden" name="consent" value=(ticket);
            button name="decision" value="deny" { "Deny" }
            button name="decision" value="allow" { "Allow" }
        }
        small { "You can revoke this at any time, in the app's assistant panel." }
    };
    page("Connect an assistant", content)
}

pub fn not_signed_in(login_url: Option<&str>, here: &str) -> Response {
    let content = html! {
        h1 { "Sign in to the app first" }
        p { "An assistant asks for access, but you are not signed in to the app in this browser." }
        @if let Some(url) = login_url {
            p { a href=(url) { "Sign in" } }
        } @else {
            p { "Sign in to the app in another tab, and then " a href=(here) { "continue" } "." }
        }
    };
    let challenge = [(header::WWW_AUTHENTICATE, r#"Cookie realm="lapgate""#)];
    (StatusCode::UNAUTHORIZED, challenge, page("Sign in to the app first", content)).into_response()
}

pub fn error(error: OAuthError) -> Response {
    let content = html! {
        h1 { "The assistant could not be connected" }
        @if error.code == "temporarily_unavailable" { p { "Please reload this page in a moment." } }
        p { code { (error.code) } ": " (error.description) "." }
    };
    error.dress(page("The assistant could not be connected", content))
}
