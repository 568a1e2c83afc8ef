//! Text that a tab or an assistant chose.

const MAX_CHARS: usize = 256;

/// The text, cut to a length that suits a log or an error.
pub fn clip(text: &str) -> &str {
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => &text[..end],
        None => text,
    }
}
