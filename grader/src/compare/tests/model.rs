//! Checks the comparison against a naive model. Buffers are small under test, and reads are short.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::compare::window::MAX_WHOLE_TOKEN;
use crate::compare::*;

const SPACE: &[u8] = b" \t\n\x0b\x0c\r";
const WORDS: &[&[u8]] = &[
    b"1",
    b"01",
    b"2",
    b"1.0",
    b"1.2",
    b"9.0",
    b"1.25",
    b"1.2a",
    b"a",
    b"A",
    b"abcdefghij",
    b"\0",
    b"\xff",
    b"\xc3\xa9",
    b"nan",
];
const GAPS: &[&[u8]] = &[b" ", b"\n", b"  ", b"\t", b" \n", b"\n  ", b"\r\n", b"\n \n", b"\x0b", b"\x0c"];

/// Tokens, line ends where they count, and other white space where it counts.
fn parts(mode: Mode, text: &[u8]) -> Vec<&[u8]> {
    let all = text.chunk_by(|left, right| !SPACE.contains(left) && !SPACE.contains(right));
    let counts = |part: &&[u8]| match mode {
        Mode::Exact | Mode::Spacing => true,
        Mode::Lines if part == b"\n" => true,
        _ => !SPACE.contains(&part[0]),
    };
    let mut parts: Vec<_> = all.filter(counts).collect();
    while mode == Mode::Lines && parts.pop_if(|part| part == b"\n").is_some() {}
    if mode == Mode::Unordered {
        parts.sort();
    }
    parts
}

/// `None` if the texts agree; otherwise the offset of the output's wrong token, if it has one there.
fn model(comparison: Comparison, expected: &[u8], actual: &[u8]) -> Option<Option<usize>> {
    let fold = |text: &[u8]| if comparison.ignore_case { text.to_ascii_lowercase() } else { text.to_vec() };
    let (expected, actual) = (fold(expected), fold(actual));
    let (left, right) = (parts(comparison.mode, &expected), parts(comparison.mode, &actual));
    let number = |token: &[u8]| str::from_utf8(token).ok()?.parse::<f64>().ok();
    let same = |left: &[u8], right: &[u8]| match (comparison.tolerance, number(left), number(right)) {
        _ if left == right => true,
        (Some(_), Some(l), Some(r)) if !left.contains(&b'.') && !right.contains(&b'.') => l == r,
        (Some(_), Some(l), Some(r)) => (l - r).abs() <= 0.317,
        _ => false,
    };
    let agreeing = left.iter().zip(&right).take_while(|(left, right)| same(left, right)).count();
    let wrong = right.get(agreeing).filter(|part| !SPACE.contains(&part[0]) && comparison.mode != Mode::Unordered);
    (agreeing < left.len().max(right.len())).then(|| wrong.map(|token| token.as_ptr().addr() - actual.as_ptr().addr()))
}

fn comparisons(modes: &'static [Mode]) -> impl Strategy<Value = Comparison> {
    let tolerance = prop::option::of(Just(Tolerance { absolute: Some(0.317), ..Tolerance::default() }));
    (select(modes), any::<bool>(), tolerance)
        .prop_map(|(mode, ignore_case, tolerance)| Comparison { mode, ignore_case, tolerance })
        .prop_filter("valid", |comparison| comparison.validate().is_ok())
}

/// Two texts that are alike but for changes of the kinds that one comparison or another forgives.
fn texts() -> impl Strategy<Value = [Vec<u8>; 2]> {
    let length = prop_oneof![0..6usize, 0..900usize];
    let items = length.prop_flat_map(|length| prop::collection::vec((select(WORDS), select(GAPS)), length));
    let edits = prop::collection::vec((0..10, any::<Index>(), select(WORDS), select(GAPS)), 0..4);
    (items, edits, any::<bool>()).prop_map(|(items, edits, swap)| {
        let expected: Vec<Vec<u8>> = items.iter().flat_map(|(word, gap)| [word.to_vec(), gap.to_vec()]).collect();
        let (mut expected, mut actual) = (expected.clone(), expected);
        for (kind, place, word, gap) in edits.into_iter().filter(|_| !items.is_empty()) {
            let at = place.index(items.len()) * 2;
            match kind {
                0 => actual[at] = word.to_vec(),
                1 => actual[at + 1] = gap.to_vec(),
                2 => actual[at..].iter_mut().for_each(|part| part.make_ascii_uppercase()),
                3 => actual.iter_mut().skip(1).step_by(2).for_each(|part| *part = gap.to_vec()),
                4 => actual.iter_mut().skip(1).step_by(2).for_each(|part| *part = [b" ", &part[..], b"\t "].concat()),
                5 => actual.swap(0, at),
                6 => actual[at + gap.len() % 2..].iter_mut().for_each(Vec::clear),
                7 => actual[at + 1].extend(gap.repeat(1500)),
                8 => actual.iter_mut().filter(|part| *part == b"1").for_each(|part| *part = b"1.2".to_vec()),
                _ => {
                    let giant = vec![b'x'; MAX_WHOLE_TOKEN * gap.len() - word.len() % 3];
                    [&mut expected[at], &mut actual[at]]
                        .into_iter()
                        .for_each(|part| drop(part.splice(..0, giant.clone())));
                }
            }
        }
        if swap { [actual.concat(), expected.concat()] } else { [expected.concat(), actual.concat()] }
    })
}

struct ShortReads<'a>(&'a [u8], usize);

impl Read for ShortReads<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

fn check_excerpt(excerpt: &Excerpt, text: &[u8]) {
    assert!(excerpt.text.len() <= excerpt::SIZE + "……".len());
    let text = excerpt::decode(text);
    assert_eq!(excerpt.whole, text.len() <= excerpt::SIZE);
    assert!(!excerpt.whole || excerpt.text == text);
    let lines = text.split_inclusive('\n').skip(excerpt.first_line as usize - 1).chain([""]);
    for (shown, line) in excerpt.text.split_inclusive('\n').zip(lines) {
        assert!(shown == line || (shown.contains('…') && line.contains(shown.trim_matches('…'))), "{shown:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(600))]

    #[test]
    fn agrees_with_the_model(
        comparison in comparisons(&[Mode::Tokens, Mode::Lines, Mode::Exact, Mode::Unordered, Mode::Spacing]),
        [expected, actual] in texts(),
        steps in [select(&[1, 7, 300, 1000, usize::MAX][..]), select(&[2, 501, usize::MAX][..])],
    ) {
        let found = comparison.compare(&expected[..], &actual[..])?;
        prop_assert_eq!(&found, &comparison.compare(ShortReads(&expected, steps[0]), ShortReads(&actual, steps[1]))?);
        let wanted = model(comparison, &expected, &actual);
        prop_assert_eq!(found.is_some(), wanted.is_some());
        let Some(Difference { message, excerpts }) = found else { return Ok(()) };

        if let Some(Some(offset)) = wanted {
            let lines: Vec<_> = actual[..offset].split(|&byte| byte == b'\n').collect();
            let place = format!("line {}, token {}", lines.len(), parts(Mode::Tokens, lines[lines.len() - 1]).len() + 1);
            prop_assert!(message.starts_with(&format!("{place}:")) || message.starts_with(&format!("{place},")), "{place} / {message}");
        }
        prop_assert_eq!(text::printable(&message), &message[..]);
        check_excerpt(&excerpts.expected, &expected);
        check_excerpt(&excerpts.actual, &actual);
        let is_marked = excerpts.rows().iter().flat_map(|row| &row.spans).any(|span| span.changed);
        prop_assert!(is_marked || comparison.mode == Mode::Unordered, "{message}: {excerpts:?}");
    }

    /// Excerpts also come from saved results.
    #[test]
    fn any_excerpts_can_be_drawn(
        comparison in comparisons(<Mode as strum::VariantArray>::VARIANTS),
        texts in ["[ab1 \n\t…é\x1b]{0,90}", "[ab1 \n\t…é\x1b]{0,90}"],
        focus in prop::option::of((0..120usize, 0..120usize)),
        whole: bool,
    ) {
        let [expected, actual] = texts.map(|text| Excerpt { text, first_line: 1, whole });
        let focus = focus.map(|(expected, actual)| Focus { expected, actual, comparison });
        let rows = Excerpts { expected, actual, focus }.rows();
        prop_assert!(rows.len() <= 12);
        for span in rows.iter().flat_map(|row| &row.spans) {
            prop_assert_eq!(text::printable(&span.text), &span.text[..]);
        }
    }
}
