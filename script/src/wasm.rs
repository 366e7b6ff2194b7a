//! Turns Lua's errors into panics on wasm32, where `wasm/platform.h` has built it without `longjmp`.
#![expect(unsafe_code, reason = "Lua's C calls back")]

use std::cell::Cell;
use std::ffi::CStr;

use mlua::{Error, ffi};
use phalanx_sim::SCRIPT_FAULT;

use crate::{MAIN_FILE, fault};

unsafe extern "C" {
    static mut phalanx_lua_throw: Option<unsafe extern "C" fn(*mut ffi::lua_State)>;
}

thread_local! {
    static IS_THROWING: Cell<bool> = const { Cell::new(false) };
}

/// Must be called before Lua runs. Nothing but an error jumps, and every error ends its match.
pub(crate) fn panic_at_errors() {
    // SAFETY: `wasm/platform.c` defines it with this type, and a module has one thread.
    unsafe { phalanx_lua_throw = Some(throw) };
}

unsafe extern "C" fn throw(state: *mut ffi::lua_State) {
    // Wording an error takes memory and stack, so it can fail in turn.
    assert!(
        !IS_THROWING.replace(true),
        "{SCRIPT_FAULT}the scripts have run out of memory or of stack"
    );
    // SAFETY: Lua gives its running state, with the error on top of the stack. The text ends in a
    // zero, and stays on that stack.
    let text = unsafe { CStr::from_ptr(ffi::luaL_tolstring(state, -1, std::ptr::null_mut())) };
    let text = text.to_string_lossy();
    let error = Error::runtime(text.trim_start_matches("runtime error: "));
    panic!("{SCRIPT_FAULT}{}", fault::describe(&error, MAIN_FILE))
}
