//! The manual's listings and file names are those of the source.

use std::path::Path;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
const EXAMPLE: &str = concat!(
    include_str!("../../examples/tutorial/main.rs"),
    include_str!("../../examples/tutorial/healing.rs"),
    include_str!("../../examples/tutorial/tests.rs"),
    include_str!("../../examples/tutorial/skirmish.ron"),
);

#[test]
fn every_listing_of_the_tutorial_is_in_its_example() {
    let listings: Vec<&str> = TUTORIAL
        .split("```")
        .filter_map(|block| block.strip_prefix("rust\n").or(block.strip_prefix("ron\n")))
        .collect();
    assert!(listings.len() > 5, "{}", listings.len());
    // The first is the game without the rule, which a later one replaces.
    for paragraph in listings[1..].iter().flat_map(|text| text.split("\n\n")) {
        assert!(EXAMPLE.contains(paragraph), "{paragraph}");
    }
}

#[test]
fn every_file_in_the_architectures_map_exists() {
    let page = include_str!("../../docs/architecture.md");
    let (_, map) = page.split_once("## Where to change what").unwrap();
    let (map, _) = map.split_once("\n## ").unwrap();
    let mut found = 0;
    for row in map.lines().filter(|line| line.starts_with("| `")) {
        let mut quoted = row.split('`').skip(1).step_by(2);
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(quoted.next().unwrap());
        for name in quoted.filter(|name| name.contains(['.', '/'])) {
            assert!(folder.join(name).exists(), "{name} in {folder:?}");
            found += 1;
        }
    }
    assert!(found > 100, "{found}");
}
