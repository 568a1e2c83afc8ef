//! An app as `defineMcpApp` hands it over: checked for types, its shell rendered.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Definition {
    pub shell: String,
    pub title: Option<String>,
    pub styles: Option<String>,
    pub runtime: Option<String>,
    pub apply: Option<String>,
    pub uri: Option<String>,
    pub name: Option<String>,
    pub version: Option<String>,
    pub display_modes: Option<Vec<String>>,
    #[serde(default)]
    pub csp: Csp,
    pub permissions: Option<Map<String, Value>>,
    pub domain: Option<String>,
    pub prefers_border: Option<bool>,
    pub sample: Option<Sample>,
}

/// What the preview plays to the app. It is never packed.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Sample {
    pub input: Option<Value>,
    pub result: Option<Value>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Csp {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connect_domains: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_domains: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_domains: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_uri_domains: Option<Vec<String>>,
}

impl Csp {
    pub fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}
