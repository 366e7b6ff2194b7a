//! Has Lua run in the locale "C", by which it compares strings and reads and writes numbers.
//!
//! A game engine may set another for its process at any time, and scripts would then desync. Only
//! Unix can switch one thread's cheaply. Elsewhere `lua/strings.lua` refuses to load in another.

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
        pub fn enter() -> Self {
            static PLAIN: LazyLock<AtomicPtr<libc::c_void>> = LazyLock::new(|| {
                // SAFETY: The name is a C string. With no base, what the mask leaves out is "C" too.
                AtomicPtr::new(unsafe { libc::newlocale(0, c"C".as_ptr(), ptr::null_mut()) })
            });
            // SAFETY: That locale is never freed. Were it null, this would only ask for the present one.
            Self(unsafe { libc::uselocale(PLAIN.load(Ordering::Relaxed)) })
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

#[cfg(not(unix))]
mod this_target {
    pub struct PlainLocale;

    impl PlainLocale {
        pub fn enter() -> Self {
            Self
        }
    }
}
