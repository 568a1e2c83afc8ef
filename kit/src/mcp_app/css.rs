//! Finds what a piece of CSS would load.

use cssparser::{ParseError, Parser, Token};

use super::load::{Load, Purpose};

pub fn loads(css: &str) -> Vec<Load> {
    let mut found = Vec::new();
    scan(&mut Parser::new(css), Purpose::Image, None, &mut found);
    found
}

/// `function` is the one whose arguments are being read, if its strings are URLs.
fn scan(parser: &mut Parser, purpose: Purpose, function: Option<&str>, found: &mut Vec<Load>) {
    let mut at_rule = String::new();
    while let Ok(token) = parser.next().cloned() {
        let mut add = |written: &str, purpose, url: &str| {
            found.push(Load { written: written.to_owned(), purpose, url: url.to_owned() });
        };
        match token {
            Token::AtKeyword(name) => at_rule = name.to_ascii_lowercase(),
            Token::Semicolon => at_rule.clear(),
            _ if at_rule == "namespace" => {}
            Token::UnquotedUrl(url) | Token::QuotedString(url) if at_rule == "import" => {
                add("@import", Purpose::Code, &url);
            }
            Token::UnquotedUrl(url) => add("url()", purpose, &url),
            Token::QuotedString(url) => {
                if let Some(function) = function {
                    add(function, purpose, &url);
                }
            }
            Token::Function(name) => match name.to_ascii_lowercase().as_str() {
                "url" if at_rule == "import" => nested(parser, Purpose::Code, Some("@import"), found),
                "url" | "src" => nested(parser, purpose, Some("url()"), found),
                "image-set" | "-webkit-image-set" => nested(parser, purpose, Some("image-set()"), found),
                _ => nested(parser, purpose, None, found),
            },
            Token::CurlyBracketBlock => {
                let is_font = std::mem::take(&mut at_rule) == "font-face";
                nested(parser, if is_font { Purpose::Font } else { purpose }, None, found);
            }
            // Parentheses alone hold conditions, such as those of @supports, and load nothing.
            _ => {}
        }
    }
}

fn nested(parser: &mut Parser, purpose: Purpose, function: Option<&str>, found: &mut Vec<Load>) {
    let _read_to_its_end = parser.parse_nested_block(|block| {
        scan(block, purpose, function, found);
        Ok::<_, ParseError<()>>(())
    });
}
