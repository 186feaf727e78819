use crate::brute::{self, Cell, Grid};
use crate::{assert_rejects, generate, run};

#[test]
fn every_pair_matches_a_simulation() {
    let name = |(row, column): Cell| format!("{}{}", char::from(b'a' + column as u8), row + 1);
    let mut slowest = Vec::new();
    for first in Grid(8, 8).cells() {
        for second in Grid(8, 8).cells().filter(|&second| second != first) {
            let pair = format!("{} {}", name(first), name(second));
            let seconds = brute::chess(first, second);
            let answer = run("chess solve", &format!("1\n{pair}\n"));
            assert_eq!(answer, Ok(format!("{seconds}\n")), "{pair}");
            if seconds >= 3 {
                slowest.push(pair);
            }
        }
    }
    assert_eq!(slowest, ["a1 h8", "h1 a8", "a8 h1", "h8 a1"]);
}

#[test]
fn malformed_input_is_blamed_on_its_line() {
    let cases = [
        ("", "line 1: expected a number of cases from 1 to 10"),
        ("11\n", "line 1: expected a number of cases"),
        ("1\na1 i1\n", "line 2: expected a square from a1 to h8, found \"i1\""),
        ("1\na1 a9\n", "line 2: expected a square"),
        ("2\na1 c1\n", "line 2: expected a square from a1 to h8, found the end"),
        ("2\na1 c1\nb2 b2\n", "line 3: the two knights stand on one square"),
        ("1\na1 c1\nb2 b3\n", "line 3: expected the end of the input"),
    ];
    for command in ["chess solve", "chess validate", "chess draw"] {
        assert_rejects(command, &cases);
    }
}

#[test]
fn only_the_validator_minds_the_layout() {
    let cases =
        [("1 a1 c1\n", "line 1: expected the number of cases alone"), ("1\na1\nc1\n", "line 2: expected one pair")];
    assert_rejects("chess validate", &cases);
    for (input, _) in cases {
        assert_eq!(run("chess solve", input).unwrap(), "1\n");
    }
}

#[test]
fn only_the_group_same_colour_limits_the_squares() {
    let input = "2\na1 c1\na1 b1\n";
    assert_rejects("chess validate same-colour", &[(input, "line 3: in the group")]);
    assert!(run("chess validate unheard-of", input).is_ok());
}

#[test]
fn generated_inputs_are_valid() {
    let options = [("", ""), ("--pairs same-colour", "same-colour"), ("--pairs corner --cases 10", "same-colour")];
    for (options, group) in options {
        for size in 1..=100 {
            let input = generate("chess", options, size, size);
            let verdict = run(&format!("chess validate {group}"), &input);
            assert_eq!(verdict, Ok(String::new()), "{input}");
        }
    }
}

#[test]
fn the_default_mix_soon_tries_the_rare_corner_pairs() {
    let inputs: String = (0..300).map(|seed| generate("chess", "", seed, 50)).collect();
    for pair in ["a1 h8", "a1 b2", "b2 a1"] {
        assert!(inputs.contains(pair), "{pair}");
    }
}

/// Stored tests are checked against their recipes, so these bytes must never change.
#[test]
fn generated_bytes_are_pinned() {
    assert_eq!(generate("chess", "", 1, 60), "6\na6 h5\na7 a1\ng3 h2\na5 c2\nf1 a4\na1 c1\n");
}

#[test]
fn the_drawing_has_a_board_for_each_case() {
    let svg = run("chess draw", "2\na1 h8\na1 b1\n").unwrap();
    assert!(svg.contains("<title>a1 h8: 3 seconds; a1 b1: they never meet</title>"));
    assert_eq!(svg.matches("href=\"#knight\"").count(), 4);
    assert_eq!(svg.matches("marker-end").count(), 6);
}
