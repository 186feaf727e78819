//! Pairs of sources that look copied.

use std::collections::{BTreeSet, HashMap};

use super::style::FAINT;
use super::table::{self, Cell};
use crate::class::Class;
use crate::similarity::{ComparedSource, LineRange, SimilarPair};
use crate::text::printable;
use crate::units::{count, decimal};

pub fn similar(pairs: &[SimilarPair], class: &Class, works: &[ComparedSource], min_score: f64) -> String {
    let problems = Vec::from_iter(works.iter().map(|work| work.problem).collect::<BTreeSet<_>>()).join(", ");
    let compared = format!("Compared {} for {}", count(works.len(), "submission"), printable(&problems));
    let bar = decimal(100.0 * min_score, 1);
    if pairs.is_empty() {
        return match identical(works) {
            0 => format!("{compared}: no two are {bar}% alike or more.\n"),
            identical => format!(
                "{compared}: {identical} are identical to another, but too short to tell, or starter code. \
                 No other pair is {bar}% alike or more.\n"
            ),
        };
    }
    let named = class.students.iter().filter_map(|student| Some((&student.id, student.name.as_ref()?)));
    let names: HashMap<_, _> = named.collect();
    let row = |pair: &SimilarPair| {
        let [first, second] = pair.students.each_ref().map(|id| *names.get(id).unwrap_or(&id));
        let longest = pair.passages.iter().max_by_key(|[place, _]| place.lines.clone().count());
        let lines = |place: &LineRange| format!("{}:{}-{}", place.file, place.lines.start(), place.lines.end());
        vec![
            Cell::right(&format!("{:.0}%", (100.0 * pair.score).round())),
            Cell::left(&pair.problem),
            Cell::left(&format!("{first} and {second}")),
            Cell::left(&longest.map(|places| places.each_ref().map(lines).join(" and ")).unwrap_or_default()),
        ]
    };
    let heading = ["alike", "problem", "students", "longest passage"].map(|word| Cell::left(word).styled(FAINT));
    let rows: Vec<_> = [heading.to_vec()].into_iter().chain(pairs.iter().map(row)).collect();
    format!(
        "{}\n{compared}: {} at {bar}% or more.\nRead the sources before you conclude anything.\n",
        table::render(&rows, 0, 2),
        count(pairs.len(), "pair")
    )
}

/// How many submissions have the same bytes as another for the same problem.
fn identical(works: &[ComparedSource]) -> usize {
    let mut counts = HashMap::<_, usize>::new();
    for work in works {
        let digests: BTreeSet<_> = work.source.files.values().map(|blob| blob.digest()).collect();
        *counts.entry((work.problem, digests)).or_default() += 1;
    }
    counts.into_values().filter(|count| *count > 1).sum()
}
