//! A game's folder, as editors and people leave it.

use std::fs;

use phalanx_script::read_folder;
use phalanx_sim::Scripts;

use crate::kit::assert_says;

fn read(files: &[(&str, &[u8])]) -> Result<Scripts, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    read_folder(folder.path()).map_err(|error| error.to_string())
}

#[test]
fn a_script_is_the_same_however_an_editor_has_saved_it() {
    let text = "-- é\nx = [[\n\n]]\n";
    let clean = read(&[("game.lua", text.as_bytes())]).unwrap();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [windows.as_bytes(), &wide] {
        assert_eq!(read(&[("game.lua", bytes)]).unwrap(), clean);
    }
    assert_says(&read(&[("game.lua", b"-- \xe9")]).unwrap_err(), "not UTF-8");
}

#[test]
fn only_scripts_and_the_images_folder_travel_with_a_match() {
    let names = [
        ".git/hook.lua",
        "game.lua",
        "images/boat.png",
        "notes.txt",
        "phalanx.d.lua",
        "rules/a.lua",
        "screenshot.png",
    ];
    let scripts = read(&names.map(|name| (name, &b""[..]))).unwrap();
    assert_eq!(
        Vec::from_iter(scripts.0.keys()),
        ["game.lua", "images/boat.png", "rules/a.lua"]
    );
}

#[test]
fn a_main_file_with_a_hidden_suffix_is_named() {
    assert_says(
        &read(&[("game.lua.txt", b"")]).unwrap_err(),
        "rename game.lua.txt",
    );
}

#[cfg(unix)]
#[test]
fn a_link_cannot_put_another_file_into_a_match() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("private"), "").unwrap();
    std::os::unix::fs::symlink("private", folder.path().join("game.lua")).unwrap();
    assert_says(
        &read_folder(folder.path()).unwrap_err().to_string(),
        "no links",
    );
}
