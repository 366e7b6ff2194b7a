//! Durations such as `90s` and sizes such as `10GiB`.

use std::time::Duration;

/// The units from the largest down, which is the order in which they are tried for writing.
const SIZE_UNITS: [(&str, u64); 9] = [
    ("TiB", 1 << 40),
    ("TB", 1_000_000_000_000),
    ("GiB", 1 << 30),
    ("GB", 1_000_000_000),
    ("MiB", 1 << 20),
    ("MB", 1_000_000),
    ("KiB", 1 << 10),
    ("kB", 1000),
    ("B", 1),
];

/// `humantime` panics if a sum of seconds just overflows. Within these two bounds none comes near.
const DURATION_BYTES: usize = 128;
const DURATION_DIGITS: usize = 10;

/// A text that is no duration or size. It says what one looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct QuantityError(&'static str);

/// Reads `90s`, `1h 30m`, `1.5h` or `7days`. A number other than 0 needs its unit.
///
/// # Errors
/// If it is no duration.
pub fn parse_duration(text: &str) -> Result<Duration, QuantityError> {
    let digits = |number: &str| number.bytes().filter(u8::is_ascii_digit).count();
    let mut numbers = text.split(char::is_alphabetic);
    if text.len() > DURATION_BYTES || numbers.any(|number| digits(number) > DURATION_DIGITS) {
        return Err(QuantityError(
            "expected a shorter duration, or a larger unit",
        ));
    }
    // `humantime` takes `M` for months, and nobody who writes `5M` means that.
    humantime::parse_duration(&text.trim().to_ascii_lowercase()).map_err(|_| {
        QuantityError("expected a duration with its unit, such as \"90s\", \"1h 30m\" or \"7days\"")
    })
}

/// Reads `10GiB`, `1.5 GB` or a number of bytes. `10G` could be either, and is refused.
///
/// # Errors
/// If it is no size.
pub fn parse_size(text: &str) -> Result<u64, QuantityError> {
    let bytes = || {
        let text = text.trim();
        let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
        let unit = match &text[digits.len()..] {
            "" => "B",
            unit => unit,
        };
        let (_, unit) = SIZE_UNITS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
        let digits = digits.trim_end();
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
        let number: u128 = format!("{whole}{fraction}").parse().ok()?;
        let bytes = u64::try_from(number.checked_mul((*unit).into())? / scale).ok()?;
        // There are no parts of a byte, so this is `1.000` for a thousand.
        (*unit > 1 || fraction.is_empty()).then_some(bytes)
    };
    bytes().ok_or(QuantityError(
        "expected a size, such as \"500MB\" or \"10GiB\"",
    ))
}

/// Writes a size exactly, in the largest unit that divides it.
pub fn format_size(bytes: u64) -> String {
    let fits = |(_, unit): &(&str, u64)| bytes >= *unit && bytes.is_multiple_of(*unit);
    let (name, unit) = SIZE_UNITS.into_iter().find(fits).unwrap_or(("B", 1));
    format!("{}{name}", bytes / unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary_or_decimal_as_their_unit_says() {
        let sizes = [
            ("10GiB", 10 << 30),
            ("10 gb", 10_000_000_000),
            ("1.5KiB", 1536),
            ("4096", 4096),
            ("0", 0),
        ];
        for (text, bytes) in sizes {
            assert_eq!(parse_size(text), Ok(bytes), "{text}");
            assert_eq!(parse_size(&format_size(bytes)), Ok(bytes), "{text}");
        }
    }

    #[test]
    fn unclear_and_impossible_sizes_are_refused() {
        for text in [
            "",
            "GiB",
            "10G",
            "-1MB",
            "1,5GB",
            "1.000",
            "1e9",
            "99999999TiB",
        ] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_needs_its_unit_and_a_capital_m_is_minutes() {
        for (text, seconds) in [("90s", 90), ("1h 30m", 5400), ("5M", 300), ("0", 0)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)));
        }
        for text in ["", "90", "-1s", "soon"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_that_overflows_is_refused() {
        let years = u64::MAX / 31_557_600;
        let seconds = u64::MAX % 31_557_600;
        let in_parts = "9000000000y ".repeat((years / 9_000_000_000) as usize)
            + &format!("{}y {seconds}s 1000ms", years % 9_000_000_000);
        for text in [
            "18446744073709551615s 1000ms",
            "1844674407 3709551615s 1000ms",
            &in_parts,
        ] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
