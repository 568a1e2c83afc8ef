//! Picks the part of a value that `path`, `offset` and `limit` name, and says why when there is none.

use serde_json::json;

use super::tree::{Kind, Node};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Range {
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

impl Range {
    pub fn is_given(self) -> bool {
        self != Self::default()
    }

    pub fn start(self) -> usize {
        self.offset.unwrap_or(0)
    }

    pub fn end(self) -> usize {
        self.start().saturating_add(self.limit.unwrap_or(usize::MAX))
    }

    /// Those items, keys or characters of the value, as JSON, and where they begin. Any other value stays whole.
    pub fn of(self, node: Node<'_>) -> (String, usize) {
        match node.kind() {
            Kind::Other => (node.json().into(), 0),
            Kind::Text => {
                let (mut page, mut start, mut at) = (String::new(), self.start(), 0);
                // A pair of surrogates belongs to the page that has its first half.
                for character in node.text().chars() {
                    if (self.start()..self.end()).contains(&at) {
                        page.push(character);
                    }
                    start += usize::from(character.len_utf16() == 2 && at + 1 == self.start());
                    at += character.len_utf16();
                }
                (json!(page).to_string(), start)
            }
            kind => {
                let page = node.members().take(self.end()).skip(self.start());
                (kind.join(page.map(|member| member.holding(member.value.json()))), self.start())
            }
        }
    }

    /// Why it gives nothing of a value of this kind and length, or is of no use on it.
    pub fn misfit(self, kind: Kind, length: usize) -> Option<String> {
        if kind == Kind::Other {
            return Some(
                "This is not a list, an object or a string, so offset and limit do not apply.".into(),
            );
        }
        let (offset, unit) = (self.start(), kind.unit());
        (offset > 0 && offset >= length)
            .then(|| format!("Nothing is at offset {offset}: there are {length} {unit} now."))
    }
}

/// Follows a JSON Pointer, or says where it ends.
pub fn follow<'a>(mut node: Node<'a>, pointer: &str) -> Result<Node<'a>, String> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return Err("A path is a JSON Pointer, such as /items/0.".into());
    }
    let mut walked = String::new();
    for step in pointer.split('/').skip(1) {
        let name = step.replace("~1", "/").replace("~0", "~");
        let Some(child) = node.get(&name) else {
            let (place, length) = (if walked.is_empty() { "the root" } else { &walked }, node.length());
            return Err(format!(
                "There is no '{name}' at {place}, which has {length} {} now.",
                node.kind().unit()
            ));
        };
        node = child;
        walked.extend(["/", step]);
    }
    Ok(node)
}
