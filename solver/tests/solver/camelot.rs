use solver::camelot::{Plan, Position};
use solver::square::Square;

use crate::brute::{Camelot, Cell, Grid, walk};
use crate::{assert_rejects, generate, run};

const LONG_WALK: &str = "4 6\nA 1\nE 2\nD 4\nF 4\n";

fn solve(input: &str) -> Option<i32> {
    let answer = run("camelot solve", input).ok()?;
    Some(answer.trim_end().parse().unwrap())
}

fn input(Grid(rows, columns): Grid, pieces: impl IntoIterator<Item = Cell>) -> String {
    let line = |(row, column): Cell| format!("{} {}\n", char::from(b'A' + column as u8), row + 1);
    format!("{rows} {columns}\n") + &pieces.into_iter().map(line).collect::<String>()
}

#[test]
fn the_king_may_walk_far_to_his_ride() {
    assert_eq!(solve(LONG_WALK), Some(5));
    assert_eq!(Camelot::parse(LONG_WALK).enumerate(2), Some(6));
}

#[test]
fn a_king_alone_needs_no_move() {
    assert_eq!(solve("30 26\nZ 30\n"), Some(0));
}

/// On these boards many pairs cannot gather, which both sides must report.
#[test]
fn matches_real_play_for_every_pair_of_knights_on_cramped_boards() {
    for grid in [Grid(1, 4), Grid(2, 5), Grid(3, 3), Grid(4, 2)] {
        for king in grid.cells() {
            for first in grid.cells() {
                for second in grid.cells().filter(|&second| second > first) {
                    let input = input(grid, [king, first, second]);
                    assert_eq!(solve(&input), Camelot::parse(&input).play(), "{input}");
                }
            }
        }
    }
}

#[test]
fn matches_real_play_on_random_boards() {
    for seed in 0..60 {
        let options = format!("--max-side 4 --knights {}", 1 + seed % 3);
        let input = generate("camelot", &options, seed, 1);
        assert_eq!(solve(&input), Camelot::parse(&input).play(), "{input}");
    }
}

#[test]
fn matches_enumeration_on_larger_boards() {
    for seed in 0..300 {
        let input = generate("camelot", "", seed, 1 + seed % 30);
        assert_eq!(solve(&input), Camelot::parse(&input).enumerate(i32::MAX), "{input}");
    }
}

#[test]
fn a_plan_costs_what_it_says() {
    let cell = |square: Square| (square.row as i32, square.column as i32);
    for seed in 0..200 {
        let input = generate("camelot", "", seed, 1 + seed % 40);
        let plan = Plan::best(&Position::parse(&input).unwrap());
        let Camelot { grid, king, knights } = Camelot::parse(&input);
        let to_meeting = grid.distances(cell(plan.meeting));
        let direct: i32 = knights.iter().map(|knight| to_meeting[knight]).sum();
        let for_king = plan.ride.map_or(walk(king, cell(plan.meeting)), |ride| {
            let (knight, pickup) = (cell(ride.knight), cell(ride.pickup));
            assert!(knights.contains(&knight), "{input}");
            let journey = grid.distances(knight)[&pickup] + to_meeting[&pickup];
            walk(king, pickup) + journey - to_meeting[&knight]
        });
        assert_eq!(plan.moves as i32, direct + for_king, "{input}");
    }
}

#[test]
fn solves_a_full_board_that_the_validator_rejects() {
    let grid = Grid(30, 26);
    let input = input(grid, [(0, 0)].into_iter().chain(grid.cells()));
    // A knight shares the king's square, so the king rides free.
    let totals = grid.cells().map(|goal| grid.distances(goal).values().sum());
    assert_eq!(solve(&input), totals.min());
    assert_rejects("camelot validate", &[(&input, "line 66: more than 63 knights")]);
}

#[test]
fn malformed_input_is_blamed_on_its_line() {
    let cases = [
        ("", "line 1: expected a number of rows from 1 to 30, found the end"),
        ("31 8\nA 1\n", "line 1: expected a number of rows"),
        ("8 27\nA 1\n", "line 1: expected a number of columns"),
        ("0 8\nA 1\n", "line 1: expected a number of rows"),
        ("8 8\n", "line 1: expected a column from A to H, found the end"),
        ("8 8\nI 1\n", "line 2: expected a column from A to H, found \"I\""),
        ("8 8\né 1\n", "line 2: expected a column"),
        ("8 8\nA 1\nB 9\n", "line 3: expected a row from 1 to 8"),
        ("8 8\nA 1\nB 02\n", "line 3: expected a row"),
        ("8 8\nA 1\nB 99999999999999999999999\n", "line 3: expected a row"),
        ("8 8\nA 1\nB 2 C\n", "line 3: expected a row from 1 to 8, found the end"),
        ("8 8\nA 1\nB 2\nB 2\n", "line 4: two knights stand on B 2"),
        ("3 3\nA 1\nA 1\nB 2\n", "line 4: the pieces cannot gather"),
    ];
    for command in ["camelot solve", "camelot validate", "camelot draw"] {
        assert_rejects(command, &cases);
    }
}

#[test]
fn only_the_validator_minds_the_layout() {
    let cases = [
        ("8 8 A 1\nB 2\n", "line 1: expected the board's size alone"),
        ("8 8\nA 1 B 2\n", "line 2: expected the king's square alone"),
        ("8 8\nA 1\nB\n2\n", "line 3: expected one or more whole squares"),
        ("8 8\nA 1\n\nB 2\n", "line 3: expected one or more whole squares"),
    ];
    assert_rejects("camelot validate", &cases);
    for (input, _) in cases {
        assert_eq!(solve(input), Some(1));
    }
    assert!(run("camelot validate", "8 8\nA 1\nA 1 B 2\nC 3\n").is_ok());
}

#[test]
fn only_the_group_small_limits_the_board() {
    let input = "9 8\nA 1\n";
    assert_rejects("camelot validate small", &[(input, "line 1: a board of the group small")]);
    for command in ["camelot validate ", "camelot validate unheard-of"] {
        assert!(run(command, input).is_ok());
    }
}

#[test]
fn generated_inputs_are_valid() {
    let options = [
        ("", ""),
        ("--max-side 8", "small"),
        ("--max-side 1 --knights 63", "small"),
        ("--shape narrow --placement rim --knights 63", ""),
        ("--shape largest --placement distant", ""),
    ];
    for (options, group) in options {
        for size in 1..=100 {
            let input = generate("camelot", options, u64::MAX - size, size);
            let verdict = run(&format!("camelot validate {group}"), &input);
            assert_eq!(verdict, Ok(String::new()), "{input}");
        }
    }
}

#[test]
fn sizes_run_from_tiny_boards_to_the_limits() {
    for seed in 0..50 {
        let Camelot { grid, knights, .. } = Camelot::parse(&generate("camelot", "", seed, 1));
        assert!(grid.0 <= 6 && grid.1 <= 6 && knights.len() <= 4);
    }
    let largest = Camelot::parse(&generate("camelot", "--shape largest --knights 63", 0, 100));
    assert_eq!((largest.grid.0, largest.grid.1, largest.knights.len()), (30, 26, 63));
}

#[test]
fn the_default_mix_soon_exposes_a_short_walk_to_the_pickup() {
    let exposes = |seed| {
        let input = generate("camelot", "", seed, 30);
        solve(&input) != Camelot::parse(&input).enumerate(2)
    };
    assert!((0..300).any(exposes));
}

/// Stored tests are checked against their recipes, so these bytes must never change.
#[test]
fn generated_bytes_are_pinned() {
    assert_eq!(generate("camelot", "", 1, 10), "3 8\nA 2\nA 3\nB 3\n");
    assert_eq!(generate("camelot", "--knights 4", u64::MAX, 100), "24 18\nB 18\nH 24\nN 11\nI 22\nD 23\n");
}

#[test]
fn the_drawing_shows_every_piece_and_move() {
    let svg = run("camelot draw", LONG_WALK).unwrap();
    assert!(svg.contains("<title>5 moves, meeting on E 2</title>"));
    assert_eq!(svg.matches("href=\"#knight\"").count(), 3);
    assert_eq!(svg.matches("href=\"#king\"").count(), 1);
    assert_eq!(svg.matches("marker-end").count(), 5);
}
