//! Moves lists of plain numbers between Lua and Rust. mlua guards each item with a protected call,
//! which would be most of the time of a system that works by columns.

#![expect(unsafe_code, reason = "one protected call moves a whole list")]

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, Result, Table};

/// Lua's integer or its float.
pub(crate) trait Plain: Copy {
    /// # Safety
    /// The stack must have room for a value.
    unsafe fn push(self, state: *mut lua_State);

    /// The number on top of the stack, if it is of this type.
    ///
    /// # Safety
    /// There must be a number there.
    unsafe fn top(state: *mut lua_State) -> Option<Self>;
}

impl Plain for i64 {
    unsafe fn push(self, state: *mut lua_State) {
        // SAFETY: The caller has made room.
        unsafe { ffi::lua_pushinteger(state, self) }
    }

    unsafe fn top(state: *mut lua_State) -> Option<Self> {
        let mut is_whole = 0;
        // SAFETY: The caller has put a number there.
        let whole = unsafe { ffi::lua_tointegerx(state, -1, &mut is_whole) };
        (is_whole != 0).then_some(whole)
    }
}

impl Plain for f64 {
    unsafe fn push(self, state: *mut lua_State) {
        // SAFETY: The caller has made room.
        unsafe { ffi::lua_pushnumber(state, self) }
    }

    unsafe fn top(state: *mut lua_State) -> Option<Self> {
        // SAFETY: The caller has put a number there.
        Some(unsafe { ffi::lua_tonumber(state, -1) })
    }
}

pub(crate) fn list_of<T: Plain>(lua: &Lua, numbers: &[T]) -> Result<Table> {
    let length = c_int::try_from(numbers.len()).unwrap_or(c_int::MAX);
    // SAFETY: Lua gives a function room for 20 values, and this takes two. If memory runs out, the jump
    // passes nothing that has to be dropped.
    unsafe {
        lua.exec_raw((), |state| {
            ffi::lua_createtable(state, length, 0);
            for (index, number) in (1..).zip(numbers) {
                number.push(state);
                ffi::lua_rawseti(state, -2, index);
            }
        })
    }
}

/// A list's items up to the first that is no such number.
pub(crate) fn leading_numbers<T: Plain>(lua: &Lua, list: &Table) -> Result<Vec<T>> {
    let mut numbers = Vec::new();
    // SAFETY: The table is the only argument, and one value goes on top of it. None of these functions
    // can raise an error.
    unsafe {
        lua.exec_raw::<()>(list, |state| {
            while ffi::lua_rawgeti(state, -1, numbers.len() as i64 + 1) == ffi::LUA_TNUMBER
                && let Some(number) = T::top(state)
            {
                numbers.push(number);
                ffi::lua_pop(state, 1);
            }
        })?;
    }
    Ok(numbers)
}
