//! An index of the values in a JSON text. It is made in one pass and without recursion, so that the work stays in
//! proportion to the text however deep it nests. The values stay raw text.

use std::borrow::Cow;

use lapgate_proto::json::{self, Raw};

pub struct Tree<'a> {
    json: &'a str,
    /// Keys and values, in the order in which they begin.
    spans: Vec<Span>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
    /// The index of the first span that is not inside this one.
    after: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    List,
    Object,
    Text,
    Other,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

/// An item of a list, or a key and its value.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub key: Option<Node<'a>>,
    pub value: Node<'a>,
}

pub struct Members<'a> {
    parent: Node<'a>,
    next: u32,
}

/// Where the string whose content begins at `at` ends.
fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while let Some(byte) = bytes.get(at) {
        at += if *byte == b'\\' { 2 } else { 1 };
        if *byte == b'"' {
            break;
        }
    }
    at
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b',' | b':') || byte.is_ascii_whitespace()
}

impl<'a> Tree<'a> {
    /// `json` must be valid JSON. Answers are far below the 4 GiB that the index can address.
    pub fn of(json: &'a str) -> Self {
        let (bytes, mut at) = (json.as_bytes(), 0);
        let (mut spans, mut open) = (Vec::<Span>::new(), Vec::<u32>::new());
        while let Some(&byte) = bytes.get(at) {
            let (start, count) = (at as u32, spans.len() as u32);
            at += 1;
            match byte {
                b']' | b'}' => {
                    if let Some(span) = open.pop().and_then(|index| spans.get_mut(index as usize)) {
                        (span.end, span.after) = (at as u32, count);
                    }
                    continue;
                }
                _ if is_separator(byte) => continue,
                b'[' | b'{' => open.push(count),
                b'"' => at = end_of_string(bytes, at),
                _ => {
                    while bytes.get(at).is_some_and(|&byte| !is_separator(byte) && !b"]}".contains(&byte)) {
                        at += 1;
                    }
                }
            }
            spans.push(Span { start, end: at as u32, after: count + 1 });
        }
        Self { json, spans }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

impl<'a> Node<'a> {
    fn span(self) -> Span {
        self.tree.spans.get(self.index as usize).copied().unwrap_or_default()
    }

    pub fn json(self) -> &'a str {
        let Span { start, end, .. } = self.span();
        self.tree.json.get(start as usize..end as usize).unwrap_or_default()
    }

    pub fn kind(self) -> Kind {
        match self.json().as_bytes().first() {
            Some(b'[') => Kind::List,
            Some(b'{') => Kind::Object,
            Some(b'"') => Kind::Text,
            _ => Kind::Other,
        }
    }

    /// A string's content, or any other value's JSON.
    pub fn text(self) -> Cow<'a, str> {
        let content =
            if self.kind() == Kind::Text { Raw::parse(self.json()).and_then(Raw::text) } else { None };
        content.unwrap_or(self.json().into())
    }

    pub fn members(self) -> Members<'a> {
        Members { parent: self, next: self.index + 1 }
    }

    /// Its items, keys or characters. Characters are UTF-16 units, as in the tab.
    pub fn length(self) -> usize {
        match self.kind() {
            Kind::List | Kind::Object => self.members().count(),
            Kind::Text => self.text().encode_utf16().count(),
            Kind::Other => 0,
        }
    }

    /// The value under a key, or at an index given as text.
    pub fn get(self, name: &str) -> Option<Self> {
        let member = match self.kind() {
            Kind::List => self.members().nth(name.parse().ok()?),
            _ => self.members().filter(|member| member.key.is_some_and(|key| key.text() == name)).last(),
        };
        member.map(|member| member.value)
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Member<'a>;

    fn next(&mut self) -> Option<Member<'a>> {
        if self.next >= self.parent.span().after {
            return None;
        }
        let node = |index| Node { tree: self.parent.tree, index };
        let member = match self.parent.kind() {
            Kind::Object => Member { key: Some(node(self.next)), value: node(self.next + 1) },
            _ => Member { key: None, value: node(self.next) },
        };
        self.next = member.value.span().after.max(self.next + 1);
        Some(member)
    }
}

impl Kind {
    /// What the length of such a value counts.
    pub fn unit(self) -> &'static str {
        match self {
            Self::List => "items",
            Self::Object => "keys",
            Self::Text | Self::Other => "characters",
        }
    }

    /// A list or an object, from the JSON of its members.
    pub fn join(self, members: impl IntoIterator<Item = String>) -> String {
        let mut json = json::array(members);
        if self == Self::Object {
            json.replace_range(..1, "{");
            json.replace_range(json.len() - 1.., "}");
        }
        json
    }
}

impl Member<'_> {
    /// What it adds to its parent's JSON Pointer, if it is the member at `index`.
    pub fn step(self, index: usize) -> String {
        match self.key {
            Some(key) => format!("/{}", key.text().replace('~', "~0").replace('/', "~1")),
            None => format!("/{index}"),
        }
    }

    /// The bytes that it takes beside its value: its key, and a comma.
    pub fn overhead(self) -> usize {
        self.key.map_or(0, |key| key.json().len() + ":".len()) + ",".len()
    }

    /// Its JSON, with this value.
    pub fn holding(self, value: &str) -> String {
        self.key.map_or_else(|| value.into(), |key| [key.json(), ":", value].concat())
    }
}
