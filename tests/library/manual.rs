//! The manual's listings and file names are those of the source.

use std::path::Path;

const TUTORIAL: &str = include_str!("../../docs/tutorial-rust.md");
const EXAMPLE: &str = concat!(
    include_str!("../../examples/tutorial/main.rs"),
    include_str!("../../examples/tutorial/healing.rs"),
    include_str!("../../examples/tutorial/tests.rs"),
    include_str!("../../examples/tutorial/skirmish.ron"),
);

fn listings(page: &str) -> Vec<&str> {
    page.split("```")
        .filter_map(|block| block.strip_prefix("rust\n").or(block.strip_prefix("ron\n")))
        .collect()
}

#[test]
fn every_listing_of_the_tutorial_is_in_its_example() {
    let listings = listings(TUTORIAL);
    assert!(listings.len() > 5, "{}", listings.len());
    // The first is the game without the rule, which a later one replaces.
    for paragraph in listings[1..].iter().flat_map(|text| text.split("\n\n")) {
        assert!(EXAMPLE.contains(paragraph), "{paragraph}");
    }
}

#[test]
fn every_recipe_of_the_guide_is_in_its_example() {
    let unindented = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let example = unindented(concat!(
        include_str!("../../examples/druids/spells.rs"),
        include_str!("../../examples/druids/grove.ron"),
    ));
    let guide = include_str!("../../docs/writing-a-game.md");
    let (_, recipes) = guide.split_once("## Recipes").unwrap();
    let (recipes, _) = recipes.split_once("\n## ").unwrap();
    let listings = listings(recipes);
    assert!(listings.len() >= 5, "{}", listings.len());
    for listing in listings {
        assert!(example.contains(&unindented(listing)), "{listing}");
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
