//! The functions that need no match.

use std::ffi::c_char;

use crate::failure::{PhalanxCode, guarded, last_message};
use crate::types::PHALANX_VERSION;

/// The library's version, in the form of PHALANX_VERSION.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_version() -> u32 {
    PHALANX_VERSION
}

/// Checks that the library suits a program that was built with this version of the header: their major
/// versions are equal, and the library's minor version is at least the header's. Pass PHALANX_VERSION.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_check_version(version: u32) -> PhalanxCode {
    guarded(|| check_version(PHALANX_VERSION, version))
}

/// Says why this thread's last failed call failed, in UTF-8. It is never null. The library owns it, and
/// keeps it until another call of this thread fails, or the thread ends.
#[unsafe(no_mangle)]
pub extern "C" fn phalanx_error_message() -> *const c_char {
    last_message()
}

fn check_version(library: u32, header: u32) -> crate::failure::Result {
    let major = |version: u32| version >> 16;
    let words = |version: u32| format!("{}.{}", major(version), version & 0xFFFF);
    if major(library) == major(header) && library >= header {
        return Ok(());
    }
    Err(PhalanxCode::ErrorVersion.because(format_args!(
        "the program was built for version {} of the C interface, but the library has {}",
        words(header),
        words(library),
    )))
}

#[cfg(test)]
mod tests {
    use super::check_version;

    #[test]
    fn a_library_suits_the_older_headers_of_its_major_version_alone() {
        let suits = |header| check_version(0x2_0003, header).is_ok();
        assert!(suits(0x2_0000) && suits(0x2_0003));
        assert!(!suits(0x2_0004) && !suits(0x1_0003) && !suits(0x3_0000));
    }
}
