//! The mode `ending`, by example and against a naive model.

use proptest::prelude::*;
use proptest::sample::select;

use super::examples::{diff, difference, message, mode};
use crate::compare::*;

fn ends(answer: &str, output: &str) -> bool {
    difference(mode(Mode::Ending), answer, output).is_none()
}

#[test]
fn prompts_labels_and_punctuation_do_not_count() {
    for output in
        ["5", "a: b: 5", "Sum: 5.", "2+3=5", "Sum:5!", ">>5", "$5", "«5»", "*** 5 ***\n---", "...5", "和：5。"]
    {
        assert!(ends("5\n", output), "{output}");
    }
    for output in
        ["", "15", "-5", "−5", "2.5", ".5", "Sum:.5", "Sum:-5", "-$5", "1,5", "1/5", "12:5", "5 apples", "5.0"]
    {
        assert!(!ends("5\n", output), "{output}");
    }
    assert!(ends("1 2 3", "Sorted: [1, 2, 3]") && ends("-5", "x=-5") && ends("12:05", "Time:12:05"));
    assert!(!ends("A", "A+") && !ends("1 2", "1 x=2") && !ends("x>5", "x=5"));
}

#[test]
fn symbols_count_where_the_answer_has_them() {
    assert!(ends("*\n**\n", "Height:*\n**\n") && ends("3 < 5", "So 3 < 5."));
    assert!(!ends("*\n**\n", "*\n**\n***\n") && !ends("3 < 5", "3 > 5") && !ends("*", ""));
}

#[test]
fn only_the_end_of_a_long_output_is_needed() {
    let long = "1\n".repeat(30_000);
    assert!(ends("5", &format!("{long}5{}", " \n".repeat(30_000))));
    assert!(ends("5", &format!("{}:5", "a".repeat(60_000))) && ends(&long, &format!("Ones:{long}")));
    let within = Comparison { tolerance: Some(Tolerance::either(1e-6)), ..mode(Mode::Ending) };
    assert!(difference(within, "5", format!("1{}5", "0".repeat(60_000))).is_some());
    assert_eq!(diff(mode(Mode::Ending), "5\n", &format!("{long}Sum: 6\n")), ["-1 [5]", "+30001 Sum: [6]"]);
}

#[test]
fn the_message_quotes_both_endings() {
    let said = |answer: &str, output: &str| message(mode(Mode::Ending), answer, output);
    assert_eq!(said("5\n", "Sum: 23\n"), "the output must end with 5, but it ends with 23");
    assert_eq!(said("1\n2\n3\n", "n? 1 4 3\n"), "the output must end with 1 2 3, but it ends with 1 4 3");
    assert_eq!(said("1 2\n", "2\n"), "the output must end with 1 2, but it has only 2");
    assert_eq!(said("5\n", "\n"), "the output must end with 5, but it is empty");
    assert_eq!(said("yes\n", "Yes!\n"), "the output must end with yes, but it ends with Yes! (letter case matters)");
}

/// A token in its parts, so that the model has nothing to parse.
#[derive(Clone, Debug)]
struct Token {
    label: &'static str,
    opening: &'static str,
    core: &'static str,
    closing: &'static str,
    gap: &'static str,
}

impl Token {
    fn is_symbols(&self) -> bool {
        ["*", "--"].contains(&self.core)
    }
}

fn text(tokens: &[Token]) -> String {
    tokens.iter().flat_map(|token| [token.label, token.opening, token.core, token.closing, token.gap]).collect()
}

fn token() -> impl Strategy<Value = Token> {
    let cores = select(&["5", "15", "-5", "2.5", ".5", "5.01", "yes", "YES", "é", "*", "--"][..]);
    let labels = select(&["", "", "", "", "Sum:", "2+3=", "a?b>"][..]);
    let marks = (select(&["", "", "(", "«$"][..]), select(&["", "", ".", "!)", "%,"][..]));
    (labels, marks, cores, select(&[" ", "\n", " \t\n"][..])).prop_map(|(label, (opening, closing), core, gap)| {
        let token = Token { label, opening, core, closing, gap };
        if token.is_symbols() { Token { label: "", opening: "", closing: "", ..token } } else { token }
    })
}

fn model(comparison: Comparison, answer: &[Token], output: &[Token]) -> bool {
    let output = Vec::from_iter(output.iter().filter(|it| !it.is_symbols() || answer.iter().any(Token::is_symbols)));
    let Some(start) = output.len().checked_sub(answer.len()) else { return false };
    answer.iter().zip(&output[start..]).enumerate().all(|(index, (wanted, found))| {
        let is_same = match (wanted.core.parse::<f64>(), found.core.parse::<f64>()) {
            (Ok(wanted), Ok(found)) if comparison.tolerance.is_some() => (wanted - found).abs() < 0.1,
            _ if comparison.ignore_case => wanted.core.to_lowercase() == found.core.to_lowercase(),
            _ => wanted.core == found.core,
        };
        is_same && (index == 0 || found.label.is_empty())
    })
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn agrees_with_the_model(
        (before, repeats) in (prop::collection::vec(token(), 0..4), select(&[1, 1, 1, 900][..])),
        pairs in prop::collection::vec((token(), token(), 0..8), 0..4),
        ignore_case: bool,
        is_tolerant: bool,
    ) {
        let mut output = Vec::from_iter(before.iter().cycle().take(before.len() * repeats).cloned());
        let mut answer = Vec::new();
        for (wanted, other, change) in pairs {
            match change {
                0 => {}
                1 => output.push(other),
                2 => output.extend([wanted.clone(), other]),
                _ if wanted.is_symbols() => output.push(wanted.clone()),
                _ => output.push(Token { core: wanted.core, ..other }),
            }
            answer.push(Token { label: "", ..wanted });
        }
        let tolerance = is_tolerant.then(|| Tolerance::either(0.01));
        let comparison = Comparison { mode: Mode::Ending, ignore_case, tolerance };
        let found = difference(comparison, text(&answer), text(&output));
        prop_assert_eq!(found.is_none(), model(comparison, &answer, &output));
        if let Some(Difference { message, excerpts }) = found {
            prop_assert_eq!(crate::text::printable(&message), &message[..]);
            prop_assert!(excerpts.rows().iter().flat_map(|row| &row.spans).any(|span| span.changed));
        }
    }
}
