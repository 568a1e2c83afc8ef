//! Checked values of the config file. Each check runs inside a serde visitor, which is what lets the
//! YAML reader name the key and line of a bad one.

use std::{fmt, marker::PhantomData, ops::Deref};

use axum::http::HeaderName;
use serde::{Deserialize, Deserializer, de};
use url::Url;

fn from_text<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    expected: &'static str,
    parse: fn(&str) -> Option<T>,
) -> Result<T, D::Error> {
    struct Text<T>(&'static str, fn(&str) -> Option<T>);
    impl<T> de::Visitor<'_> for Text<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            self.1(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
        }
    }
    deserializer.deserialize_str(Text(expected, parse))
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

fn http_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn bare_url(text: &str) -> Option<Url> {
    http_url(text)
        .filter(|url| url.query().is_none() && url.fragment().is_none() && url.username().is_empty())
}

text_value!(RealmName(String), "a realm name: up to 63 lower-case letters, digits and hyphens", |text| {
    let is_plain = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let fits = (1..=63).contains(&text.len());
    if is_plain && fits && !text.starts_with('-') { Some(text.to_owned()) } else { None }
});

text_value!(HttpUrl(Url), "an http or https URL", http_url);

text_value!(PublicUrl(Url), "a URL such as `https://app.example.com`, with no query", bare_url);

text_value!(
    Origin(String),
    "an origin such as `https://app.example.com`, with no path or wildcard",
    |text| {
        if let Some(url) = bare_url(text)
            && url.path() == "/"
            && !text.contains('*')
        {
            return Some(url.origin().ascii_serialization());
        }
        let is_app_scheme = !text.starts_with("http")
            && text.split_once("://").is_some_and(|(_, host)| !host.contains(['/', '*']));
        if is_app_scheme { Some(text.to_owned()) } else { None }
    }
);

text_value!(
    HostName(String),
    "a host name such as `app.example.com`, with no scheme, port or wildcard",
    |text| {
        if text.contains('*') {
            return None;
        }
        url::Host::parse(text).ok().map(|host| host.to_string())
    }
);

text_value!(Header(HeaderName), "an HTTP header name", |text| text.parse().ok());

text_value!(RoutePath(String), "a path such as `/agent/mcp`, of letters, digits and `-._~`", |text| {
    let is_plain = |segment: &str| {
        !segment.is_empty()
            && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
    };
    let path = text.strip_suffix('/').unwrap_or(text);
    let mut segments = path.strip_prefix('/')?.split('/');
    if segments.all(is_plain) { Some(path.to_owned()) } else { None }
});

text_value!(ToolName(&'static str), "the name of one of the 18 tools, such as `observe`", |text| {
    lapgate_mcp::tools::find(text).map(|tool| tool.name)
});

/// A mapping whose keys must agree with each other.
pub trait Consistent {
    fn check(&self) -> Result<(), String>;
}

#[derive(Debug, Default)]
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

/// A mapping's entries in order. A repeated key is an error, where a map would keep only the last.
#[derive(Debug)]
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
