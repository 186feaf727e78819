//! Rules, messages and diffs by example.

use crate::compare::rows::{DiffRow, Span};
use crate::compare::*;

const TOKENS: Comparison = Comparison { mode: Mode::Tokens, ignore_case: false, tolerance: None };

pub fn mode(mode: Mode) -> Comparison {
    Comparison { mode, ..TOKENS }
}

fn within(epsilon: f64) -> Comparison {
    Comparison { tolerance: Some(Tolerance::either(epsilon)), ..TOKENS }
}

pub fn difference(comparison: Comparison, expected: impl AsRef<[u8]>, actual: impl AsRef<[u8]>) -> Option<Difference> {
    comparison.compare(expected.as_ref(), actual.as_ref()).unwrap()
}

/// Alone, and also amid other text, where the shortcuts meet them first.
fn passes(comparison: Comparison, expected: &str, actual: &str) -> bool {
    let alone = difference(comparison, expected, actual).is_none();
    assert_eq!(difference(comparison, format!("a {expected} z\n"), format!("a {actual} z\n")).is_none(), alone);
    alone
}

pub fn message(comparison: Comparison, expected: impl AsRef<[u8]>, actual: impl AsRef<[u8]>) -> String {
    difference(comparison, expected, actual).expect("a difference").message
}

/// The rows, with changes in brackets.
fn draw(excerpts: &Excerpts) -> Vec<String> {
    let span = |span: &Span| if span.changed { format!("[{}]", span.text) } else { span.text.clone() };
    let row = |row: &DiffRow| {
        let sign = match row.side {
            Side::Both => '=',
            Side::Expected => '-',
            Side::Actual => '+',
        };
        format!("{sign}{} {}", row.line, row.spans.iter().map(span).collect::<String>())
    };
    excerpts.rows().iter().map(row).collect()
}

pub fn diff(comparison: Comparison, expected: &str, actual: &str) -> Vec<String> {
    draw(&difference(comparison, expected, actual).expect("a difference").excerpts)
}

fn count_to(end: u32, separator: &str) -> String {
    (1..=end).map(|number| format!("{number}{separator}")).collect()
}

#[test]
fn infinity_and_nan_are_words() {
    for word in ["inf", "nan", "infinity", "1e999"] {
        assert!(passes(within(1e-6), word, word));
        for other in ["0", "2.5", "-inf", "-nan", "+inf", "2e999"] {
            assert!(!passes(within(1e-6), word, other) && !passes(within(1e-6), other, word), "{word} {other}");
        }
    }
}

#[test]
fn a_tolerance_does_not_forgive_a_wrong_integer() {
    let (expected, actual) = ("1000000000 0.5", "1000000001 0.5");
    assert!(message(within(1e-6), expected, actual).ends_with("found 1000000001 (integers must be equal)"));
    assert!(!passes(within(1e-6), &"9".repeat(30), &format!("{}8", "9".repeat(29))));
    let tolerance = Some(Tolerance { strict_kattis: true, ..Tolerance::either(1e-6) });
    assert!(passes(Comparison { tolerance, ..TOKENS }, expected, actual));
}

#[test]
fn numbers_follow_the_decimal_grammar() {
    let (large, huge) = (format!("1{}", "0".repeat(200)), format!("1{}", "0".repeat(400)));
    let same = [("0", "-0.000"), ("0", "-0"), ("1000", "1E3"), ("7", "+007"), ("0.5", ".5"), ("1", "1.")];
    for (expected, actual) in same.into_iter().chain([(&*large, "1e200"), (&large, &large), (&huge, &huge)]) {
        assert!(passes(within(1e-6), expected, actual), "{expected} {actual}");
    }
    for actual in ["0x10", "1_6", "16,0", "16e", "16f", "16.0.", "--16", "+-16", ".", "e16", "１６"] {
        assert!(!passes(within(1e-6), "16.0", actual), "{actual}");
    }
}

#[test]
fn an_error_of_exactly_the_tolerance_passes() {
    assert!(passes(within(1e-6), "0.1", "0.100001") && !passes(within(1e-6), "0.1", "0.100002"));
    assert!(!passes(within(1e-6), "0.1", "0.10000100001"));
    let absolute = Some(Tolerance { absolute: Some(1e-6), ..Tolerance::default() });
    for millionths in (0..1_000_000_000_000u64).step_by(499_999_993) {
        let [low, high, higher] = [0, 1, 2].map(|more| format!("{}e-6", millionths + more));
        let comparison = Comparison { tolerance: absolute, ..TOKENS };
        assert!(passes(comparison, &low, &high) && !passes(comparison, &low, &higher), "{low}");
    }
    assert!(!passes(within(0.0), "0.3", "0.30000000000000004"));
}

#[test]
fn a_tiny_number_is_not_zero() {
    assert!(!passes(within(0.0), "0", "1e-4000") && passes(within(0.0), "0", "0e-4000"));
    assert!(passes(within(1e-9), "0", "1e-4000"));
}

#[test]
fn a_relative_bound_is_relative_to_the_answer() {
    let half = Comparison { tolerance: Some(Tolerance { relative: Some(0.5), ..Tolerance::default() }), ..TOKENS };
    assert!(passes(half, "-2.0", "-1.0") && !passes(half, "-1.0", "-2.0"));
}

#[test]
fn files_saved_on_windows_pass_once_cleaned() {
    let utf16: Vec<_> = "\u{feff}1 2\r\n3".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [&b"1 2\r\n3\r\n"[..], b"\xEF\xBB\xBF1 2\n3\n", &utf16] {
        assert_eq!(mode(Mode::Exact).compare(text::Clean::new(saved), &b"1 2\n3\n"[..]).unwrap(), None);
    }
}

#[test]
fn a_bad_byte_is_only_a_wrong_answer() {
    let found = difference(TOKENS, "12\n", b"1\xFF\x1b\n").unwrap();
    assert!(found.message.starts_with(r"line 1, token 1: expected 12, found 1\xff\x1b"));
    assert_eq!(draw(&found.excerpts), ["-1 [12]", r"+1 [1\xff\x1b]"]);
}

#[test]
fn messages_name_the_place_and_the_cause() {
    let (lines, exact, near) = (mode(Mode::Lines), mode(Mode::Exact), within(1e-6));
    for (comparison, expected, actual, wanted) in [
        (TOKENS, "12\n", "13\n", "line 1, token 1: expected 12, found 13"),
        (TOKENS, "1 2 3\n", "1\n\n2 4\n", "line 3, token 2: expected 3, found 4"),
        (TOKENS, "12\n", "", "line 1, token 1: expected 12, but the output is empty"),
        (TOKENS, "1\n2 3\n", "1 2\n", "line 2, token 2: expected 3, but the output ended"),
        (TOKENS, "1\n", "1\n2\n", "line 2, token 1: expected the end of the output, found 2"),
        (TOKENS, "YES", "Yes", "line 1, token 1: expected YES, found Yes (letter case matters)"),
        (lines, "1 2\n", "1\n2\n", "line 1, token 2: expected 2, found the end of the line"),
        (lines, "1\n2\n", "1 2\n", "line 1, token 2: expected the end of the line, found 2"),
        (exact, "a b\n", "a b \n", "line 1, after token 2: expected the end of the line, found a space"),
        (exact, "a\n", "a\n\n", "line 2: expected the end of the output, found an empty line"),
        (near, "2.5", "nan", "line 1, token 1: expected 2.5, found nan (not a number)"),
        (near, "0.1", "0.2", "line 1, token 1: expected 0.1, found 0.2 (off by 0.1; tolerance 1e-6)"),
        (mode(Mode::Unordered), "1 2 3", "3 1\n4 4", "missing 2 (line 1); unexpected 4 (line 2) and 1 more"),
    ] {
        assert_eq!(message(comparison, expected, actual), wanted);
    }
    assert!(message(near, "0.1", "0.10000101").ends_with("(off by 1.01e-6; tolerance 1e-6)"));
    assert!(message(near, "250.0", "260").ends_with("(off by 10, relative error 0.04; tolerance 1e-6)"));
    assert!(message(TOKENS, "1.0", "1").ends_with("(the same number, but it must be written the same way)"));
    assert_eq!(message(mode(Mode::Unordered), count_to(900, " "), "1 2"), "the output has 898 tokens too few");
}

#[test]
fn a_difference_far_into_a_token_is_shown() {
    for length in [299, 100_000] {
        let [expected, actual] = [",", ""].map(|comma| format!("{}{comma}{}", "a".repeat(length), "b".repeat(99)));
        let place = format!("line 1, token 1, byte {}", length + 1);
        let windows = "expected …aaaaaaaaaaaa,bbbbbbbbbbb…, found …aaaaaaaaaaaabbbbbbbbbbbb…";
        assert_eq!(message(TOKENS, &expected, &actual), format!("{place}: {windows}"));
        assert!(diff(TOKENS, &expected, &actual)[0].contains("a[,]b"));
        assert!(message(TOKENS, &expected, &expected[..length]).starts_with(&place));
    }
}

#[test]
fn a_prompt_gets_a_hint() {
    let hints = |expected, actual| message(TOKENS, expected, actual).contains("such as a prompt");
    assert!(
        hints("12", "Enter n: 12") && hints("12", "sum=12") && hints("1 2", "1 and 2") && hints("NO", "Answer: NO")
    );
    assert!(!hints("1", "0 1 2") && !hints("12", "n: 112") && !hints("", "n:") && !hints("possible", "not possible"));
}

#[test]
fn rows_mark_only_what_counts() {
    let rows = diff(within(1e-3), "0.3333\n0.5 2.5 0.6667\n0.1111\n", "0.33333\n0.50  2.6 0.66666\n0.11111\n");
    assert_eq!(rows, ["=1 0.33333", "-2 0.5 [2.5] 0.6667", "+2 0.50  [2.6] 0.66666", "=3 0.11111"]);
    assert_eq!(diff(TOKENS, "1 2 3\n", "1\n9\n3\n"), ["=1 1", "-1 1 [2] 3", "+2 [9]", "+3 3"]);
    assert_eq!(diff(mode(Mode::Unordered), "1 2 3\n", "3 1 4\n"), ["-1 1 [2] 3", "+1 3 1 [4]"]);
}

#[test]
fn rows_tell_wrong_from_missing() {
    assert_eq!(diff(TOKENS, "1\n2\n3\n4\n", "1\n3\n4\n"), ["=1 1", "-2 [2]", "=2 3", "=3 4"]);
    assert_eq!(diff(TOKENS, "1 2 3\n", "1 2\n"), ["-1 1 2 [3]", "+1 1 2"]);
    assert_eq!(diff(TOKENS, "0 1 0 1 1\n", "0 0 0 1 1\n"), ["-1 0 [1] 0 1 1", "+1 0 [0] 0 1 1"]);
    assert_eq!(diff(TOKENS, "N\nY\nN\nN\n", "Y\nY\nN\nN\n"), ["-1 [N]", "+1 [Y]", "=2 Y", "=3 N"]);
}

#[test]
fn rows_show_invisible_differences() {
    assert_eq!(diff(mode(Mode::Exact), "a b\n", "a\tb\n"), ["-1 a[·]b", r"+1 a[\t]b"]);
    assert_eq!(diff(mode(Mode::Exact), "a b\n", "a b \r\n"), ["-1 a b", r"+1 a b[·\r]"]);
    assert_eq!(diff(mode(Mode::Exact), "a\n", "a"), ["-1 a[↵]", "+1 a"]);
    assert_eq!(diff(mode(Mode::Lines), "1\n2\n", "1\n\n2\n"), ["=1 1", "+2 [↵]", "=3 2"]);
    assert_eq!(diff(TOKENS, "a\n", "a\u{200b}\n"), ["-1 [a]", r"+1 [a\u{200b}]"]);
}

#[test]
fn rows_are_centred_in_large_texts() {
    let (wide, tall) = (count_to(2000, " "), count_to(2000, "\n"));
    let rows = diff(TOKENS, &tall, &tall.replace("1500", "x"));
    assert_eq!(rows, ["=1498 1498", "=1499 1499", "-1500 [1500]", "+1500 [x]", "=1501 1501", "=1502 1502"]);
    let wanted = [
        "-1 …94 1495 1496 1497 1498 1499 [1500] 1501 1502 1503 1504 1505 1506 1507 …",
        "+1 …94 1495 1496 1497 1498 1499 1501 1502 1503 1504 1505 1506 1507 1508 …",
    ];
    assert_eq!(diff(TOKENS, &wide, &wide.replace("1500 ", "")), wanted);
}

#[test]
fn heads_are_drawn_too() {
    let heads = |expected: &str, actual: &str| Excerpts::heads(expected.as_bytes(), actual.as_bytes()).unwrap();
    assert_eq!(draw(&heads("1\n2 3\n", "1 \n2 4\n")), ["=1 1 ", "-2 2 [3]", "+2 2 [4]"]);
    assert_eq!(draw(&heads("1\n", "1\n")), ["=1 1"]);
    let Excerpts { expected, actual, .. } = heads(&count_to(2000, "\n"), &count_to(2000, " "));
    assert_eq!(expected, Excerpt { text: count_to(11, "\n"), first_line: 1, whole: false });
    assert!(actual.text.starts_with("1 2 ") && actual.text.ends_with('…'));
}

#[test]
fn settings_are_named_and_checked() {
    assert_eq!(Comparison { ignore_case: true, ..within(1e-6) }.to_string(), "tokens, any case, tolerance 1e-6");
    assert_eq!("LINES".parse::<Mode>().unwrap(), Mode::Lines);
    assert!("token".parse::<Mode>().unwrap_err().to_string().contains("did you mean `tokens`?"));
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(within(bad).validate().is_err());
    }
    for &mode in <Mode as strum::VariantArray>::VARIANTS {
        let takes_tolerance = !matches!(mode, Mode::Exact | Mode::Unordered | Mode::Pattern);
        assert_eq!(Comparison { mode, ..within(0.0) }.validate().is_ok(), takes_tolerance);
    }
}
