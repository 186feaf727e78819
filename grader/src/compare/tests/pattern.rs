//! The mode `pattern`, by example and against the library's own search.

use proptest::prelude::*;

use super::examples::{diff, difference, message, mode};
use crate::compare::*;

fn fits(pattern: &str, output: &str) -> bool {
    difference(mode(Mode::Pattern), format!("{pattern}\n"), format!("{output}\n")).is_none()
}

#[test]
fn the_whole_output_must_match() {
    let last_number = r"(?s).*\b5(\.0+)?\b\D*";
    let right = [("5|6", "6"), ("^Sum: 5$", "Sum: 5"), ("a\nb ", "a\nb \n\n"), (r"5\n", "5"), ("(?x) 5 # five", "5")];
    for (pattern, output) in right.into_iter().chain([(last_number, "a?\n5.0 in all"), (r".*\bда\b", "о, да")]) {
        assert!(fits(pattern, output), "{pattern}");
    }
    let wrong = [("5|6", "56"), ("5", "15"), ("5", "5 5"), (".*5", "a\n5"), ("yes", "YES"), ("", "5")];
    for (pattern, output) in wrong.into_iter().chain([(last_number, "15"), (r".*\bда\b", "вода")]) {
        assert!(!fits(pattern, output), "{pattern}");
    }
    assert!(difference(Comparison { ignore_case: true, ..mode(Mode::Pattern) }, "да|yes", "ДА").is_none());
}

#[test]
fn the_message_says_where_the_output_parts_from_the_pattern() {
    let said = |pattern: &str, output: &str| message(mode(Mode::Pattern), pattern, output);
    assert_eq!(said(".*\nSum: 15\n", "a?\nSum: 16\n"), "line 2: `16` after `Sum:` does not fit the pattern");
    assert_eq!(said("Sum: 5\n", "Sum:\n"), "line 1: the end of the line after `Sum:` does not fit the pattern");
    assert_eq!(said("(?s).*5\n", "6\n"), "the output ends without fitting the pattern");
    assert_eq!(said("5\n", ""), "the output is empty");
    assert_eq!(diff(mode(Mode::Pattern), "Sum: [45]\n", "Sum: 6\n"), ["-1 Sum: [45]", "+1 Sum: [6]"]);
    let long = "ab\n".repeat(50_000) + "ac\n";
    assert_eq!(said("(ab\n)*", &long), "line 50001: `ac` does not fit the pattern");
}

#[test]
fn a_bad_pattern_is_told_from_other_errors() {
    let too_long = "a".repeat(70_000);
    for (pattern, reason) in [
        (&b"5\n(6"[..], "line 2, column 1: unclosed group"),
        (b"a)|(b", "unopened group"),
        (b"(?=5)", "look-around"),
        (b"\xff", "not UTF-8"),
        (b"((a{999}){999}){999}", "repeats too much"),
        (too_long.as_bytes(), "over 64"),
    ] {
        let error = mode(Mode::Pattern).compare(pattern, pattern).unwrap_err().downcast::<BadPattern>().unwrap();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn agrees_with_a_search_in_memory(
        pattern in r"(([aé.]|\\s|\(a\|é \))[*?]?|\\b|\$|\|){0,5}",
        output in "[aé \n]{0,4}",
    ) {
        let whole = regex::Regex::new(&format!(r"\A(?m:{pattern})\s*\z")).unwrap();
        prop_assert_eq!(fits(&pattern, &output), whole.is_match(&format!("{output}\n")));
    }
}
