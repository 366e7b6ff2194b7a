//! Matches stored names with today's, for fields, variants and parts alike.

use std::collections::BTreeMap;

/// For each stored name, the position of its heir among `today`'s names, each of which comes with
/// its former ones.
///
/// A former name counts only if the present one is not stored, and then it comes first. So a name
/// that a rename has freed can be used again.
pub(super) fn heirs<'a>(
    stored: impl Iterator<Item = &'a str>,
    today: &[(&str, &[&str])],
) -> Vec<Option<usize>> {
    let stored = Vec::from_iter(stored);
    let positions: BTreeMap<&str, usize> = stored.iter().copied().zip(0..).collect();
    let mut heirs = vec![None; stored.len()];
    for (heir, (name, former)) in today.iter().enumerate() {
        if !positions.contains_key(name) {
            let mut found = former.iter().filter_map(|name| positions.get(name));
            if let Some(&position) = found.find(|&&position| heirs[position].is_none()) {
                heirs[position] = Some(heir);
            }
        }
    }
    for (heir, (name, _)) in today.iter().enumerate() {
        if let Some(&position) = positions.get(name) {
            heirs[position].get_or_insert(heir);
        }
    }
    heirs
}
