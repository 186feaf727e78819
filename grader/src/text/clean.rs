//! Takes out of a text whatever depends on the editor that saved it.

use std::io::{self, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Reads a text with no byte order mark, as UTF-8 if the mark said UTF-16, with LF line ends and,
/// unless it is empty, a final LF. All other bytes pass untouched, valid or not.
pub struct Clean<R> {
    /// Only UTF-16 goes through the array; other text is read straight into the caller's buffer.
    source: DecodeReaderBytes<R, [u8; 2048]>,
    after_cr: bool,
    line_is_open: bool,
    ended: bool,
}

impl<R: Read> Clean<R> {
    pub fn new(reader: R) -> Self {
        let source = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build_with_buffer(reader, [0; _])
            .expect("the buffer holds a character");
        Self { source, after_cr: false, line_is_open: false, ended: false }
    }

    /// Rewrites the line ends in place and returns the new length.
    fn unify_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        let first = if self.after_cr { Some(0) } else { memchr::memchr(b'\r', bytes) };
        let Some(first) = first else { return bytes.len() };
        // No branch depends on the text: lines of tests are short and irregular.
        let (mut kept, mut after_cr) = (first, self.after_cr);
        for index in first..bytes.len() {
            let byte = bytes[index];
            bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(!(after_cr & (byte == b'\n')));
            after_cr = byte == b'\r';
        }
        self.after_cr = after_cr;
        kept
    }
}

impl<R: Read> Read for Clean<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.ended && !buffer.is_empty() {
            let read = self.source.read(buffer)?;
            self.ended = read == 0;
            if self.ended && self.line_is_open {
                buffer[0] = b'\n';
                return Ok(1);
            }
            let kept = self.unify_line_ends(&mut buffer[..read]);
            if kept > 0 {
                self.line_is_open = buffer[kept - 1] != b'\n';
                return Ok(kept);
            }
        }
        Ok(0)
    }
}

/// [`Clean`] for a text in memory.
pub fn clean(bytes: &[u8]) -> Vec<u8> {
    let mut cleaned = Vec::with_capacity(bytes.len() + 1);
    Clean::new(bytes).read_to_end(&mut cleaned).expect("reading memory cannot fail");
    cleaned
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn empty_text_stays_empty() {
        for empty in [&b""[..], b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"] {
            assert_eq!(clean(empty), b"");
        }
    }

    #[test]
    fn invalid_bytes_pass() {
        assert_eq!(clean(b"\xFF"), b"\xFF\n");
        assert_eq!(clean(b"\xEF\xBB\xBFa\xC0\r\n\0"), b"a\xC0\n\0\n");
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn every_way_of_saving_reads_the_same(text in "[a \r\né😀]{0,80}", step in 1..100usize) {
            let mut model = text.replace("\r\n", "\n").replace('\r', "\n");
            if !model.is_empty() && !model.ends_with('\n') {
                model.push('\n');
            }
            let marked = format!("\u{FEFF}{text}");
            let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for saved in [text.into_bytes(), marked.into_bytes(), little, big] {
                let (mut reader, mut buffer, mut cleaned) = (Clean::new(&saved[..]), vec![0; step], Vec::new());
                while let read @ 1.. = reader.read(&mut buffer)? {
                    cleaned.extend_from_slice(&buffer[..read]);
                }
                prop_assert_eq!(cleaned, model.as_bytes());
            }
        }
    }
}
