//! Numbers within a tolerance.

use super::Tolerance;
use super::scan::is_space;
use super::window::MAX_WHOLE_TOKEN;

/// With its point and the space after it, such a number has at most 14 digits, so that rounding them to binary moves
/// an error of one unit by far less than a fifth.
const MAX_ALIKE: usize = 16;
const POWERS_OF_TEN: [f64; MAX_ALIKE] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

impl Tolerance {
    /// Whether both tokens are numbers, and close enough.
    #[inline]
    pub fn accepts(&self, expected: &[u8], actual: &[u8]) -> bool {
        if self.demands_equality(expected, actual) {
            return integer(expected) == integer(actual);
        }
        let (Some(wanted), Some(found)) = (value(expected), value(actual)) else { return false };
        // A number too small to hold is still not zero.
        if wanted == 0.0 && found == 0.0 && self.absolute.unwrap_or(0.0) == 0.0 {
            return is_zero(expected) == is_zero(actual);
        }
        self.allows(wanted, found)
    }

    /// The lengths of the numbers that both texts start with, if those are close enough.
    /// Parsing finds the ends too, which makes this quicker than [`Self::accepts`].
    #[inline]
    pub(super) fn accepts_next(&self, expected: &[u8], actual: &[u8]) -> Option<(usize, usize)> {
        if let Some(length) = self.clearly_accepts_next(expected, actual) {
            return Some((length, length));
        }
        let (wanted, left): (f64, _) = fast_float2::parse_partial(expected).ok()?;
        let (found, right): (f64, _) = fast_float2::parse_partial(actual).ok()?;
        // With a fraction the answer is no integer, no zero and no word, so only the bounds matter.
        let fraction = (wanted - wanted as i64 as f64).abs();
        let is_plain = fraction > 0.0 && fraction < 1.0 && found.is_finite() && left.max(right) <= MAX_WHOLE_TOKEN;
        let accepted =
            if is_plain { self.allows(wanted, found) } else { self.accepts(&expected[..left], &actual[..right]) };
        accepted.then_some((left, right))
    }

    /// Decimals that were printed alike, as `3.1415926` and `3.1415929` are, need no parsing: their digits are
    /// subtracted. Those near the bound are left to the exact rule.
    #[inline]
    fn clearly_accepts_next(&self, expected: &[u8], actual: &[u8]) -> Option<usize> {
        let (left, right) = (expected.first_chunk::<MAX_ALIKE>()?, actual.first_chunk::<MAX_ALIKE>()?);
        let (mut wanted, mut found) = (0i64, 0i64);
        let mut read_digits = |mut end: usize| {
            while end < MAX_ALIKE && left[end].is_ascii_digit() && right[end].is_ascii_digit() {
                (wanted, found) =
                    (wanted * 10 + i64::from(left[end] - b'0'), found * 10 + i64::from(right[end] - b'0'));
                end += 1;
            }
            end
        };
        let point = read_digits(usize::from(left[0] == b'-' && right[0] == b'-'));
        if (left.get(point)?, right.get(point)?) != (&b'.', &b'.') {
            return None;
        }
        let end = read_digits(point + 1);
        let places = end - point - 1;
        if places == 0 || !is_space(*left.get(end)?) || !is_space(right[end]) {
            return None;
        }
        let bound =
            (self.absolute.unwrap_or(0.0) * POWERS_OF_TEN[places]).max(self.relative.unwrap_or(0.0) * wanted as f64);
        ((wanted - found).abs() as f64 <= bound * 0.8).then_some(end)
    }

    #[inline]
    fn allows(&self, expected: f64, actual: f64) -> bool {
        let bound = self.absolute.unwrap_or(0.0).max(self.relative.unwrap_or(0.0) * expected.abs());
        // Rounding to binary must not fail an error that equals the bound in decimal.
        let slack = || (2.0 * f64::EPSILON * expected.abs().max(actual.abs()).max(bound)).min(bound / 1000.0);
        let error = (actual - expected).abs();
        error <= bound || (!self.strict_kattis && error <= bound + slack())
    }

    #[inline]
    fn demands_equality(&self, expected: &[u8], actual: &[u8]) -> bool {
        !self.strict_kattis && integer(expected).is_some() && integer(actual).is_some()
    }

    /// Why it does not accept these tokens, if the expected one is a number.
    pub(super) fn objection(&self, expected: &[u8], actual: &[u8]) -> Option<String> {
        if self.demands_equality(expected, actual) {
            return Some("integers must be equal".into());
        }
        let (expected, Some(actual)) = (value(expected)?, value(actual)) else { return Some("not a number".into()) };
        let error = (actual - expected).abs();
        let relative = error / expected.abs();
        let helps = self.relative.is_some() && relative.is_finite() && (self.absolute.is_none() || relative < error);
        let mut size = format!("off by {}", rounded(error, self.absolute));
        if helps {
            size += &format!(", relative error {}", rounded(relative, self.relative));
        }
        Some(format!("{size}; {self}"))
    }
}

/// Whether the tokens are two ways to write one number.
pub fn same_value(expected: &[u8], actual: &[u8]) -> bool {
    // Beyond 15 digits, different numbers may round to the same binary value.
    expected.len().max(actual.len()) <= 15 && Tolerance::default().accepts(expected, actual)
}

/// The value of a decimal number. The parser also knows `nan` and `inf`, which here are words.
#[inline]
fn value(token: &[u8]) -> Option<f64> {
    fast_float2::parse(token).ok().filter(|value: &f64| value.is_finite() && token.len() <= MAX_WHOLE_TOKEN)
}

fn is_zero(number: &[u8]) -> bool {
    !number.iter().take_while(|byte| !matches!(byte, b'e' | b'E')).any(|byte| matches!(byte, b'1'..=b'9'))
}

/// Whether an integer is below zero, and its significant digits.
#[inline]
fn integer(token: &[u8]) -> Option<(bool, &[u8])> {
    let ([b'+' | b'-', digits @ ..] | digits) = token;
    let is_integer = !digits.is_empty() && token.len() <= MAX_WHOLE_TOKEN && digits.iter().all(u8::is_ascii_digit);
    is_integer.then(|| {
        let significant = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
        (token[0] == b'-' && !significant.is_empty(), significant)
    })
}

/// An error to two digits, or as many as it takes to tell it from its bound.
fn rounded(error: f64, bound: Option<f64>) -> String {
    let mut roundings = (1..17).filter_map(|decimals| format!("{error:.decimals$e}").parse().ok());
    show(roundings.find(|&rounded| bound.is_none_or(|bound| rounded > bound)).unwrap_or(error))
}

/// Such as `0.5` or `1e-6`.
pub fn show(number: f64) -> String {
    if number == 0.0 || (0.001..1e6).contains(&number.abs()) { number.to_string() } else { format!("{number:e}") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(4096))]

        #[test]
        fn the_quick_way_never_accepts_what_the_exact_rule_rejects(
            digits in prop_oneof![0..1000i64, 0..100_000_000_000_000i64],
            error in -12..12i64,
            places in 0..10usize,
            signs: (bool, bool),
            (absolute, relative, strict_kattis) in (prop::option::of(0..12), prop::option::of(0..14), any::<bool>()),
        ) {
            let text = |digits: i64, minus: bool| {
                let digits = format!("{:0width$}", digits.abs(), width = places + 1);
                let (whole, fraction) = digits.split_at(digits.len() - places);
                format!("{}{whole}.{fraction}", if minus { "-" } else { "" })
            };
            let (expected, actual) = (text(digits, signs.0), text(digits + error, signs.1));
            let bound = |power: Option<i32>| power.map(|power| 10f64.powi(-power));
            let tolerance = Tolerance { absolute: bound(absolute), relative: bound(relative), strict_kattis };
            let quick = tolerance.clearly_accepts_next(format!("{expected:20}").as_bytes(), format!("{actual:20}").as_bytes());
            prop_assert!(quick.is_none_or(|length| length == expected.len() && tolerance.accepts(expected.as_bytes(), actual.as_bytes())));
            prop_assert!(quick.is_some() || expected != actual || places == 0 || expected.len() >= MAX_ALIKE);
        }
    }
}
