//! The tutorial's listings are those of its example, which is built and tested.

const PAGE: &str = include_str!("../../docs/tutorial.md");
const EXAMPLE: &str = concat!(
    include_str!("../../examples/tutorial/main.rs"),
    include_str!("../../examples/tutorial/healing.rs"),
    include_str!("../../examples/tutorial/tests.rs"),
    include_str!("../../examples/tutorial/skirmish.ron"),
);

#[test]
fn every_listing_of_the_tutorial_is_in_its_example() {
    let listings: Vec<&str> = PAGE
        .split("```")
        .filter_map(|block| block.strip_prefix("rust\n").or(block.strip_prefix("ron\n")))
        .collect();
    assert!(listings.len() > 5, "{}", listings.len());
    // The first is the game without the rule, which a later one replaces.
    for paragraph in listings[1..].iter().flat_map(|text| text.split("\n\n")) {
        assert!(EXAMPLE.contains(paragraph), "{paragraph}");
    }
}
