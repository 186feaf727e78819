//! Numbers within a tolerance.

use super::Tolerance;
use super::window::LONGEST_WHOLE_TOKEN;

impl Tolerance {
    /// Whether both tokens are numbers, and close enough.
    #[inline]
    pub(super) fn accepts(&self, expected: &[u8], actual: &[u8]) -> bool {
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
        let (wanted, left): (f64, _) = fast_float2::parse_partial(expected).ok()?;
        let (found, right): (f64, _) = fast_float2::parse_partial(actual).ok()?;
        // With a fraction the answer is no integer, no zero and no word, so only the bounds matter.
        let fraction = (wanted - wanted as i64 as f64).abs();
        let is_plain = fraction > 0.0 && fraction < 1.0 && found.is_finite() && left.max(right) <= LONGEST_WHOLE_TOKEN;
        let accepted =
            if is_plain { self.allows(wanted, found) } else { self.accepts(&expected[..left], &actual[..right]) };
        accepted.then_some((left, right))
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
    fast_float2::parse(token).ok().filter(|value: &f64| value.is_finite() && token.len() <= LONGEST_WHOLE_TOKEN)
}

fn is_zero(number: &[u8]) -> bool {
    !number.iter().take_while(|byte| !matches!(byte, b'e' | b'E')).any(|byte| matches!(byte, b'1'..=b'9'))
}

/// Whether an integer is below zero, and its significant digits.
#[inline]
fn integer(token: &[u8]) -> Option<(bool, &[u8])> {
    let ([b'+' | b'-', digits @ ..] | digits) = token;
    let is_integer = !digits.is_empty() && token.len() <= LONGEST_WHOLE_TOKEN && digits.iter().all(u8::is_ascii_digit);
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
