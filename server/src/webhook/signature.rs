//! Signs a request as the Standard Webhooks specification says.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac::{self, HMAC_SHA256};

use crate::Credential;

const SECRET_PREFIX: &str = "whsec_";

/// Writes a new key as the specification's libraries take it.
pub(super) fn format_secret(key: &[u8]) -> String {
    format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(key))
}

/// Signs a message, whose body is written to it, with each key that a secret may stand for. One of
/// the signatures must match.
pub(super) struct Signer(Vec<hmac::Context>);

impl Signer {
    /// A text without the prefix is a key as it stands. Libraries decode it all the same if it
    /// looks like base64, as one in hex does, so that reading is signed with too.
    pub(super) fn new(secret: &Credential, id: &str, timestamp: u64) -> Self {
        let text = secret.reveal();
        let encoded = text.strip_prefix(SECRET_PREFIX);
        let decoded = BASE64_STANDARD.decode(encoded.unwrap_or(text)).ok();
        let is_standard = encoded.is_some() && decoded.is_some();
        let literal = (!is_standard).then(|| text.as_bytes().to_vec());
        let begin = |key: Vec<u8>| {
            let mut context = hmac::Context::with_key(&hmac::Key::new(HMAC_SHA256, &key));
            context.update(format!("{id}.{timestamp}.").as_bytes());
            context
        };
        Self(literal.into_iter().chain(decoded).map(begin).collect())
    }

    /// The value of the header `webhook-signature`.
    pub(super) fn finish(self) -> String {
        let sign = |hash: hmac::Context| format!("v1,{}", BASE64_STANDARD.encode(hash.sign()));
        Vec::from_iter(self.0.into_iter().map(sign)).join(" ")
    }
}

impl Write for Signer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for context in &mut self.0 {
            context.update(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
