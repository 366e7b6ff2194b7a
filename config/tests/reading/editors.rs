//! Files as editors and other systems save them.

use crate::{MAP, SCENARIO, assert_refused, edit, load};

type Save = fn(&str) -> Vec<u8>;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

fn marked(text: &str) -> String {
    format!("\u{feff}{text}")
}

/// None of these moves anything to another line.
const SAVED: [(&str, Save); 10] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("a mark", |text| marked(text).into()),
    ("two marks", |text| marked(&marked(text)).into()),
    ("UTF-16LE", |text| utf16(&marked(text), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(&marked(text), u16::to_be_bytes)),
    ("no last newline", |text| text.trim_end().into()),
    ("a DOS ending", |text| format!("{text}\u{1a}").into()),
    ("tabs", |text| text.replace(' ', "\t").into()),
    ("padding", |text| text.replace('\n', " \t\n  ").into()),
];

#[test]
fn every_way_of_saving_gives_the_same_setup() {
    let expected = Ok(load(SCENARIO, MAP).unwrap());
    for (name, save) in SAVED {
        assert_eq!(load(save(SCENARIO), save(MAP)), expected, "{name}");
    }
    let airy = |text: &str| format!("\n\n{}", text.replace('\n', "\n\n"));
    assert_eq!(load(airy(SCENARIO), airy(MAP)), expected);
}

#[test]
fn every_way_of_saving_gives_an_error_the_same_line() {
    let scenario = edit(SCENARIO, "seed", "sead");
    let map = edit(MAP, "G", "?");
    for (_, save) in SAVED {
        assert_refused(load(save(&scenario), MAP), "test.ron", 4, "sead");
        assert_refused(load(SCENARIO, save(&map)), "yard.map", 6, "'?'");
    }
}

#[test]
fn an_old_code_page_does_no_harm_in_a_comment_or_a_citation() {
    let scenario = latin1(&edit(SCENARIO, "speed: 6", "speed: 6 /* très vite */"));
    let map = latin1(&format!("{MAP}\n© Müller\n"));
    assert_eq!(load(scenario, map).unwrap(), load(SCENARIO, MAP).unwrap());
}

#[test]
fn an_old_code_page_is_refused_where_it_would_change_the_meaning() {
    let scenario = latin1(&edit(SCENARIO, "yard.map", "café.map"));
    assert_refused(load(scenario, MAP), "test.ron", 3, "save the file as UTF-8");
    let map = latin1(&edit(MAP, "G", "·"));
    assert_refused(load(SCENARIO, map), "yard.map", 6, "save the file as UTF-8");
}

#[test]
fn other_encodings_and_binary_files_get_an_error_at_their_first_line() {
    let utf32 = marked(SCENARIO)
        .chars()
        .flat_map(|c| u32::from(c).to_le_bytes())
        .collect();
    let unmarked = utf16(SCENARIO, u16::to_be_bytes);
    for bytes in [utf32, unmarked, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".to_vec()] {
        let error = load(bytes, MAP).unwrap_err();
        assert_eq!(error.line(), Some(1), "{error}");
        assert!(!error.to_string().contains('\0'), "{error:?}");
    }
}
