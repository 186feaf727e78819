//! What `gen` did, and the list of problems.

use std::time::Duration;

use super::style::{FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::authoring::{ChangeKind, GenReport, ProblemSummary};
use crate::files::familiar;
use crate::text::{printable, shorten};
use crate::units::{Size, count, show_time};

/// At most so many files are named for each kind of change.
const MAX_NAMED: usize = 20;

pub fn generated(id: &str, generated: &GenReport, seed: Option<u64>) -> String {
    let (mut text, mut totals) = (String::new(), Vec::new());
    for (kind, word) in
        [(ChangeKind::Added, "added"), (ChangeKind::Updated, "updated"), (ChangeKind::Removed, "removed")]
    {
        let changes: Vec<_> = generated.changes.iter().filter(|change| change.kind == kind).collect();
        let paths = changes.iter().take(MAX_NAMED).map(|change| familiar(&change.path).display().to_string());
        let more = (changes.len() > MAX_NAMED).then(|| format!("… and {} more", changes.len() - MAX_NAMED));
        text.extend(paths.chain(more).map(|line| format!("  {} {}\n", paint(FAINT, word), printable(&line))));
        totals.extend((!changes.is_empty()).then(|| format!("{} {word}", count(changes.len(), "file"))));
    }
    let nothing = if generated.faults.is_empty() { "up to date" } else { "nothing written" };
    let totals = if totals.is_empty() { nothing.to_owned() } else { totals.join(", ") };
    let seed = seed.map(|seed| format!("; new tests from --seed {seed}")).unwrap_or_default();
    text + &format!("{}: {}; {totals}{seed}\n", paint(STRONG, &printable(id)), count(generated.tests, "test"))
}

pub fn catalogue(problems: &[ProblemSummary]) -> String {
    let headings = ["id", "title", "topics", "difficulty", "tests", "limits"].map(|it| Cell::left(it).styled(FAINT));
    let row = |problem: &ProblemSummary| {
        let time = problem.time_limit_ms.map_or("derived".into(), |ms| show_time(Duration::from_secs_f64(ms / 1e3)));
        vec![
            Cell::left(&problem.id).styled(STRONG),
            Cell::left(&shorten(&problem.title, 40)),
            Cell::left(&shorten(&problem.topics.join(", "), 40)),
            Cell::left(problem.difficulty.as_deref().unwrap_or_default()),
            Cell::right(&problem.tests.to_string()),
            Cell::left(&format!("{time}, {}", Size::kib(problem.memory_limit_kib))),
        ]
    };
    table::render(&std::iter::once(headings.to_vec()).chain(problems.iter().map(row)).collect::<Vec<_>>(), 0, 2)
}
