//! Finds the path by which the crate that is being compiled reaches the engine.
//!
//! It reads keys from the manifest's lines. A TOML parser here would be compiled before the engine
//! in every cold build.

use std::path::Path;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;

/// `::phalanx::sim` in a crate that has only `phalanx`, and otherwise `::phalanx_sim`.
pub fn engine_path() -> TokenStream {
    let manifest = env::var_os("CARGO_MANIFEST_DIR")
        .and_then(|folder| fs::read_to_string(Path::new(&folder).join("Cargo.toml")).ok());
    if manifest.is_some_and(|manifest| has_only_the_facade(&manifest)) {
        quote!(::phalanx::sim)
    } else {
        quote!(::phalanx_sim)
    }
}

fn has_only_the_facade(manifest: &str) -> bool {
    let mut has_facade = false;
    let mut table = "";
    for line in manifest.lines().map(str::trim) {
        let mut key = line.split(['=', '#']).next().unwrap_or_default();
        if let Some(header) = line.strip_prefix('[') {
            table = header.split(']').next().unwrap_or_default();
            key = "";
        }
        let path = table.split('.').chain(key.split('.'));
        let path: Vec<_> = path
            .map(|part| part.trim_matches([' ', '"', '\'']))
            .collect();
        let names =
            |table, name| path[0] != "workspace" && path.windows(2).any(|it| it == [table, name]);
        // As a dev-dependency the engine doesn't count, since the crate's library can't use it.
        if names("dependencies", "phalanx-sim") {
            return false;
        }
        has_facade |= names("dependencies", "phalanx") || names("dev-dependencies", "phalanx");
    }
    has_facade
}

#[cfg(test)]
mod tests {
    use super::has_only_the_facade;

    #[test]
    fn a_crate_without_the_engine_reaches_it_through_the_facade() {
        for manifest in [
            "[dependencies]\nphalanx = { path = '../phalanx' }",
            "[dependencies]\r\nphalanx.workspace = true\r\n# phalanx-sim = '1'",
            "[dependencies.phalanx] # the engine\npath = '../phalanx'",
            "[target.'cfg(unix)'.dependencies]\n\"phalanx\" = '1'",
            "[dependencies]\nphalanx = '1'\n[dev-dependencies]\nphalanx-sim = '1'",
            "[dependencies]\nphalanx = '1'\n[workspace.dependencies]\nphalanx-sim = '1'",
            "[dev-dependencies]\nphalanx = '1'",
        ] {
            assert!(has_only_the_facade(manifest), "{manifest}");
        }
    }

    #[test]
    fn a_crate_with_the_engine_names_it_directly() {
        for manifest in [
            "[dependencies]\nphalanx-sim = '1'",
            "[dependencies]\nphalanx = { version = '1', optional = true }\nphalanx-sim = '1'",
            "[dependencies.phalanx-sim]\nversion = '1'\n[dev-dependencies]\nphalanx = '1'",
            "[dev-dependencies]\nphalanx-sim = '1'\n[workspace.dependencies]\nphalanx = '1'",
            "[package]\nname = 'phalanx-sim'",
        ] {
            assert!(!has_only_the_facade(manifest), "{manifest}");
        }
    }
}
