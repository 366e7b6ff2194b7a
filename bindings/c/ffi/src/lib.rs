//! The C interface of Phalanx. `docs/c.md` in the repository is its guide, and `phalanx.h` its reference.
//!
//! A game in Rust gets a library with that interface from one line, in a crate of the type `cdylib` or
//! `staticlib`:
//!
//! ```
//! # use phalanx_embed::phalanx;
//! phalanx_ffi::export_game!(phalanx::game::standard(), phalanx::Catalogue::standard());
//! ```

#[cfg(not(panic = "unwind"))]
compile_error!(
    "the C interface turns panics into errors, so it can't be built with `panic = \"abort\"`"
);

mod answer;
mod clock;
mod failure;
#[expect(unsafe_code, reason = "an export needs its exact name")]
mod functions;
mod handles;
#[expect(unsafe_code, reason = "the caller's memory comes as raw pointers")]
mod pointers;
mod types;

/// Gives this crate's library the C interface, for a `phalanx::Game` and its `phalanx::Catalogue`.
///
/// Both expressions are evaluated whenever a match is opened. If one panics, `phalanx_open` fails.
#[macro_export]
macro_rules! export_game {
    ($game:expr, $catalogue:expr $(,)?) => {
        #[allow(unsafe_code, reason = "an export needs its exact name")]
        const _: () = {
            // The other functions need no game, and come with the crate that this one refers to.
            #[unsafe(no_mangle)]
            extern "C" fn phalanx_open(
                origin: u32,
                source: $crate::for_macro::Text,
                options: $crate::for_macro::Text,
                handle: $crate::for_macro::Out<u64>,
            ) -> $crate::for_macro::PhalanxCode {
                let data = || $crate::for_macro::GameData {
                    game: $game,
                    catalogue: $catalogue,
                };
                $crate::for_macro::open(data, origin, source, options, handle)
            }
        };
    };
}

#[doc(hidden)]
pub mod for_macro {
    pub use phalanx_embed::GameData;

    pub use crate::failure::PhalanxCode;
    pub use crate::functions::lifetime::open;
    pub use crate::pointers::{Out, Text};
}
