//! Maps in the Moving AI format, whole and broken.

use crate::{MAP, SCENARIO, assert_refused, edit, load};

#[test]
fn each_letter_is_free_or_blocked_with_the_top_row_first() {
    let map = load(SCENARIO, MAP).unwrap().map;
    let tile = |column, row| {
        if map.is_blocked(column, row) {
            '#'
        } else {
            '.'
        }
    };
    let rows: Vec<String> = (0..map.height())
        .map(|row| (0..map.width()).map(|column| tile(column, row)).collect())
        .collect();
    assert_eq!(rows, ["...##...", "...##...", "........", "#......."]);
}

#[test]
fn public_copies_of_a_map_agree() {
    let expected = load(SCENARIO, MAP).unwrap();
    for map in [
        MAP.to_lowercase(),
        MAP.to_uppercase(),
        MAP.replace(' ', "\t"),
        edit(
            MAP,
            "type octile\nheight 4\nwidth 8",
            "width 8\nheight 4\ntype octile",
        ),
        format!("{MAP}\n//////\n@article{{grids,\n  year={{2012}},\n}}\n...\n"),
        format!("{MAP}From: a paper"),
    ] {
        assert_eq!(load(SCENARIO, &map).as_ref(), Ok(&expected), "{map}");
    }
}

#[test]
fn a_broken_map_is_refused_with_its_line_and_cause() {
    for (old, new, line, cause) in [
        (
            "octile",
            "octile-corner",
            1,
            "`octile-corner` is not supported",
        ),
        ("type octile\n", "", 3, "lacks the line `type octile`"),
        ("width 8\n", "", 3, "lacks the line `width COLUMNS`"),
        ("height", "hieght", 2, "did you mean `height`?"),
        ("width 8", "width 8\nWidth 8", 4, "`Width` is given twice"),
        ("width 8", "width 0", 3, "from 1 to 16384, not `0`"),
        ("width 8", "width 16385", 3, "from 1 to 16384, not `16385`"),
        ("width 8", "width 99999999999999999999", 3, "width must be"),
        ("width 8", "width", 3, "width must be"),
        ("map\n", "", 4, "before the line `map`"),
        ("map\n", "map ", 4, "alone on its line"),
        (
            "height 4",
            "height 5",
            2,
            "height is 5, but the map has only 4 rows",
        ),
        (
            "height 4",
            "height 3",
            8,
            "height is 3, but the map has more rows",
        ),
        (
            "width 8",
            "width 7",
            5,
            "width is 7, but row 1 of 4 has 8 tiles",
        ),
        (".G.", ".G", 6, "width is 8, but row 2 of 4 has 7 tiles"),
        (".G.", ".?.", 6, "unknown tile '?' in row 2"),
        (".G.", ".é", 6, "unknown tile 'é'"),
        (".G.", ". .", 6, "unknown tile ' '"),
        (MAP, "type octile\n", 1, "ends before the line `map`"),
        (MAP, "", 1, "the file is empty"),
    ] {
        assert_refused(load(SCENARIO, edit(MAP, old, new)), "yard.map", line, cause);
    }
}

#[test]
fn a_map_that_its_tile_size_makes_too_wide_is_blamed_on_the_scenario() {
    let wide = edit(MAP, "width 8", "width 16384");
    assert_refused(load(SCENARIO, wide), "test.ron", 3, "tile_size 2");
}
