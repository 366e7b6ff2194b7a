//! A settings file reads the same however it is saved, and each mistake has a line and a remedy.

use phalanx_config::ConfigError;
use phalanx_config::settings::SettingsFile;

const KEYS: [&str; 4] = ["data", "match.grace", "match.spectators", "api.token_file"];
const FILE: &str = "# Für uns.\ndata = 'here'\n\n[match]\ngrace = \"90s\"\nspectators = 0x10\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<[Option<String>; 4], ConfigError> {
    let file = SettingsFile::parse("my.toml", bytes.as_ref(), &KEYS)?;
    Ok(KEYS.map(|key| file.get(key).map(str::to_owned)))
}

#[test]
fn every_way_to_save_it_gives_the_same_values() {
    let expected =
        [Some("here"), Some("90s"), Some("16"), None].map(|value| value.map(str::to_owned));
    let marked = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    let saved: [Vec<u8>; 7] = [
        FILE.into(),
        FILE.trim_end().replace('\n', "\r").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        FILE.chars().map(|latin_1| latin_1 as u8).collect(),
        "data = 'here'\nmatch.grace = '90s'\nmatch.spectators = 16".into(),
    ];
    for (index, bytes) in saved.iter().enumerate() {
        assert_eq!(read(bytes).as_ref(), Ok(&expected), "form {index}");
    }
}

#[test]
fn each_mistake_is_told_with_its_line_and_remedy() {
    let mistakes: [(&[u8], usize, &str); 12] = [
        (b"\n[mach]", 2, "did you mean `match`?"),
        (b"[match]\n\nGrace = '1s'", 3, "did you mean `grace`?"),
        (b"grace = '1s'", 1, "belongs under `[match]`"),
        (b"[match]\ndata = 'x'", 2, "belongs above the first section"),
        (b"match = 3", 1, "write `[match]`"),
        (b"[match]\ngrace = 90s", 2, "`key = \"value\"`"),
        (b"[match]\ngrace = ['1s']", 2, "expected one value"),
        (b"'match.grace' = 1\n[match]\ngrace = 2", 3, "given twice"),
        (b"data = \"C:\\data\"", 1, "'single quotes'"),
        (b"data = \"C:\\new\"", 1, "'single quotes'"),
        (b"data = 'B\xfcro'", 1, "save the file as UTF-8"),
        ("data = “x”".as_bytes(), 1, "straight quotes"),
    ];
    for (text, line, remedy) in mistakes {
        let error = read(text).unwrap_err();
        let is_right = error.line() == Some(line) && error.cause().contains(remedy);
        assert!(is_right, "expected line {line} and {remedy:?}: {error}");
    }
}

#[test]
fn no_error_repeats_a_value() {
    for text in [
        "token = 'hunter2'",
        "token_file = hunter2",
        "token_file = ['hunter2']",
    ] {
        let error = read(format!("[api]\n{text}")).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
}
