//! The part of a stream that is in memory.

use std::io::{self, ErrorKind, Read};

use super::scan;

/// How far back from the cursor the text stays in memory.
pub const HISTORY: usize = 1024;

/// A longer token is handled in pieces, and is never a number.
pub const MAX_WHOLE_TOKEN: usize = 16 * 1024;

/// The buffer starts small, as most texts are, and grows to a size that stays in the processor's cache.
const FIRST_SIZE: usize = 256;
const FULL_SIZE: usize = if cfg!(test) { 2 * HISTORY } else { 128 * 1024 };

/// A place in a text, as the number of line ends before it and of tokens since the last one.
#[derive(Clone, Copy, Default)]
pub struct TextPosition {
    pub lines: u64,
    pub tokens: u64,
}

impl TextPosition {
    /// The place `length` bytes further on. `bytes` goes on past that, or else ends the text.
    fn after(self, bytes: &[u8], length: usize) -> Self {
        let last_line_end = memchr::memrchr(b'\n', &bytes[..length]);
        let (start, tokens) = last_line_end.map_or((0, self.tokens), |end| (end + 1, 0));
        let lines = self.lines + memchr::memchr_iter(b'\n', &bytes[..start]).count() as u64;
        let ends_text = length == bytes.len() && bytes.last().is_some_and(|&byte| !scan::is_space(byte));
        let ends = scan::count_token_ends(&bytes[start..bytes.len().min(length + 1)]) + u64::from(ends_text);
        Self { lines, tokens: tokens + ends }
    }
}

pub struct Window<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    cursor: usize,
    filled: usize,
    ended: bool,
    /// The place of the buffer's first byte, once the start of the text is gone.
    origin: Option<TextPosition>,
}

impl<'a> Window<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Self {
        Self { reader, buffer: vec![0; FIRST_SIZE], cursor: 0, filled: 0, ended: false, origin: None }
    }

    /// What has been read from the cursor on.
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.cursor..self.filled]
    }

    /// At least [`HISTORY`] bytes before the cursor, or all there are.
    pub fn history(&self) -> &[u8] {
        &self.buffer[..self.cursor]
    }

    /// The whole text, if it is in memory and no longer than `limit`.
    pub fn whole(&mut self, limit: usize) -> io::Result<Option<&[u8]>> {
        while self.origin.is_none() && self.filled <= limit && self.read_more(limit + 1)? {}
        Ok((self.origin.is_none() && self.filled <= limit).then(|| &self.buffer[..self.filled]))
    }

    /// The cursor's place. The byte at the cursor must have been looked at.
    pub fn place(&self) -> TextPosition {
        self.origin.unwrap_or_default().after(&self.buffer[..self.filled], self.cursor)
    }

    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.cursor += length;
    }

    /// Moves past bytes that need not have been read yet.
    pub fn pass(&mut self, mut length: usize) -> io::Result<()> {
        while length > 0 && self.peek()?.is_some() {
            let step = self.rest().len().min(length);
            self.advance(step);
            length -= step;
        }
        Ok(())
    }

    /// At least `length` bytes from the cursor on, or all there are.
    #[inline]
    pub fn ahead(&mut self, length: usize) -> io::Result<&[u8]> {
        while self.filled - self.cursor < length && self.read_more(0)? {}
        Ok(self.rest())
    }

    #[inline]
    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.ahead(1)?.first().copied())
    }

    /// Moves past the bytes that `skipped` accepts and returns the next one.
    #[inline]
    pub fn skip(&mut self, skipped: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            self.cursor += self.rest().iter().take_while(|&&byte| skipped(byte)).count();
            if self.cursor < self.filled || !self.read_more(0)? {
                return Ok(self.rest().first().copied());
            }
        }
    }

    /// The token at the cursor, cut one byte past [`MAX_WHOLE_TOKEN`].
    #[inline]
    pub fn token(&mut self) -> io::Result<&[u8]> {
        let mut length = 0;
        loop {
            let rest = self.rest();
            length += scan::token_length(&rest[length..rest.len().min(MAX_WHOLE_TOKEN + 1)]);
            if length < rest.len() || !self.read_more(0)? {
                return Ok(&self.rest()[..length]);
            }
        }
    }

    /// Whether there was more. Drops nothing from a buffer that is smaller than `keep`.
    #[cold]
    fn read_more(&mut self, keep: usize) -> io::Result<bool> {
        if !self.ended && self.filled == self.buffer.len() {
            self.make_room(keep);
        }
        while !self.ended {
            match self.reader.read(&mut self.buffer[self.filled..]) {
                Ok(0) => self.ended = true,
                Ok(read) => {
                    self.filled += read;
                    return Ok(true);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    fn make_room(&mut self, keep: usize) {
        let (size, spent) = (self.buffer.len(), self.cursor.saturating_sub(HISTORY));
        if size < FULL_SIZE.max(keep) || spent < size / 4 {
            self.buffer.resize((size * 8).min(FULL_SIZE).max(size * 2), 0);
            return;
        }
        self.origin = Some(self.origin.unwrap_or_default().after(&self.buffer, spent));
        self.buffer.copy_within(spent.., 0);
        self.cursor -= spent;
        self.filled -= spent;
    }
}
