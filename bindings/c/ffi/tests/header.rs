//! Generates phalanx.h, and checks that the committed one is the same.

use std::path::Path;
use std::{env, fs};

/// The files that the header is made of, in its order.
const SOURCES: [&str; 7] = [
    include_str!("../src/types.rs"),
    include_str!("../src/failure.rs"),
    include_str!("../src/functions/library.rs"),
    include_str!("../src/functions/lifetime.rs"),
    include_str!("../src/functions/commands.rs"),
    include_str!("../src/functions/drawing.rs"),
    include_str!("../src/functions/state.rs"),
];

/// The transparent types of `pointers.rs`, and what they are to C. cbindgen would make a typedef of each.
const POINTERS: [(&str, &str); 5] = [
    (": Text", ": *const c_char"),
    (": Ids", ": *const u64"),
    (": Out<", ": NonNull<"),
    (": OutArray<", ": NonNull<"),
    (": Count", ": usize"),
];

fn source_for_cbindgen() -> String {
    let lines = SOURCES.iter().flat_map(|source| source.lines());
    let items = Vec::from_iter(lines.filter(|line| !line.starts_with("//!")));
    let plain = |source: String, (rust, c)| source.replace(rust, c);
    POINTERS.into_iter().fold(items.join("\n"), plain)
}

fn generate() -> String {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join("phalanx_h.rs");
    fs::write(&source, source_for_cbindgen()).unwrap();
    let settings = Path::new(env!("CARGO_MANIFEST_DIR")).join("cbindgen.toml");
    let builder = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(settings).unwrap())
        .with_src(source);
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    // cbindgen can put only an enum's whole name before its variants.
    let header = String::from_utf8(header).unwrap();
    header.replace("PHALANX_CODE_", "PHALANX_")
}

#[test]
fn the_committed_header_is_not_stale() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../include/phalanx.h");
    let header = generate();
    if env::var_os("PHALANX_RENEW_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    let committed = fs::read_to_string(&path).unwrap();
    assert!(
        committed.lines().eq(header.lines()),
        "phalanx.h is stale; run this test with PHALANX_RENEW_HEADER=1, and see whether the version must grow"
    );
}
