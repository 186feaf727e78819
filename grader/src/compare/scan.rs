//! Searches in bytes. The loops are shaped so that the compiler vectorises them on any processor.

/// White space as C defines it; Rust's definition lacks the vertical tab.
pub fn is_space(byte: u8) -> bool {
    (byte == b' ') | (byte.wrapping_sub(b'\t') < 5)
}

/// White space within a line.
pub fn is_blank(byte: u8) -> bool {
    is_space(byte) & (byte != b'\n')
}

pub fn tokens(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| is_space(byte)).filter(|token| !token.is_empty())
}

/// The length of the token at the start.
#[inline]
pub fn token_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut length = 0;
    while let Some(word) = bytes[length..].first_chunk() {
        // The lowest bit left is in the first byte that is a space or a control character.
        let word = u64::from_le_bytes(*word);
        let low = word.wrapping_sub(ONES * 0x21) & !word & (ONES * 0x80);
        if low == 0 {
            length += 8;
            continue;
        }
        length += low.trailing_zeros() as usize / 8;
        if is_space(bytes[length]) {
            return length;
        }
        length += 1;
    }
    length + bytes[length..].iter().take_while(|&&byte| !is_space(byte)).count()
}

/// How many tokens have white space after them.
pub fn count_token_ends(bytes: &[u8]) -> u64 {
    let following = bytes.get(1..).unwrap_or_default();
    let in_block = |(bytes, following): (&[u8], &[u8])| {
        let ends = bytes.iter().zip(following).map(|(&byte, &next)| u8::from(!is_space(byte) & is_space(next)));
        u64::from(ends.fold(0, u8::wrapping_add))
    };
    // A block has at most 128 ends, so a byte can count them.
    bytes.chunks(256).zip(following.chunks(256)).map(in_block).sum()
}

/// The length of the start that both have in common.
pub fn common_prefix(left: &[u8], right: &[u8], ignore_case: bool) -> usize {
    let length = left.len().min(right.len());
    let (left, right) = (&left[..length], &right[..length]);
    if left == right {
        length
    } else if ignore_case {
        common_prefix_by(left, right, |byte| byte.to_ascii_lowercase())
    } else {
        common_prefix_by(left, right, |byte| byte)
    }
}

fn common_prefix_by(left: &[u8], right: &[u8], key: impl Fn(u8) -> u8) -> usize {
    const BLOCK: usize = 32;
    let unlike = |(&left, &right): (&u8, &u8)| key(left) ^ key(right);
    let blocks = left.as_chunks::<BLOCK>().0.iter().zip(right.as_chunks::<BLOCK>().0);
    let alike = blocks.take_while(|(left, right)| left.iter().zip(*right).fold(0, |all, pair| all | unlike(pair)) == 0);
    let start = alike.count() * BLOCK;
    start + left[start..].iter().zip(&right[start..]).take_while(|&pair| unlike(pair) == 0).count()
}

/// The start of the UTF-8 character that `index` is in.
pub fn character_start(bytes: &[u8], index: usize) -> usize {
    let is_start = |&index: &usize| bytes.get(index).is_none_or(|byte| byte & 0xC0 != 0x80);
    (index.saturating_sub(3)..=index).rfind(is_start).unwrap_or(index)
}
