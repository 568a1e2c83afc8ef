//! Checked values of the config file. Each check runs inside a serde visitor, which is what lets the
//! YAML reader name the key and line of a bad one.

use std::{fmt, marker::PhantomData, ops::Deref};

use anyhow::{Result, anyhow};
use axum::http::HeaderName;
use serde::{Deserialize, Deserializer, de};
use url::Url;

use crate::urls;

fn from_text<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    expected: &'static str,
    parse: fn(&str) -> Result<T>,
) -> Result<T, D::Error> {
    struct Text<T>(&'static str, fn(&str) -> Result<T>);
    impl<T> de::Visitor<'_> for Text<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            self.1(text).map_err(|fault| E::custom(format!("{fault}; expected {}", self.0)))
        }
    }
    deserializer.deserialize_str(Text(expected, parse))
}

fn invalid(text: &str) -> anyhow::Error {
    anyhow!("invalid value {text:?}")
}

macro_rules! text_value {
    ($name:ident($inner:ty), $expected:literal, $parse:expr) => {
        #[doc = $expected]
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        pub struct $name(pub $inner);

        impl Deref for $name {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                from_text(deserializer, $expected, $parse).map(Self)
            }
        }
    };
}

text_value!(RealmName(String), "a realm name: up to 63 lower-case letters, digits and hyphens", |text| {
    let is_plain = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let fits = (1..=63).contains(&text.len());
    if is_plain && fits && !text.starts_with('-') { Ok(text.to_owned()) } else { Err(invalid(text)) }
});

text_value!(HttpUrl(Url), "a URL such as `https://id.example.com/path`", urls::http);

text_value!(PublicUrl(Url), "a URL such as `https://app.example.com`", urls::base);

// Kept as it was written, since an issuer's name is compared exactly.
text_value!(IssuerUrl(String), "a URL such as `https://id.example.com/`", |text| {
    urls::base(text).map(|_| text.to_owned())
});

text_value!(LoginUrl(String), "a URL or a path such as `/login?next={returnTo}`", |text| {
    let is_path = text.starts_with('/') && !text.starts_with("//");
    if is_path { Ok(text.to_owned()) } else { urls::http(text).map(|_| text.to_owned()) }
});

text_value!(RedirectUri(String), "a URL such as `https://host.example.com/callback`", |text| {
    urls::redirect(text).map(|_| text.to_owned())
});

text_value!(Origin(String), "an origin such as `https://app.example.com`", urls::origin);

text_value!(
    HostName(String),
    "a host name such as `app.example.com`, with no scheme, port, path or wildcard",
    |text| match url::Host::parse(text) {
        Ok(host) if !text.contains('*') => Ok(host.to_string()),
        _ => Err(invalid(text)),
    }
);

text_value!(Header(HeaderName), "an HTTP header name", |text| text.parse().map_err(|_| invalid(text)));

text_value!(RoutePath(String), "a path such as `/agent/mcp`, of letters, digits and `-._~`", |text| {
    let is_plain = |segment: &str| {
        !segment.is_empty()
            && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
    };
    let path = text.strip_suffix('/').unwrap_or(text);
    let is_path = path.strip_prefix('/').is_some_and(|segments| segments.split('/').all(is_plain));
    if is_path { Ok(path.to_owned()) } else { Err(invalid(text)) }
});

text_value!(HealthPath(String), "a path such as `/` or `/healthz`, outside `/agent`", |text| {
    let is_path =
        text.starts_with('/') && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"?#".contains(&byte));
    if is_path && !text.starts_with("/agent/") { Ok(text.to_owned()) } else { Err(invalid(text)) }
});

text_value!(ToolName(&'static str), "the name of one of the 19 tools, such as `observe`", |text| {
    lapgate_mcp::tools::find(text).map(|tool| tool.name).ok_or_else(|| invalid(text))
});

/// A mapping whose keys must agree with each other.
pub trait Consistent {
    fn check(&self) -> Result<(), String>;
}

#[derive(Debug, Default, PartialEq)]
pub struct Checked<T>(pub T);

impl<T> Deref for Checked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + Consistent + Default> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Mapping<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de> + Consistent + Default> de::Visitor<'de> for Mapping<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a mapping of keys to values")
            }

            // A section whose lines are all commented out.
            fn visit_unit<E>(self) -> Result<T, E> {
                Ok(T::default())
            }

            fn visit_none<E>(self) -> Result<T, E> {
                Ok(T::default())
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                let value = T::deserialize(de::value::MapAccessDeserializer::new(map))?;
                value.check().map_err(de::Error::custom)?;
                Ok(value)
            }
        }
        deserializer.deserialize_any(Mapping(PhantomData)).map(Self)
    }
}

/// For a section that turns something on by being there, even with all its lines commented out.
pub fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// The original takes `true` for one hop.
pub fn hops<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    struct Hops;
    impl de::Visitor<'_> for Hops {
        type Value = usize;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("the number of proxies in front of the gateway, from 0 to 16")
        }

        fn visit_bool<E>(self, trusted: bool) -> Result<usize, E> {
            Ok(trusted.into())
        }

        fn visit_u64<E: de::Error>(self, hops: u64) -> Result<usize, E> {
            if hops <= 16 {
                Ok(hops as usize)
            } else {
                Err(E::invalid_value(de::Unexpected::Unsigned(hops), &self))
            }
        }
    }
    deserializer.deserialize_any(Hops)
}

/// One text, or a list of them.
pub fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct Texts;
    impl<'de> de::Visitor<'de> for Texts {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string, or a list of at least one")
        }

        fn visit_str<E>(self, text: &str) -> Result<Vec<String>, E> {
            Ok(vec![text.to_owned()])
        }

        // YAML needs no quotes around a string of digits.
        fn visit_u64<E>(self, digits: u64) -> Result<Vec<String>, E> {
            Ok(vec![digits.to_string()])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vec<String>, A::Error> {
            let texts = Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?;
            if texts.is_empty() { Err(de::Error::invalid_length(0, &self)) } else { Ok(texts) }
        }
    }
    deserializer.deserialize_any(Texts)
}

/// A mapping's entries in order. A repeated key is an error, where a map would keep only the last.
#[derive(Debug, PartialEq)]
pub struct Entries<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Entries<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, K, V> Deserialize<'de> for Entries<K, V>
where
    Self: de::Visitor<'de, Value = Self>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, K, V: Deserialize<'de>> de::Visitor<'de> for Entries<K, V>
where
    K: Deserialize<'de> + Deref<Target: fmt::Display> + Eq,
{
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping of names to values")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<K, V>()? {
            if self.0.iter().any(|(seen, _)| *seen == key) {
                return Err(de::Error::custom(format!("`{}` is given twice", &*key)));
            }
            self.0.push((key, value));
        }
        Ok(self)
    }
}
