//! A scenario that is sent to a server means the same there, and makes it read no file.

use std::fs;

use phalanx_config::{Scenario, Upload};

use crate::game::{catalogue, game};
use crate::{MAP, SCENARIO, assert_refused, edit, load, parse};

fn resolve(scenario: &str, map: Option<&str>) -> Result<Scenario, phalanx_config::ConfigError> {
    let upload = Upload {
        scenario: scenario.to_owned(),
        map: map.map(str::to_owned),
        ..Upload::default()
    };
    upload.resolve("sent.ron", &game(), &catalogue())
}

#[test]
fn an_upload_gives_the_setup_of_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{MAP}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(folder.path().join("test.ron"), SCENARIO).unwrap();
    fs::write(folder.path().join("yard.map"), utf16).unwrap();
    let upload = Upload::read(&folder.path().join("test.ron"), &catalogue()).unwrap();
    drop(folder);
    let scenario = upload.resolve("test.ron", &game(), &catalogue()).unwrap();
    assert_eq!(scenario.setup, load(SCENARIO, MAP).unwrap());
}

#[test]
fn a_map_that_is_on_the_disk_is_not_read_for_a_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("yard.map");
    fs::write(&path, MAP).unwrap();
    let scenario = edit(SCENARIO, "\"yard.map\"", &format!("{path:?}"));
    assert!(load(&scenario, "").is_ok(), "the path itself is good");

    assert_refused(parse(&scenario), "test.ron", 3, "only a scenario in a file");
    let setup = |map| resolve(&scenario, map).map(|read| read.setup);
    assert_refused(setup(None), "sent.ron", 3, "reads no files");
    let other = edit(MAP, "@.......", "@......@");
    assert_eq!(setup(Some(&other)), load(SCENARIO, &other));
}

#[test]
fn the_name_of_a_built_in_scenario_is_never_a_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("open.ron");
    fs::write(&path, "(map: Open(width: 8, height: 8))").unwrap();
    let error = Scenario::built_in(path.to_str().unwrap(), &game(), &catalogue()).unwrap_err();
    assert!(error.cause().starts_with("unknown built-in scenario"));
}

#[test]
fn a_map_that_the_scenario_would_ignore_is_refused() {
    let error = resolve("(map: Open(width: 8, height: 8))", Some(MAP)).unwrap_err();
    assert!(error.cause().contains("is no `File`"), "{error}");
}
