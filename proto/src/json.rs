//! JSON that passes through untouched. Values stay raw text, since they may be large, deep, or hold
//! unpaired surrogates, and are read the way `JSON.parse` in the tab will read them.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;

/// The deepest that a request may nest.
pub const MAX_DEPTH: usize = 128;

/// The text of one valid JSON value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Raw<'a>(&'a str);

impl<'de> Deserialize<'de> for Raw<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

impl<'a> Raw<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub fn json(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_boolean(self) -> bool {
        matches!(self.0, "true" | "false")
    }

    pub fn is_truthy(self) -> bool {
        !matches!(self.0, "false" | "null" | "\"\"") && self.number() != Some(0.0)
    }

    pub fn number(self) -> Option<f64> {
        self.0.parse().ok()
    }

    /// A string's content. An unpaired surrogate becomes U+FFFD.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let content = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if !content.contains('\\') {
            return Some(content.into());
        }
        serde_json::from_str(&well_formed(self.0.into())).ok().map(Cow::Owned)
    }

    pub fn fields(self) -> Option<Fields<'a>> {
        Fields::parse(self.0)
    }

    pub fn items(self) -> Option<Vec<Self>> {
        serde_json::from_str(self.0).ok()
    }
}

/// The members of one object, in order.
#[derive(Debug, Clone, Default)]
pub struct Fields<'a>(Vec<(Raw<'a>, Raw<'a>)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> de::Visitor<'de> for Members {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Fields<'de>, A::Error> {
                let mut members = Vec::with_capacity(8);
                while let Some(member) = map.next_entry()? {
                    members.push(member);
                }
                Ok(Fields(members))
            }
        }
        deserializer.deserialize_map(Members)
    }
}

impl<'a> Fields<'a> {
    /// `None` unless the text is a JSON object.
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// Of repeated keys the last counts, as in the browser; else a check could be shown a decoy.
    pub fn get(&self, key: &str) -> Option<Raw<'a>> {
        self.find(|name| name == key)
    }

    /// The last member whose name `is_wanted`.
    pub fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Raw<'a>> {
        let mut members = self.0.iter().rev();
        members.find(|(name, _)| name.text().is_some_and(|name| is_wanted(&name))).map(|(_, value)| *value)
    }

    /// The member, if it is a string.
    pub fn string(&self, key: &str) -> Option<Raw<'a>> {
        self.get(key).filter(|value| value.is_string())
    }

    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.text()
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        self.get(key)?.fields()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// A copy with the members that `keep` accepts.
    pub fn filtered(&self, keep: impl Fn(&str, Raw<'_>) -> bool) -> Object {
        let mut object = Object::new();
        for (name, value) in &self.0 {
            if name.text().is_some_and(|name| keep(&name, *value)) {
                object = object.member(&[name.0, ":", value.0]);
            }
        }
        object
    }
}

/// Writes an object member by member. Keys are our own literals, and need no escaping.
#[derive(Debug, Clone)]
pub struct Object(Vec<u8>);

impl Default for Object {
    fn default() -> Self {
        Self::new()
    }
}

impl Object {
    pub fn new() -> Self {
        Self::with_capacity(256)
    }

    pub fn with_capacity(bytes: usize) -> Self {
        let mut text = Vec::with_capacity(bytes);
        text.push(b'{');
        Self(text)
    }

    /// Goes on writing the text of an object.
    pub fn reopen(mut json: String) -> Self {
        json.truncate(json.trim_end().strip_suffix('}').unwrap_or("{").trim_end().len());
        Self(json.into_bytes())
    }

    fn member(mut self, parts: &[&str]) -> Self {
        self.0.reserve(2 + parts.iter().map(|part| part.len()).sum::<usize>());
        if self.0.len() > 1 {
            self.0.push(b',');
        }
        for part in parts {
            self.0.extend_from_slice(part.as_bytes());
        }
        self
    }

    /// `json` must be valid JSON.
    pub fn raw(self, key: &str, json: &str) -> Self {
        self.member(&["\"", key, "\":", json])
    }

    /// Leaves the member out when there is no value.
    pub fn optional(self, key: &str, value: Option<Raw<'_>>) -> Self {
        self.raw_if_some(key, value.map(Raw::json))
    }

    pub fn raw_if_some(self, key: &str, json: Option<&str>) -> Self {
        match json {
            Some(json) => self.raw(key, json),
            None => self,
        }
    }

    pub fn value_if_some(self, key: &str, value: Option<impl Serialize>) -> Self {
        match value {
            Some(value) => self.value(key, value),
            None => self,
        }
    }

    pub fn value(self, key: &str, value: impl Serialize) -> Self {
        let Self(mut text) = self.raw(key, "");
        let start = text.len();
        if serde_json::to_writer(&mut text, &value).is_err() {
            text.splice(start.., *b"null");
        }
        Self(text)
    }

    pub fn finish(mut self) -> String {
        self.0.push(b'}');
        // Only text was written.
        String::from_utf8(self.0).unwrap_or_default()
    }
}

/// An array of values that are JSON text already.
pub fn array<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::from("[");
    for item in items {
        if text.len() > 1 {
            text.push(',');
        }
        text.push_str(item.as_ref());
    }
    text + "]"
}

/// An object within `max_bytes`. Its longest members go first, and `truncated` says so if any did.
pub fn shorten(json: &str, max_bytes: usize) -> String {
    const MARK: &str = r#""truncated":true"#;
    if json.len() <= max_bytes {
        return json.to_owned();
    }
    let Fields(mut members) = Fields::parse(json).unwrap_or_default();
    members.retain(|(name, _)| name.0 != r#""truncated""#);
    let size_of = |(name, value): &(Raw<'_>, Raw<'_>)| name.0.len() + value.0.len() + ":,".len();
    members.sort_by_key(size_of);
    let (mut short, mut bytes) = (Object::new(), "{}".len() + MARK.len());
    for member in &members {
        bytes += size_of(member);
        if bytes > max_bytes {
            break;
        }
        short = short.member(&[member.0.0, ":", member.1.0]);
    }
    short.member(&[MARK]).finish()
}

/// The same JSON on one line: a raw line break can only be white space.
pub fn one_line(json: String) -> String {
    if json.contains(['\n', '\r']) { json.replace(['\n', '\r'], " ") } else { json }
}

/// The same JSON with U+FFFD for each unpaired surrogate, which few parsers outside JavaScript accept.
pub fn well_formed(mut json: String) -> String {
    const ESCAPE: usize = r"\ud83c".len();
    let unit_at = |json: &str, at: usize| {
        let digits = json.get(at..at + ESCAPE)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| rest.find('\\')) {
        at += offset;
        match unit_at(&json, at) {
            Some(0xd800..=0xdbff) if matches!(unit_at(&json, at + ESCAPE), Some(0xdc00..=0xdfff)) => {
                at += 2 * ESCAPE;
            }
            // As long as what it replaces, so nothing after it moves.
            Some(0xd800..=0xdfff) => json.replace_range(at..at + ESCAPE, r"\ufffd"),
            // Past the escaped character too, which may be a backslash.
            _ => at += 2,
        }
    }
    json
}

pub fn is_too_deep(json: &str) -> bool {
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'\\', true) => _ = bytes.next(),
            (b'"', _) => in_string = !in_string,
            (b'[' | b'{', false) if depth == MAX_DEPTH => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_repeated_keys_counts_however_it_is_spelled() {
        let fields = Fields::parse(r#"{"type":"decoy","t\u0079pe":"\u0061gent"}"#).unwrap();
        assert_eq!(fields.text("type").unwrap(), "agent");
    }

    #[test]
    fn unpaired_surrogates_pass_through() {
        let json = r#"{"\ud83d":["\ud83d"],"a":"x\udc00"}"#;
        let fields = Fields::parse(json).unwrap();
        assert_eq!(fields.filtered(|_, _| true).finish(), json);
        assert_eq!(fields.text("a").unwrap(), "x\u{fffd}");
    }

    #[test]
    fn only_unpaired_surrogates_are_replaced() {
        for (given, expected) in [
            (r#""\ud83c""#, r#""\ufffd""#),
            (r#""\uDF3B\uD83C é""#, r#""\ufffd\ufffd é""#),
            (r#""\ud83c\ud83c\udf3b\udf3b""#, r#""\ufffd\ud83c\udf3b\ufffd""#),
            (r#""\\ud83c \\\ud83c\n🌻""#, r#""\\ud83c \\\ufffd\n🌻""#),
        ] {
            assert_eq!(well_formed(given.into()), expected);
        }
    }

    #[test]
    fn a_shortened_object_loses_its_longest_members_and_says_so() {
        let json =
            format!(r#"{{"state":"{}","status":"confirmed","n":1,"truncated":true}}"#, "x".repeat(100));
        assert_eq!(shorten(&json, json.len()), json);
        assert_eq!(shorten(&json, 45), r#"{"n":1,"status":"confirmed","truncated":true}"#);
        assert_eq!(shorten(&json, 44), r#"{"n":1,"truncated":true}"#);
    }

    #[test]
    fn truthiness_is_javascripts() {
        let truthy = |json| Raw::parse(json).unwrap().is_truthy();
        assert_eq!(["0", "-0.0", "\"\"", "null", "false"].map(truthy), [false; 5]);
        assert_eq!(["1e999", "\"0\"", "[]", "{}", "true"].map(truthy), [true; 5]);
    }

    #[test]
    fn depth_ignores_brackets_in_strings() {
        let nested = |depth| "[".repeat(depth) + r#""\"[[[""# + &"]".repeat(depth);
        assert_eq!([MAX_DEPTH, MAX_DEPTH + 1].map(|depth| is_too_deep(&nested(depth))), [false, true]);
    }
}
