//! Makes the message for an unknown name, with the nearest valid one.

use std::fmt;

use crate::limits::NAME_BYTES;

/// More names than this are not worth reading.
const LISTED: usize = 16;

/// `what` is a noun, such as "field" or "kind".
pub fn unknown<'a>(what: &str, found: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let valid: Vec<&str> = valid.into_iter().collect();
    format!(
        "unknown {what} {}; {}",
        Quoted(found),
        advice(found, &valid)
    )
}

/// Suggests the nearest valid name, or lists them all if they are few and none is near.
pub fn advice(found: &str, valid: &[&str]) -> String {
    let found: String = found.chars().take(NAME_BYTES).collect();
    let found = found.to_lowercase();
    let distances = valid
        .iter()
        .map(|name| (strsim::osa_distance(&found, &name.to_lowercase()), name));
    let Some((distance, nearest)) = distances.min() else {
        return "there are none to choose from".to_owned();
    };
    if distance <= nearest.chars().count().div_ceil(3) {
        format!("did you mean `{nearest}`?")
    } else if valid.len() <= LISTED {
        format!("expected {}", choices(valid))
    } else {
        format!("the nearest is `{nearest}`")
    }
}

/// Joins names as in "`a`, `b` or `c`".
pub fn choices(names: &[&str]) -> String {
    match names {
        [] => "nothing".to_owned(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` or `{last}`", others.join("`, `")),
    }
}

/// Shows a piece of a file in backticks, cut short if it is long or spans lines.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 64;
        let line = self.0.chars().take_while(|&character| character != '\n');
        let shown: String = line.take(SHOWN).collect();
        let more = if shown == self.0 { "" } else { "..." };
        write!(f, "`{shown}{more}`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_or_another_case_gets_the_nearest_name() {
        for found in ["spwans", "spawn", "SPAWNS", "\"spawns\""] {
            let said = advice(found, &["seed", "spawns", "orders"]);
            assert_eq!(said, "did you mean `spawns`?", "{found}");
        }
    }

    #[test]
    fn an_unrelated_name_gets_the_list() {
        let said = advice("armies", &["seed", "spawns", "map"]);
        assert_eq!(said, "expected `seed`, `spawns` or `map`");
    }

    #[test]
    fn a_long_list_gives_way_to_the_nearest_name() {
        let names: Vec<String> = (0..100).map(|number| format!("g{number}")).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        assert_eq!(advice("group42", &names), "the nearest is `g42`");
    }
}
