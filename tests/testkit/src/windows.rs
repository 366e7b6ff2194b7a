//! Tells one child process what Windows tells all those of a console or of a session.
#![expect(unsafe_code, reason = "these are calls into Windows")]

use std::fs;
use std::mem::transmute;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut, without_provenance};

use windows_sys::Win32::Foundation::{FARPROC, WAIT_OBJECT_0};
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, CTRL_LOGOFF_EVENT, CTRL_SHUTDOWN_EVENT,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Threading::{
    CreateRemoteThread, LPTHREAD_START_ROUTINE, WaitForSingleObject,
};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    FindWindowExW, GetWindowThreadProcessId, SendMessageW, WM_ENDSESSION, WM_QUERYENDSESSION,
};
use windows_sys::{s, w};

use crate::{PATIENCE, Process, json_lines};

impl Process {
    /// Sends the console's event that stands for `INT`, `TERM` or `HUP`, or else `LOGOFF` or `SHUTDOWN`.
    ///
    /// Windows ends a process that has answered one of the last three, so this asserts that it has
    /// finished by then.
    pub fn signal(&self, name: &str) {
        let event = match name {
            "INT" => CTRL_C_EVENT,
            "TERM" => CTRL_BREAK_EVENT,
            "HUP" => CTRL_CLOSE_EVENT,
            "LOGOFF" => CTRL_LOGOFF_EVENT,
            "SHUTDOWN" => CTRL_SHUTDOWN_EVENT,
            _ => panic!("Windows has nothing like {name}"),
        };
        self.handle_event(event);
        if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
            self.assert_has_finished();
        }
    }

    /// Runs the process's handlers as a console does: by a new thread in `CtrlRoutine`.
    fn handle_event(&self, event: u32) {
        // SAFETY: `CtrlRoutine` is a thread's start, at the same address in every process, and takes
        // the event as its argument. Nothing else owns the new handle.
        unsafe {
            let routine = GetProcAddress(GetModuleHandleW(w!("kernelbase")), s!("CtrlRoutine"));
            assert!(routine.is_some());
            let thread = CreateRemoteThread(
                self.child.as_raw_handle(),
                null(),
                0,
                transmute::<FARPROC, LPTHREAD_START_ROUTINE>(routine),
                without_provenance(event as usize),
                0,
                null_mut(),
            );
            assert!(!thread.is_null(), "it has exited: {}", self.log());
            let thread = OwnedHandle::from_raw_handle(thread);
            let waited = WaitForSingleObject(thread.as_raw_handle(), PATIENCE.as_millis() as u32);
            assert_eq!(waited, WAIT_OBJECT_0, "{}", self.log());
        }
    }

    /// Tells its window of a logoff or a shutdown, and then whether that goes ahead. If so, this
    /// asserts that it has finished before it answers.
    pub fn end_session(&self, goes_ahead: bool) {
        let mut window = null_mut();
        let mut process = 0;
        // SAFETY: The name ends in a zero, and neither message carries a pointer.
        unsafe {
            while process != self.child.id() {
                window = FindWindowExW(null_mut(), window, w!("phalanx"), null());
                assert!(!window.is_null(), "it has no window");
                GetWindowThreadProcessId(window, &mut process);
            }
            assert_ne!(SendMessageW(window, WM_QUERYENDSESSION, 0, 0), 0);
            SendMessageW(window, WM_ENDSESSION, goes_ahead.into(), 0);
        }
        if goes_ahead {
            self.assert_has_finished();
        }
    }

    fn assert_has_finished(&self) {
        let lines = json_lines(&fs::read_to_string(&self.stdout).unwrap());
        let last = lines.last().map(|line| &line["event"]);
        assert!(last.is_some_and(|it| it == "finished"), "{}", self.log());
    }
}
