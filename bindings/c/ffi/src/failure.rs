//! Turns a call's errors and panics into a code, and keeps the message for the thread that called.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use phalanx_embed::ErrorKind;
use phalanx_embed::phalanx::replay::catch;

/// How a call went. For all but PHALANX_OK, phalanx_error_message says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum PhalanxCode {
    /// It has succeeded.
    Ok = 0,
    /// The handle is zero, has been closed, or was never given out.
    ErrorHandle = 1,
    /// A pointer is null or misaligned, or a count is larger than any array.
    ErrorPointer = 2,
    /// The buffer is too small. The call has stored the count that it needs, and changed nothing else.
    ErrorTooSmall = 3,
    /// An argument is malformed, is not UTF-8, or names what there is not.
    ErrorArgument = 4,
    /// A game, a scenario, a save or a replay can't be read or played.
    ErrorContent = 5,
    /// The server can't be reached, or has turned the client away.
    ErrorConnection = 6,
    /// A script has failed, or the game's rules have panicked.
    ErrorRules = 7,
    /// The call doesn't fit this match, or this moment of it.
    ErrorNotNow = 8,
    /// The system gives no thread.
    ErrorSystem = 9,
    /// The library is not compatible with the caller's header.
    ErrorVersion = 10,
    /// The library has a bug. The match, if the call had one, can only be closed.
    ErrorPanic = 11,
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub code: PhalanxCode,
    pub message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl PhalanxCode {
    pub(crate) fn because(self, cause: impl ToString) -> Failure {
        Failure {
            code: self,
            message: cause.to_string(),
        }
    }
}

impl From<phalanx_embed::Error> for Failure {
    fn from(error: phalanx_embed::Error) -> Self {
        let code = match error.kind {
            ErrorKind::Argument => PhalanxCode::ErrorArgument,
            ErrorKind::Content => PhalanxCode::ErrorContent,
            ErrorKind::Connection => PhalanxCode::ErrorConnection,
            ErrorKind::Rules => PhalanxCode::ErrorRules,
            ErrorKind::NotNow => PhalanxCode::ErrorNotNow,
            ErrorKind::System => PhalanxCode::ErrorSystem,
        };
        code.because(error.message)
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Does the work of one call. Every function that can fail does all of its work in here.
pub(crate) fn guarded(work: impl FnOnce() -> Result) -> PhalanxCode {
    let failure = match catch(work) {
        Ok(Ok(())) => return PhalanxCode::Ok,
        Ok(Err(failure)) => failure,
        Err(message) => PhalanxCode::ErrorPanic.because(message),
    };
    let message = CString::new(failure.message.replace('\0', " ")).unwrap_or_default();
    // A call from `atexit` comes after its thread's variables are gone, and then has only its code.
    _ = MESSAGE.try_with(|last| last.replace(message));
    failure.code
}

/// The message of this thread's last failure. It lives until the next.
pub(crate) fn last_message() -> *const c_char {
    let message = MESSAGE.try_with(|last| last.borrow().as_ptr());
    message.unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message() -> String {
        MESSAGE.with_borrow(|last| last.to_string_lossy().into_owned())
    }

    #[test]
    fn a_panic_becomes_a_code_with_its_message() {
        assert_eq!(guarded(|| panic!("a bug")), PhalanxCode::ErrorPanic);
        assert_eq!(message(), "a bug");
    }

    #[test]
    fn a_zero_byte_does_not_cut_a_message_short() {
        guarded(|| Err(PhalanxCode::ErrorContent.because("before\0after")));
        assert_eq!(message(), "before after");
    }
}
