//! What `verify.js` calls. Bytes pass in both directions through one buffer.
#![allow(unsafe_code, reason = "an export needs `no_mangle`")]

use std::cell::RefCell;

use phalanx_sim::Runtime;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes the buffer so long, for a replay to be written to it.
#[unsafe(no_mangle)]
extern "C" fn resize_buffer(length: usize) {
    BUFFER.set(vec![0; length]);
}

#[unsafe(no_mangle)]
extern "C" fn buffer_start() -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| buffer.as_mut_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn buffer_length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// Whether the replay in the buffer verifies. The buffer then holds the report, also after a trap.
#[unsafe(no_mangle)]
extern "C" fn verify() -> bool {
    // There is no standard error here, and a trap has no message.
    std::panic::set_hook(Box::new(|panic| BUFFER.set(panic.to_string().into_bytes())));
    let outcome = crate::verify(&BUFFER.take(), &Runtime::default());
    let report = match &outcome {
        Ok(verified) => verified.to_string(),
        Err(fault) => fault.to_string(),
    };
    BUFFER.set(report.into_bytes());
    outcome.is_ok()
}
