//! Has Lua run in the locale "C", by which it compares strings and reads and writes numbers.
//!
//! A game engine may set another for its process at any time, and scripts would then desync. Only
//! Unix can switch one thread's cheaply. On Windows, a call is refused in another.

pub(crate) use this_target::PlainLocale;

#[cfg(unix)]
#[expect(unsafe_code, reason = "only C can set C's locale")]
mod this_target {
    use std::ptr;
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicPtr, Ordering};

    /// While it lives, this thread's locale is "C". It holds the one before.
    pub struct PlainLocale(libc::locale_t);

    impl PlainLocale {
        #[inline]
        pub fn enter() -> mlua::Result<Self> {
            static PLAIN: LazyLock<AtomicPtr<libc::c_void>> = LazyLock::new(|| {
                // SAFETY: The name is a C string. With no base, what the mask leaves out is "C" too.
                AtomicPtr::new(unsafe { libc::newlocale(0, c"C".as_ptr(), ptr::null_mut()) })
            });
            // SAFETY: That locale is never freed. Were it null, this would only ask for the present one.
            Ok(Self(unsafe {
                libc::uselocale(PLAIN.load(Ordering::Relaxed))
            }))
        }
    }

    impl Drop for PlainLocale {
        #[inline]
        fn drop(&mut self) {
            // SAFETY: It was this thread's locale, and its owner has not run since.
            unsafe { libc::uselocale(self.0) };
        }
    }
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "only C can tell C's locale")]
mod this_target {
    use std::ptr;

    use crate::fault::refuse;

    pub struct PlainLocale;

    impl PlainLocale {
        #[inline]
        pub fn enter() -> mlua::Result<Self> {
            // SAFETY: The texts are C strings, the letter is a byte, and no end of a number is asked for.
            let is_plain = unsafe {
                libc::strcoll(c"a".as_ptr(), c"B".as_ptr()) > 0
                    && libc::strtod(c"0.5".as_ptr(), ptr::null_mut()) == 0.5
                    && libc::toupper(0xe9) == 0xe9
            };
            match is_plain {
                true => Ok(Self),
                false => refuse(
                    r#"this program has set a locale; scripts need "C", or they would desync"#,
                ),
            }
        }
    }

    #[test]
    fn a_call_is_refused_once_the_program_has_set_a_locale() {
        // Only the order of text changes, for a moment, and the tests of this program compare none.
        let set = |name: &std::ffi::CStr| {
            // SAFETY: The name is a C string.
            assert!(!unsafe { libc::setlocale(libc::LC_COLLATE, name.as_ptr()) }.is_null());
        };
        assert!(PlainLocale::enter().is_ok());
        set(c"German");
        let entered = PlainLocale::enter();
        set(c"C");
        assert!(entered.is_err());
    }
}

/// A rules module has no other locale.
#[cfg(not(any(unix, windows)))]
mod this_target {
    pub struct PlainLocale;

    impl PlainLocale {
        pub fn enter() -> mlua::Result<Self> {
            Ok(Self)
        }
    }
}
