//! The `phalanx` binary: the command line for the standard game.

use std::process::ExitCode;

phalanx::export_module!(phalanx_script::standard());

fn main() -> ExitCode {
    phalanx::main(phalanx_script::standard(), phalanx::Catalogue::standard())
}
