use std::collections::HashSet;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

/// `fails` is `None` for an invalid input.
fn shrunk(input: &str, fails: impl Fn(&mut Reader) -> Option<bool>) -> String {
    let fails = |text: &str| {
        let mut reader = Reader(text.lines());
        fails(&mut reader) == Some(true) && reader.0.next().is_none()
    };
    assert!(fails(input), "{input}");
    shrink(input, |mut proposals| proposals.find(|proposal| fails(&proposal.text)))
}

struct Reader<'a>(std::str::Lines<'a>);

impl Reader<'_> {
    fn numbers(&mut self, count: i64, low: i64, high: i64) -> Option<Vec<i64>> {
        let number = |word: &str| word.parse().ok().filter(|number| (low..=high).contains(number));
        let numbers: Vec<_> = self.0.next()?.split(' ').map(number).collect::<Option<_>>()?;
        (numbers.len() as i64 == count).then_some(numbers)
    }

    fn count(&mut self) -> Option<i64> {
        Some(self.numbers(1, 1, 1000)?[0])
    }

    fn array(&mut self) -> Option<Vec<i64>> {
        let count = self.count()?;
        self.numbers(count, -1_000_000_000, 1_000_000_000)
    }

    /// The degrees of a connected graph without loops or repeated edges.
    fn degrees(&mut self, vertices: i64, edges: i64) -> Option<Vec<usize>> {
        let edges: Vec<_> = (0..edges).map(|_| self.numbers(2, 1, vertices)).collect::<Option<_>>()?;
        let arcs: HashSet<_> = edges.iter().flat_map(|edge| [(edge[0], edge[1]), (edge[1], edge[0])]).collect();
        let mut reached = HashSet::from([1]);
        while let Some((_, to)) = arcs.iter().find(|(from, to)| reached.contains(from) && !reached.contains(to)) {
            reached.insert(*to);
        }
        (arcs.len() == 2 * edges.len() && reached.len() as i64 == vertices)
            .then(|| (1..=vertices).map(|vertex| arcs.iter().filter(|arc| arc.0 == vertex).count()).collect())
    }

    fn graph(&mut self) -> Option<Vec<usize>> {
        let header = self.numbers(2, 1, 1000)?;
        self.degrees(header[0], header[1])
    }
}

fn line<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(" ") + "\n"
}

fn array(numbers: &[i64]) -> String {
    format!("{}\n{}", numbers.len(), line(numbers))
}

/// The edges of a tree in which vertex 1 has three neighbours or more.
fn trees() -> impl Strategy<Value = Vec<[usize; 2]>> {
    let edge = |(at, pick): (usize, usize)| [if at < 3 { 1 } else { 1 + pick % (at + 1) }, at + 2];
    vec(0..1000usize, 4..25).prop_map(move |picks| picks.into_iter().enumerate().map(edge).collect())
}

fn edge_lines(edges: &[[usize; 2]]) -> String {
    edges.iter().map(|edge| line(edge)).collect()
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn an_array_keeps_only_the_equal_pair(mut numbers in vec(1..1_000_000_000i64, 2..200), from: usize) {
        numbers.push(numbers[from % numbers.len()]);
        let repeats = |reader: &mut Reader| reader.array().map(|all| HashSet::<&i64>::from_iter(&all).len() < all.len());
        prop_assert_eq!(shrunk(&array(&numbers), repeats), "2\n1 1\n");
    }

    #[test]
    fn arrays_side_by_side_lose_the_same_items(pairs in vec((0..100i64, 0..100i64), 3..40), at: usize) {
        let (mut first, mut second): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let at = at % first.len();
        (first[at], second[at]) = (500, 700);
        let fails = |reader: &mut Reader| {
            let first = reader.array()?;
            let second = reader.numbers(first.len() as i64, 0, 1000)?;
            Some(first.iter().zip(second).any(|(a, b)| *a >= 100 && b >= 100))
        };
        prop_assert_eq!(shrunk(&(array(&first) + &line(&second)), fails), "1\n100\n100\n");
    }

    #[test]
    fn a_permutation_stays_one(mut numbers in Just(Vec::from_iter(1..=30i64)).prop_shuffle()) {
        numbers.insert(0, 31);
        let fails = |reader: &mut Reader| {
            let numbers = reader.array()?;
            (1..=numbers.len() as i64).all(|number| numbers.contains(&number)).then(|| !numbers.is_sorted())
        };
        prop_assert_eq!(shrunk(&array(&numbers), fails), "2\n2 1\n");
    }

    #[test]
    fn a_tree_shrinks_to_its_fork(edges in trees()) {
        let forks = |reader: &mut Reader| {
            let vertices = reader.count()?;
            Some(reader.degrees(vertices, vertices - 1)?.iter().any(|degree| *degree > 2))
        };
        let small = shrunk(&format!("{}\n{}", edges.len() + 1, edge_lines(&edges)), forks);
        prop_assert!(small.starts_with("4\n"), "{}", small);
    }

    #[test]
    fn a_connected_graph_shrinks_to_a_triangle(mut edges in trees()) {
        edges.push([2, 3]);
        let has_cycle = |reader: &mut Reader| reader.graph().map(|all| all.iter().sum::<usize>() >= 2 * all.len());
        let small = shrunk(&format!("{0} {0}\n{1}", edges.len(), edge_lines(&edges)), has_cycle);
        prop_assert!(small.starts_with("3 3\n"), "{}", small);
    }

    #[test]
    fn a_grid_loses_rows_and_columns(mut rows in (3..15usize).prop_flat_map(|n| vec(vec(any::<bool>(), n), 3..15))) {
        (rows[1][2], rows[2][2]) = (true, true);
        let draw = |row: &Vec<bool>| row.iter().map(|wall| if *wall { "#" } else { "." }).collect::<String>() + "\n";
        let input = line(&[rows.len(), rows[0].len()]) + &rows.iter().map(draw).collect::<String>();
        let stacked = |reader: &mut Reader| {
            let size = reader.numbers(2, 1, 100)?;
            let is_row = |row: &&str| row.len() as i64 == size[1] && row.bytes().all(|cell| b".#".contains(&cell));
            let rows: Vec<_> = (0..size[0]).map(|_| reader.0.next().filter(is_row)).collect::<Option<_>>()?;
            Some(rows.windows(2).any(|pair| pair[0].chars().zip(pair[1].chars()).any(|cells| cells == ('#', '#'))))
        };
        prop_assert_eq!(shrunk(&input, stacked), "2 1\n#\n#\n");
    }

    #[test]
    fn one_of_several_graphs_is_left(graphs in vec(trees(), 2..6)) {
        let case = |edges: &Vec<_>| line(&[edges.len() + 1, edges.len()]) + &edge_lines(edges);
        let input = format!("{}\n{}", graphs.len(), graphs.iter().map(case).collect::<String>());
        let forks = |reader: &mut Reader| {
            let graphs: Vec<_> = (0..reader.count()?).map(|_| reader.graph()).collect::<Option<_>>()?;
            Some(graphs.iter().flatten().any(|degree| *degree > 2))
        };
        let small = shrunk(&input, forks);
        prop_assert!(small.starts_with("1\n4 3\n"), "{}", small);
    }

    #[test]
    fn a_fault_between_cases_keeps_two(cases in vec(vec(1..1000i64, 1..9), 2..30)) {
        let input = format!("{}\n{}", cases.len(), cases.iter().map(|case| array(case)).collect::<String>());
        let fails = |reader: &mut Reader| {
            Some((0..reader.count()?).map(|_| reader.array()).collect::<Option<Vec<_>>>()?.len() > 1)
        };
        prop_assert_eq!(shrunk(&input, fails), "2\n1\n0\n1\n0\n");
    }

    #[test]
    fn a_string_keeps_only_the_doubled_letter(before in "[a-z]{0,60}", letter in "[a-z]", after in "[a-z]{0,60}") {
        let word = format!("{before}{letter}{letter}{after}");
        let doubles = |reader: &mut Reader| {
            let (length, word) = (reader.count()?, reader.0.next()?.as_bytes());
            (word.len() as i64 == length).then(|| word.windows(2).any(|pair| pair[0] == pair[1]))
        };
        prop_assert_eq!(shrunk(&format!("{}\n{word}\n", word.len()), doubles), "2\naa\n");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_text_only_gets_simpler(input in "(([0-4]|-?[0-9]{1,21}|[a#é.0]{1,3}|1\\.25)[ \n]{1,2}){0,16}", luck in 1..30u8) {
        let mut best = input.clone();
        let result = shrink(&input, |mut proposals| {
            let chosen = proposals.find(|one| blake3::hash(one.text.as_bytes()).as_bytes()[0].is_multiple_of(luck))?;
            assert!(is_simpler(&chosen.text, &best));
            best.clone_from(&chosen.text);
            Some(chosen)
        });
        prop_assert_eq!(result, best);
    }
}
