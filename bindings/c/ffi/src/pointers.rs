//! The caller's memory. No other module reads or writes through a raw pointer.
//!
//! Rust can't make a value of these types: each comes as an argument from C. So each bears the header's
//! contract, which is that a pointer that is neither null nor misaligned is valid throughout the call, for
//! the `Count` that follows it if it is an array. What is read is copied at once, and no reference into
//! that memory outlives a method, so arguments may overlap and outputs need not be initialised.

use std::ffi::{CStr, c_char};
use std::slice;

use crate::failure::{PhalanxCode, Result};

/// A `const char *` that ends with a zero.
#[repr(transparent)]
pub struct Text(*const c_char);

/// A `const uint64_t *` to the ids of units.
#[repr(transparent)]
pub struct Ids(*const u64);

/// A `T *` to one output.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// A `T *` to an array to fill.
#[repr(transparent)]
pub struct OutArray<T>(*mut T);

/// A `size_t`: how many elements the caller's array has.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Count(usize);

/// An [`Out`] that has been checked.
pub(crate) struct Place<T>(*mut T);

/// An [`OutArray`] that has been checked.
pub(crate) struct Buffer<T> {
    start: *mut T,
    capacity: usize,
}

/// An array of no elements may be null.
fn check<T>(name: &str, start: *const T, count: usize) -> Result {
    let fault = if start.is_null() && count > 0 {
        "is null"
    } else if !start.is_aligned() {
        "is misaligned"
    } else if count > isize::MAX.unsigned_abs() / size_of::<T>() {
        "has a count that is larger than any array"
    } else {
        return Ok(());
    };
    Err(PhalanxCode::ErrorPointer.because(format_args!("`{name}` {fault}")))
}

impl Text {
    pub(crate) fn read(self, name: &str) -> Result<String> {
        check(name, self.0, 1)?;
        // SAFETY: It is not null, and by the contract a string that ends with a zero.
        let text = unsafe { CStr::from_ptr(self.0) }.to_str();
        text.map(str::to_owned).map_err(|cause| {
            PhalanxCode::ErrorArgument.because(format_args!("`{name}` is not UTF-8: {cause}"))
        })
    }
}

impl Ids {
    pub(crate) fn read(self, name: &str, Count(count): Count) -> Result<Vec<u64>> {
        check(name, self.0, count)?;
        if count == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: It is aligned, not null and not too long, and by the contract has so many elements.
        Ok(unsafe { slice::from_raw_parts(self.0, count) }.to_vec())
    }
}

impl<T> Out<T> {
    pub(crate) fn check(self, name: &str) -> Result<Place<T>> {
        check(name, self.0, 1)?;
        Ok(Place(self.0))
    }
}

impl<T: Copy> Place<T> {
    pub fn set(self, value: T) {
        // SAFETY: It is aligned and not null, and by the contract may be written.
        unsafe { self.0.write(value) };
    }
}

impl<T> OutArray<T> {
    pub(crate) fn check(self, name: &str, Count(capacity): Count) -> Result<Buffer<T>> {
        check(name, self.0, capacity)?;
        Ok(Buffer {
            start: self.0,
            capacity,
        })
    }
}

impl<T: Copy> Buffer<T> {
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Writes as many of the items as there is room for.
    pub fn fill(self, items: impl IntoIterator<Item = T>) {
        for (index, item) in (0..self.capacity).zip(items) {
            // SAFETY: The array is aligned and not null, and by the contract has this element.
            unsafe { self.start.add(index).write(item) };
        }
    }
}
