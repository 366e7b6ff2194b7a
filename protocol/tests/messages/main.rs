//! The messages of the protocol, as bytes and as JSON.

mod light;
mod wire;

fn bytes(text: &str) -> Vec<u8> {
    hex::decode(text.replace(' ', "")).unwrap()
}
