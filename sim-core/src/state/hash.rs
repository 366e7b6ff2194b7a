//! The hash of one value. The state's hash is a sum of these, so storage order never shows.

use super::{State, Visitor};

/// Packs fields into words and mixes two words with one multiplication. Once a derived `visit` is
/// inlined, `used` and `pending` are known at compile time and all branches vanish.
struct Hasher {
    state: u64,
    pending: Option<u64>,
    word: u64,
    used: u32,
}

/// The first digits of pi: constants with nothing up their sleeve.
const KEYS: [u64; 4] = [
    0x243f_6a88_85a3_08d3,
    0x1319_8a2e_0370_7344,
    0xa409_3822_299f_31d0,
    0x082e_fa98_ec4e_6c89,
];

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl Hasher {
    #[inline(always)]
    fn close_word(&mut self) {
        match self.pending.take() {
            Some(first) => self.state = fold(first ^ KEYS[0], self.word ^ self.state),
            None => self.pending = Some(self.word),
        }
        self.word = 0;
        self.used = 0;
    }
}

impl Visitor for Hasher {
    #[inline(always)]
    fn unsigned(&mut self, value: u64, bits: u32) {
        if self.used + bits > 64 {
            self.close_word();
        }
        self.word |= value << self.used;
        self.used += bits;
    }

    #[inline(always)]
    fn takes_bytes(&mut self, bytes: &[u8]) -> bool {
        self.unsigned(bytes.len() as u64, 32);
        for chunk in bytes.chunks(4) {
            let word = chunk.iter().fold(0, |word, &it| word << 8 | u64::from(it));
            self.unsigned(word, 32);
        }
        true
    }
}

/// The hash of a value. `salt` keeps equal values in different roles apart.
#[inline(always)]
pub(crate) fn hash_of<T: State>(salt: u64, value: &T) -> u64 {
    let mut hasher = Hasher {
        state: fold(salt ^ KEYS[1], KEYS[2]),
        pending: None,
        word: 0,
        used: 0,
    };
    value.visit(&mut hasher);
    hasher.close_word();
    if hasher.pending.is_some() {
        hasher.close_word();
    }
    fold(
        hasher.state ^ KEYS[2],
        hasher.state.rotate_left(32) ^ KEYS[3],
    )
}

#[cfg(test)]
mod tests {
    use super::hash_of;

    #[test]
    fn any_input_bit_flips_about_half_of_the_hash() {
        for bit in 0..5 * 64 {
            let flips = (0..200).map(|sample| {
                let mut words = [sample, 0, 0, sample << 16, 0_u64];
                let before = hash_of(1, &words);
                words[bit / 64] ^= 1 << (bit % 64);
                (before ^ hash_of(1, &words)).count_ones()
            });
            let mean = flips.sum::<u32>() / 200;
            assert!((30..=34).contains(&mean), "bit {bit} flips {mean} bits");
        }
    }

    #[test]
    fn two_values_that_trade_a_field_change_the_sum() {
        let sum = |a: u32, b: u32| hash_of(0, &(1_u32, a)).wrapping_add(hash_of(0, &(2_u32, b)));
        assert!((1..1000).all(|other| sum(0, other) != sum(other, 0)));
    }
}
