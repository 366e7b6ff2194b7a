//! Rewrites the operators `^`, `..` and `#` in a script's text, for `lua/operators.lua` to carry out.
//!
//! Both binary ones group from the right, and `^` binds tighter than any other. So each rewriting keeps
//! the meaning of what is around it, and no parser is needed. Every line keeps its number.
//!
//! A [hexadecimal] float is written as a decimal one.

use super::hexadecimal;

/// The text must compile as it is.
pub(super) fn rewrite(source: &str) -> String {
    let mut rewritten = String::with_capacity(source.len());
    let mut rest = source;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        let float = hexadecimal::float(token).map(decimal);
        rewritten += match token {
            "^" => "^ false ^",
            ".." => ".. false ..",
            "#" => " nil ^",
            other => float.as_deref().unwrap_or(other),
        };
        rest = after;
    }
    rewritten
}

fn decimal(float: f64) -> String {
    match float.is_finite() {
        true => format!("{float:e}"),
        false => "1e999".to_owned(),
    }
}

/// The line of the first literal or name that is longer than so many bytes.
pub(super) fn line_of_long_token(source: &str, most: usize) -> Option<usize> {
    let mut rest = source;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        if token.len() > most && !token.starts_with("--") {
            return Some(source[..source.len() - rest.len()].split('\n').count());
        }
        rest = after;
    }
    None
}

fn token_length(text: &str) -> usize {
    let run = |belongs: fn(char) -> bool| text.find(|it| !belongs(it)).unwrap_or(text.len());
    match text.as_bytes() {
        [b'-', b'-', ..] => {
            let line = || text.find(['\n', '\r']).unwrap_or(text.len());
            long_bracket(&text[2..]).map_or_else(line, |length| 2 + length)
        }
        [b'[', ..] => long_bracket(text).unwrap_or(1),
        [b'"' | b'\'', ..] => quoted(text.as_bytes()),
        [b'0'..=b'9', ..] => {
            let length = run(|it| it.is_ascii_alphanumeric() || it == '.');
            match text.as_bytes()[length - 1..] {
                [b'p' | b'P', b'+' | b'-', ..] => length + 1 + token_length(&text[length + 1..]),
                _ => length,
            }
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => run(|it| it.is_ascii_alphanumeric() || it == '_'),
        [b'.', b'.', b'.', ..] => 3,
        [b'.', b'.', ..] => 2,
        _ => text.ceil_char_boundary(1),
    }
}

/// The length of the `[==[ … ]==]` that a text begins with, if it does.
fn long_bracket(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let level = inside.len() - inside.trim_start_matches('=').len();
    inside[level..].strip_prefix('[')?;
    let closing = format!("]{}]", &inside[..level]);
    Some(
        text.find(&closing)
            .map_or(text.len(), |at| at + closing.len()),
    )
}

fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    #[test]
    fn operators_are_rewritten_wherever_they_stand() {
        assert_eq!(rewrite("return#a^b"), "return nil ^a^ false ^b");
        assert_eq!(rewrite("a1..b"), "a1.. false ..b");
        assert_eq!(rewrite("f(... ..1.5)"), "f(... .. false ..1.5)");
        assert_eq!(rewrite("t[#t]"), "t[ nil ^t]");
    }

    #[test]
    fn hexadecimal_floats_become_decimal_and_integers_stay() {
        assert_eq!(rewrite("0x1.8p-1-0xe+0X.4"), "7.5e-1-0xe+2.5e-1");
        assert_eq!(rewrite("x0x1p-1 .. 0x1p9999"), "x0x1p-1 .. false .. 1e999");
    }

    #[test]
    fn strings_and_comments_are_left_alone() {
        let text = "x = '#\\'^' -- é # ..\ny = [=[ ]] ^ ]=] --[[\n # ]] z = \"\\\\\"";
        assert_eq!(rewrite(text), text);
        assert_eq!(rewrite(&format!("{text} #z")), format!("{text}  nil ^z"));
    }
}
