//! The `phalanx` binary: the command line for the standard game.

use std::process::ExitCode;

phalanx::export_module!(phalanx_game::standard());

fn main() -> ExitCode {
    phalanx::main(phalanx_game::standard(), phalanx::Catalogue::standard())
}
