//! Catches the signals of Unix.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use super::{Flag, Interrupt};

/// Has the signals raise its flags.
pub(super) fn register(interrupt: Interrupt) -> io::Result<Interrupt> {
    for (signal, raised) in [(SIGINT, &interrupt.ctrl_c), (SIGTERM, &interrupt.term)] {
        // In this order, the first signal finds the flag still down.
        flag::register_conditional_default(signal, interrupt.fatal.clone())?;
        flag::register(signal, raised.clone())?;
    }
    if !ignores_hangup() {
        flag::register(SIGHUP, interrupt.hangup.clone())?;
    }
    Ok(interrupt)
}

/// A file that meets the size limit is then a failed write, and not the end of the process.
pub(super) fn survive_full_files() -> io::Result<()> {
    flag::register(SIGXFSZ, Flag::default()).map(drop)
}

/// Whether the process was started to outlive its terminal, as by `nohup`.
///
/// `sigaction` would need `unsafe`. Linux lists the ignored signals, and elsewhere a child shows it,
/// which inherits them.
fn ignores_hangup() -> bool {
    let listed = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"))?;
        let mask = u128::from_str_radix(mask.trim(), 16).ok()?;
        Some(mask & (1 << (SIGHUP - 1)) != 0)
    };
    listed().unwrap_or_else(|| {
        let mut child = std::process::Command::new("/bin/sh");
        let status = child.args(["-c", "kill -HUP $$"]).status();
        status.is_ok_and(|status| status.success())
    })
}
