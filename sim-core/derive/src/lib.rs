//! The derive macros of `phalanx-sim`. Use them through that crate or `phalanx::prelude`.

mod attributes;
mod deserialize;
mod layout;
mod manifest;
mod state;

use proc_macro::TokenStream;
use syn::{Error, parse_macro_input};

/// Gives a struct or enum its hash, encoding, dump, diff, layout and id rewriting, from all of its fields.
///
/// No field can be left out. These attributes say how an older save is loaded, and change no hash:
///
/// | `#[state(...)]` | On | Meaning |
/// |---|---|---|
/// | `default = value` | A field | Its value in a save that lacks it |
/// | `renamed_from = "name"` | A field or a variant | A name that it has had. It may be repeated. |
/// | `renamed_from = "name"` | A type | A name under which it has been registered |
/// | `version = 2` | A type | Marks a changed layout, for a save that has no schema |
#[proc_macro_derive(State, attributes(state))]
pub fn derive_state(input: TokenStream) -> TokenStream {
    state::expand(parse_macro_input!(input), &manifest::engine_path())
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// Serde's `Deserialize` derive, for a crate that doesn't depend on serde itself.
///
/// It takes serde's attributes, such as `#[serde(deny_unknown_fields)]`.
#[proc_macro_derive(Deserialize, attributes(serde))]
pub fn derive_deserialize(input: TokenStream) -> TokenStream {
    deserialize::expand(parse_macro_input!(input), &manifest::engine_path()).into()
}
