//! Matches stored names with today's, for fields, variants and parts alike.

use std::collections::BTreeMap;

/// For each stored name, the position of its heir among `today`'s names, each of which comes with
/// its former ones.
///
/// A former name counts only if the present one is not stored, or has gone to another heir, and
/// then it comes first. So a name that a rename has freed can be used again, also by a rename.
pub(super) fn heirs<'a>(
    stored: impl Iterator<Item = &'a str>,
    today: &[(&str, &[impl AsRef<str>])],
) -> Vec<Option<usize>> {
    let stored = Vec::from_iter(stored);
    let positions: BTreeMap<&str, usize> = stored.iter().copied().zip(0..).collect();
    let mut heirs = vec![None; stored.len()];
    let mut is_renamed = vec![false; today.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (heir, (name, former)) in today.iter().enumerate() {
            let is_free = |&&position: &&usize| heirs[position].is_none();
            if is_renamed[heir] || positions.get(name).filter(is_free).is_some() {
                continue;
            }
            let mut stored = former
                .iter()
                .filter_map(|name| positions.get(name.as_ref()));
            if let Some(&position) = stored.find(is_free) {
                heirs[position] = Some(heir);
                is_renamed[heir] = true;
                has_changed = true;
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
