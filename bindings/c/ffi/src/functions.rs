//! The functions of the header, whose comments are copied there. Each checks all of its arguments before it
//! changes anything. The only unsafe code here is their unmangled names, which all begin with `phalanx_`.

mod commands;
mod drawing;
mod library;
pub(crate) mod lifetime;
mod state;
