//! Names in which `*` stands for any text, as rules name actions and grants name hosts.

pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let after_part = |text, part| str::split_once(text, part).map(|(_, after)| after);
    between.and_then(|between| middle.split('*').try_fold(between, after_part)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_and_nothing_else_is_special() {
        for (pattern, yes, no) in [
            ("refund", "refund", "refunds"),
            ("admin/*", "admin/users/delete", "admin"),
            ("*.shop.test", "a.b.shop.test", "evilshop.test"),
            ("a*b*c", "abbc", "acb"),
            ("ab*ba", "abba", "aba"),
            ("a?[b]", "a?[b]", "axb"),
        ] {
            assert!(matches(pattern, yes) && !matches(pattern, no), "{pattern}");
        }
        assert!(matches("*", "") && matches("**", "é"));
    }
}
