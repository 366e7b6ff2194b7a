//! Reads hexadecimal floats, such as `0x1.8p3`, as C does. On Windows Lua has a reader of its own,
//! which rounds at each digit.

/// The bits of a float's significand.
const PRECISION: i64 = f64::MANTISSA_DIGITS as i64;
/// The smallest float is two to this power.
const LEAST_EXPONENT: i64 = f64::MIN_EXP as i64 - PRECISION;
/// No number of digits in a script makes up for a larger exponent.
const MOST_EXPONENT: i64 = 1 << 28;

/// The nearest float, if the text is a hexadecimal numeral with a point or an exponent.
pub(super) fn float(text: &str) -> Option<f64> {
    let text = text.trim();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let numeral = unsigned.strip_prefix('0')?.strip_prefix(['x', 'X'])?;
    numeral.find(['.', 'p', 'P'])?;
    let (digits, exponent) = numeral.split_once(['p', 'P']).unwrap_or((numeral, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = exponent.parse::<f64>().ok()? as i64;
    let mut exponent = exponent.clamp(-MOST_EXPONENT, MOST_EXPONENT) - 4 * fraction.len() as i64;
    let mut significand = 0_u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand.leading_zeros() >= 4 {
            significand = significand << 4 | digit;
        } else {
            // All that matters of the further digits is whether they break a tie.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    let size = nearest(significand.into(), exponent);
    Some(if text.starts_with('-') { -size } else { size })
}

/// `significand` times two to the `exponent`, with a tie rounded to even.
fn nearest(significand: u128, exponent: i64) -> f64 {
    let bits = i64::from(u128::BITS - significand.leading_zeros());
    let dropped = (bits - PRECISION).max(LEAST_EXPONENT - exponent).max(0);
    if dropped > bits {
        return 0.0;
    }
    let kept = significand >> dropped;
    let twice_the_rest = (significand - (kept << dropped)) << 1;
    let rounds_up = twice_the_rest + (kept & 1) > 1 << dropped;
    let rounded = kept + u128::from(rounds_up);
    libm::scalbn(rounded as f64, (exponent + dropped) as i32)
}
