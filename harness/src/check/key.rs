//! Hashing and comparing keys.

/// Evaluates `$body` with `$key` known to the compiler to have its length, if that is small.
/// Loops over a key then become straight code.
macro_rules! unrolled {
    ($key:ident => $body:expr) => {
        match $key.len() {
            1 => $body,
            2 => $body,
            3 => $body,
            _ => $body,
        }
    };
}

pub(super) use unrolled;

/// Zero words add nothing, so padding a key does not change its hash.
#[inline(always)]
pub fn hash(key: &[u64]) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let (mut sum, mut factor) = (0x2545_f491_4f6c_dd1d_u64, 0x9e37_79b9_7f4a_7c15_u64);
    for word in key {
        sum = sum.wrapping_add(fold(*word, factor));
        factor = factor.wrapping_mul(0xd134_2543_de82_ef95);
    }
    fold(sum, 0xda94_2042_e4dd_58b5)
}

/// Whether two keys are equal but for padding. Keys are prefix-free, so the common part decides.
#[inline(always)]
pub fn same_key(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}
