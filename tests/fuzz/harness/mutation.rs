//! Changes that keep an input's form. A flipped bit mostly shifts all that follows, and is refused at once.

use std::ops::Range;

use phalanx_sim::{Random, state};

use super::pick;

/// The ends of the ranges that scenarios and maps allow, and what lies just beyond.
const EDGES: &str = "0 1 2 3 7 16 31 32 33 64 128 240 256 257 4096 10000 16384 32767 32768 65535 \
    1000000000 4294967295 18446744073709551616 -1 -256 0.00002 0.01 0.05 0.125 0.5 1.5 3600 1e30 NaN inf";
/// What the seeds may lack.
const WORDS: &str = "Each Start Start(1) Centre Site(0) Near(place:Start,ahead:9) None Some(1) true \
    false Air Static Ground Building Layers(5) Units Buildings Stop Hold Resign Cancel Resign(queue:true) \
    [] {} () \"\" r#\"a\"# /* */ // \u{feff} \u{1b} é \r";

/// Changes one number of the state encoding, or the length of what may be a list.
pub fn of_numbers(bytes: &mut Vec<u8>, dice: &mut Random) {
    let numbers = pieces(bytes, |last, _| last >= 0x80);
    if numbers.is_empty() {
        return bytes.push(dice.bits() as u8);
    }
    let value_at = |place: &Range<usize>| state::decode::<u64>(&bytes[place.clone()]).unwrap_or(0);
    let first = dice.below(numbers.len() as u32) as usize;
    let last = (first + 1 + dice.below(12) as usize).min(numbers.len() - 1);
    let mut place = numbers[first].clone();
    let item = numbers[first].end..numbers[last].end;
    let old = value_at(&place);
    let mut more = Vec::new();
    let new = match dice.below(10) {
        0 => dice.below(4).into(),
        1 | 2 => (1 << pick(&[7, 8, 14, 15, 16, 24, 31, 32, 63], dice)) - 1 - (dice.bits() & 1),
        3 => old.wrapping_add(dice.below(9).into()).wrapping_sub(4),
        4 | 5 => old ^ 1 << dice.below(66 - old.leading_zeros()).min(63),
        6 => dice.bits() >> (32 + dice.below(32)),
        7 => value_at(pick(&numbers, dice)),
        8 => {
            more = bytes[item].to_vec();
            old.wrapping_add(1)
        }
        _ => {
            place.end = item.end;
            old.saturating_sub(1)
        }
    };
    bytes.splice(place, [state::encode(&new), more].concat());
}

/// Changes one number, word or line of a text, or a stretch of a map's row.
pub fn of_text(bytes: &mut Vec<u8>, dice: &mut Random) {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"._@".contains(&byte);
    let mut words = pieces(bytes, |last, next| is_word(last) && is_word(next));
    words.retain(|word| is_word(bytes[word.start]));
    if words.is_empty() {
        return bytes.push(dice.bits() as u8);
    }
    let lines = pieces(bytes, |last, _| last != b'\n');
    let one_of = |list: &str, dice: &mut Random| {
        pick(&list.split(' ').collect::<Vec<_>>(), dice)
            .as_bytes()
            .to_vec()
    };
    let word = pick(&words, dice).clone();
    let line = pick(&lines, dice).clone();
    let mut numbers = words.clone();
    numbers.retain(|word| bytes[word.start].is_ascii_digit());
    let (place, new) = match dice.below(12) {
        0..4 if !numbers.is_empty() => (pick(&numbers, dice).clone(), one_of(EDGES, dice)),
        4 => (word, one_of(WORDS, dice)),
        5 => (word, bytes[pick(&words, dice).clone()].to_vec()),
        6 => (line, Vec::new()),
        7 => (
            line.start..line.start,
            bytes[pick(&lines, dice).clone()].to_vec(),
        ),
        8 => (line, bytes[pick(&lines, dice).clone()].to_vec()),
        _ => {
            let start = word.start + dice.below(word.len() as u32) as usize;
            let length = 1 + dice.below((word.end - start) as u32) as usize;
            (start..start + length, vec![*pick(b".@.@19", dice); length])
        }
    };
    bytes.splice(place, new);
}

fn pieces(bytes: &[u8], belong_together: impl Fn(u8, u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |piece: &[u8]| {
        end += piece.len();
        end - piece.len()..end
    };
    let chunks = bytes.chunk_by(|&last, &next| belong_together(last, next));
    chunks.map(place).collect()
}
