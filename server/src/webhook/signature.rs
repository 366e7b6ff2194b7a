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

/// The keys that a secret may stand for. A request has a signature by each, and one must match.
pub(super) struct Keys(Vec<hmac::Key>);

impl Keys {
    /// A text without the prefix is a key as it stands. Libraries decode it all the same if it
    /// looks like base64, as one in hex does, so that reading is signed with too.
    pub(super) fn of(secret: &Credential) -> Self {
        let text = secret.reveal();
        let encoded = text.strip_prefix(SECRET_PREFIX);
        let decoded = BASE64_STANDARD.decode(encoded.unwrap_or(text)).ok();
        let is_standard = encoded.is_some() && decoded.is_some();
        let literal = (!is_standard).then(|| text.as_bytes().to_vec());
        let keys = literal.into_iter().chain(decoded);
        Self(keys.map(|key| hmac::Key::new(HMAC_SHA256, &key)).collect())
    }

    /// Begins the signature of a message, whose body is then written to it.
    pub(super) fn begin(&self, id: &str, timestamp: u64) -> Signer {
        let mut signer = Signer(self.0.iter().map(hmac::Context::with_key).collect());
        signer.update(format!("{id}.{timestamp}.").as_bytes());
        signer
    }
}

pub(super) struct Signer(Vec<hmac::Context>);

impl Signer {
    fn update(&mut self, bytes: &[u8]) {
        for context in &mut self.0 {
            context.update(bytes);
        }
    }

    /// The value of the header `webhook-signature`.
    pub(super) fn finish(self) -> String {
        let sign = |hash: hmac::Context| format!("v1,{}", BASE64_STANDARD.encode(hash.sign()));
        Vec::from_iter(self.0.into_iter().map(sign)).join(" ")
    }
}

impl Write for Signer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
