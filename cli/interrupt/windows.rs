//! Catches Ctrl-C, takes Ctrl-Break for SIGTERM, and a closing console, a logoff and a shutdown for SIGHUP.
//!
//! Windows ends the process as soon as it has answered one of the last three, or after about 5 s.
//! So none is answered, and the process has that time to exit by itself.

use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, mpsc};
use std::{io, process, thread};

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_logoff, ctrl_shutdown};
use windows_sys::Win32::Foundation::{HWND, LPARAM, LRESULT, STATUS_CONTROL_C_EXIT, WPARAM};
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    CreateWindowExW, DefWindowProcW, DispatchMessageW, GetMessageW, MSG, RegisterClassW,
    WM_ENDSESSION, WNDCLASSW, WS_OVERLAPPED,
};
use windows_sys::w;

use super::{Flag, Interrupt};

/// A window's function has no other way to reach it.
static HANGUP: LazyLock<Flag> = LazyLock::new(Flag::default);

/// Has the events raise its flags.
pub(super) fn register(mut interrupt: Interrupt) -> io::Result<Interrupt> {
    interrupt.hangup = HANGUP.clone();
    listen_to_console(interrupt.clone())?;
    listen_to_session()?;
    Ok(interrupt)
}

/// Tokio's handler never returns from an event that ends the process.
fn listen_to_console(interrupt: Interrupt) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let _context = runtime.enter();
    let mut ctrl_c = ctrl_c()?;
    let mut ctrl_break = ctrl_break()?;
    let mut close = ctrl_close()?;
    let mut logoff = ctrl_logoff()?;
    let mut shutdown = ctrl_shutdown()?;
    let raise_or_exit = move |flag: &Flag| match interrupt.fatal.load(Relaxed) {
        true => process::exit(STATUS_CONTROL_C_EXIT),
        false => flag.store(true, Relaxed),
    };
    let events = async move {
        loop {
            tokio::select! {
                _ = ctrl_c.recv() => raise_or_exit(&interrupt.ctrl_c),
                _ = ctrl_break.recv() => raise_or_exit(&interrupt.term),
                _ = close.recv() => HANGUP.store(true, Relaxed),
                _ = logoff.recv() => HANGUP.store(true, Relaxed),
                _ = shutdown.recv() => HANGUP.store(true, Relaxed),
            }
        }
    };
    let listener = thread::Builder::new().name("phalanx-console".to_owned());
    listener.spawn(move || runtime.block_on(events)).map(drop)
}

/// A program that has loaded `user32.dll` is told of a logoff or a shutdown only through a window.
fn listen_to_session() -> io::Result<()> {
    let (opened, opening) = mpsc::channel();
    let listener = thread::Builder::new().name("phalanx-session".to_owned());
    listener.spawn(move || {
        let _ = opened.send(open_hidden_window());
        dispatch_messages();
    })?;
    // A process without a desktop can have no window.
    if let Ok(Err(error)) = opening.recv() {
        tracing::debug!(%error, "no window tells of a logoff or a shutdown");
    }
    Ok(())
}

/// It is a top-level window, since one for messages alone gets no broadcast.
#[expect(unsafe_code, reason = "these are calls into Windows")]
fn open_hidden_window() -> io::Result<()> {
    let name = w!("phalanx");
    // SAFETY: The name is static and ends in a zero, and each null pointer is an optional one.
    let window = unsafe {
        let program = GetModuleHandleW(null());
        RegisterClassW(&WNDCLASSW {
            lpfnWndProc: Some(on_message),
            hInstance: program,
            lpszClassName: name,
            ..WNDCLASSW::default()
        });
        let none = null_mut();
        CreateWindowExW(
            0,
            name,
            name,
            WS_OVERLAPPED,
            0,
            0,
            0,
            0,
            none,
            none,
            program,
            null(),
        )
    };
    match window.is_null() {
        true => Err(io::Error::last_os_error()),
        false => Ok(()),
    }
}

#[expect(unsafe_code, reason = "these are calls into Windows")]
fn dispatch_messages() {
    let mut message = MSG::default();
    // SAFETY: The message is valid to write to, and is passed on as it came.
    unsafe {
        while GetMessageW(&mut message, null_mut(), 0, 0) > 0 {
            DispatchMessageW(&message);
        }
    }
}

/// # Safety
///
/// The arguments must be those of a message to this window.
#[expect(unsafe_code, reason = "Windows calls it")]
unsafe extern "system" fn on_message(
    window: HWND,
    message: u32,
    first: WPARAM,
    second: LPARAM,
) -> LRESULT {
    // With a zero, another program has called the end off.
    if message == WM_ENDSESSION && first != 0 {
        HANGUP.store(true, Relaxed);
        loop {
            thread::park();
        }
    }
    // SAFETY: The message is passed on as it came.
    unsafe { DefWindowProcW(window, message, first, second) }
}
