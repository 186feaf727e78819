//! Shows text that somebody else wrote.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;
use unicode_width::UnicodeWidthStr;

/// One line that is safe for a terminal: control and invisible characters become escapes such as
/// `\n`, `\x1b` and `\u{202e}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, is_hidden)
}

/// Like [`printable`], but keeps line feeds and tabs.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    escape(text, |character| !matches!(character, '\n' | '\t') && is_hidden(character))
}

fn escape(text: &str, is_escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_escaped) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for character in text.chars() {
        match character {
            _ if !is_escaped(character) => shown.push(character),
            '\t' | '\n' | '\r' => shown.extend(character.escape_default()),
            ..='\x7f' => shown.push_str(&format!("\\x{:02x}", u32::from(character))),
            _ => shown.extend(character.escape_unicode()),
        }
    }
    shown.into()
}

fn is_hidden(character: char) -> bool {
    match character {
        ' '..='~' => false,
        // Letters, marks and symbols that draw nothing: fillers, variation selectors, blank Braille.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' => true,
        '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}' => true,
        // `Debug` escapes controls, format characters, odd spaces and unassigned codes, but accents too.
        _ => character.escape_debug().len() > 1 && !is_combining_mark(character),
    }
}

/// How many columns of a terminal the text takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// The text in at most `columns` columns, ending in `…` if it was cut.
pub fn shorten(text: &str, columns: usize) -> Cow<'_, str> {
    if width(text) <= columns {
        return text.into();
    }
    let Some(mut room) = columns.checked_sub(1) else { return "".into() };
    let mut start = String::new();
    for character in text.chars() {
        let Some(left) = room.checked_sub(width(character.encode_utf8(&mut [0; 4]))) else { break };
        start.push(character);
        room = left;
    }
    // A few sequences are wider than their parts.
    while width(&start) >= columns {
        start.pop();
    }
    (start + "…").into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn hidden_characters_are_shown() {
        assert_eq!(printable("a\x1b[2J\r\n\t\0\x7f"), r"a\x1b[2J\r\n\t\x00\x7f");
        assert_eq!(printable("\u{9b}\u{a0}\u{202e}\u{200b}"), r"\u{9b}\u{a0}\u{202e}\u{200b}");
        assert_eq!(printable("\u{feff}\u{2028}\u{3164}\u{ffff}"), r"\u{feff}\u{2028}\u{3164}\u{ffff}");
        assert_eq!(printable_lines("a\tb\r\n"), "a\tb\\r\n");
    }

    #[test]
    fn every_script_is_left_alone() {
        for text in [r#"it's "a\b""#, "Zoe\u{308}", "日本語", "हिन्दी", "ที่นี่", "עברית", "😀…"]
        {
            assert!(matches!(printable(text), Cow::Borrowed(_)), "{text}");
        }
    }

    #[test]
    fn shortening_counts_columns() {
        assert_eq!(shorten("abcd", 4), "abcd");
        assert_eq!(shorten("abcde", 4), "abc…");
        assert_eq!(shorten("日本語", 4), "日…");
        assert_eq!(shorten("a", 0), "");
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn shortened_text_fits(text in "(.|❤\u{fe0f}){0,20}", columns in 0..20usize) {
            prop_assert!(width(&shorten(&text, columns)) <= columns);
        }
    }
}
