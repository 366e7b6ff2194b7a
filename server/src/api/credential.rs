//! The operator's secrets: the API's token and the webhook's signing key.

use std::fmt;
use std::io::{self, ErrorKind};
use std::ops::RangeInclusive;
use std::path::Path;

use phalanx_config::settings::read_text;
use subtle::ConstantTimeEq;

use crate::disk::write_privately;
use crate::{ServerError, random, sha256};

/// The bytes of a secret: enough not to be guessed if it is random, and few enough for a header.
const LENGTH: RangeInclusive<usize> = 16..=1024;

/// A secret text. `Debug` does not show it.
#[derive(Clone)]
pub struct Credential(String);

/// Why a secret cannot be used. It holds neither the secret nor a path, which may be one by mistake.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CredentialError {
    /// Its file cannot be read or made.
    #[error("cannot use the file: {0}")]
    File(#[from] io::Error),
    /// It is too short or long, or does not fit in a header.
    #[error(
        "a secret is {} to {} ASCII letters, digits or signs, without spaces",
        LENGTH.start(),
        LENGTH.end()
    )]
    Form,
}

impl Credential {
    /// The secret in `text`, without the space around it.
    ///
    /// # Errors
    ///
    /// If it is too short or long, or does not fit in a header.
    pub fn new(text: &str) -> Result<Self, CredentialError> {
        // A variable that was filled from a file keeps that file's byte order mark.
        let text = text.trim_start_matches('\u{feff}').trim();
        if LENGTH.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic()) {
            Ok(Self(text.to_owned()))
        } else {
            Err(CredentialError::Form)
        }
    }

    /// The secret in a file, which must hold nothing else.
    pub fn read(path: &Path) -> Result<Self, CredentialError> {
        Self::new(&read_text(path)?)
    }

    /// The secret itself, to be sent and never to be logged.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// The secret at `path`. A missing one is made of random bytes, which `format` turns into text.
    /// A damaged one is never replaced.
    pub(crate) fn kept_at(path: &Path, format: fn(&[u8]) -> String) -> Result<Self, ServerError> {
        let make = || {
            let text = format(&random::<32>()?);
            write_privately(path, &text)?;
            tracing::info!(path = %path.display(), "made a secret");
            Ok(Self(text))
        };
        let kept = match Self::read(path) {
            Err(CredentialError::File(error)) if error.kind() == ErrorKind::NotFound => make(),
            read => read,
        };
        kept.map_err(|cause| ServerError::Credential {
            path: path.to_owned(),
            cause,
        })
    }

    /// Compares digests, so that the time tells neither a prefix nor the length.
    pub(super) fn matches(&self, shown: &str) -> bool {
        let own = sha256(self.0.as_bytes());
        own.ct_eq(&sha256(shown.as_bytes())).into()
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credential(..)")
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::NamedTempFile;

    use super::*;

    #[test]
    fn only_the_whole_secret_matches_and_debug_hides_it() {
        let secret = Credential::new("\u{feff}0123456789abcdef\r\n").unwrap();
        assert!(secret.matches("0123456789abcdef"));
        for shown in [
            "",
            "0123456789abcde",
            "0123456789abcdef0",
            "0123456789ABCDEF",
        ] {
            assert!(!secret.matches(shown), "{shown}");
        }
        assert!(!format!("{secret:?}").contains("0123"));
    }

    #[test]
    fn a_secret_is_read_as_powershell_saves_it() {
        let file = NamedTempFile::new().unwrap();
        let marked = "\u{feff}0123456789abcdef\r\n";
        let utf_16 = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [marked.as_bytes(), &utf_16] {
            fs::write(&file, bytes).unwrap();
            assert_eq!(Credential::read(file.path()).unwrap().0, "0123456789abcdef");
        }
    }

    #[test]
    fn a_kept_secret_is_made_once_and_a_damaged_one_stays() {
        let data = tempfile::tempdir().unwrap();
        let kept = |name| {
            let secret = Credential::kept_at(&data.path().join(name), |bytes| hex::encode(bytes));
            secret.map(|secret| secret.0)
        };
        assert_eq!(kept("a").unwrap(), kept("a").unwrap());
        assert_ne!(kept("a").unwrap(), kept("b").unwrap());
        fs::write(data.path().join("a"), "").unwrap();
        assert!(kept("a").is_err());
        assert_eq!(fs::read(data.path().join("a")).unwrap(), b"");
    }
}
