//! Shows how programs did, test by test.

use std::time::Duration;

use super::failure::{block, diff, headline, jury_message};
use super::style::{self, FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::results::{Results, SubmissionResult, TestResult, Verdict};
use crate::text::{printable, printable_lines, shorten};
use crate::units::{Size, decimal, show_time};

pub fn runs(results: &Results) -> String {
    results.results.iter().map(run).collect()
}

/// Tells the author that a program was built with this flag, such as `-std=gnu++11`.
pub fn older_standard(flag: &str) -> String {
    let standard = match flag.strip_prefix("-std=gnu").or(flag.strip_prefix("-std=c")) {
        Some(version) => format!("C{version} ({flag})"),
        None => flag.to_owned(),
    };
    format!(
        "It does not build under the usual standard of its language, so it was judged under an older one: {standard}."
    )
}

fn run(result: &SubmissionResult) -> String {
    let file = printable(result.file_or_student()).into_owned();
    let mut text = format!("\n{}", paint(STRONG, &file));
    if let Some(limit) = result.time_limit_ms {
        text += &format!(" (its language has {})", show_time(Duration::from_secs_f64(limit / 1e3)));
    }
    text += "\n";
    if let Some(flag) = &result.older_standard {
        text += &format!("  {}\n", printable(&older_standard(flag)));
    }
    text += &table::render(&result.tests.iter().map(row).collect::<Vec<_>>(), 2, 2);
    if result.tests.iter().any(|test| test.verdict == Verdict::Skipped) {
        text +=
            &format!("  {}\n", paint(FAINT, "After an earlier failure, the skipped tests could not change the score."));
    }

    let decisive =
        result.tests.iter().find(|test| test.verdict == result.verdict).filter(|_| result.verdict.is_failure());
    match decisive {
        Some(test) => text += &failure(test),
        None if result.verdict.is_failure() => text += &format!("{}\n", printable_lines(&result.message)),
        None => {}
    }

    text += &format!(
        "\n{file}: {} ({})",
        paint(style::of(result.verdict).bold(), result.verdict.code()),
        result.verdict.meaning()
    );
    text.extend(decisive.map(|test| format!(" on {}", printable(&test.name))));
    text.extend(result.score.map(|score| format!(", {}/{} points", decimal(score, 2), decimal(result.max_score, 2))));
    let groups = result.groups.iter().filter(|group| group.name != "sample" && group.name != "fresh");
    let groups: Vec<_> =
        groups.map(|group| format!("{} {}", printable(&group.name), decimal(group.score, 2))).collect();
    if (2..=12).contains(&groups.len()) {
        text += &paint(FAINT, &format!(" ({})", groups.join(", ")));
    }
    text + "\n"
}

fn row(test: &TestResult) -> Vec<Cell> {
    let mut row = vec![Cell::left(&test.name), Cell::verdict(test.verdict)];
    if test.verdict != Verdict::Skipped {
        row.push(Cell::right(&format!("{:.1} ms", test.time_ms)));
        row.push(Cell::right(&format!("{:.1} MiB", test.memory_kib as f64 / 1024.0)));
    }
    if test.verdict.is_failure() {
        row.push(Cell::left(&shorten(&headline(&test.message, &test.jury_message), 60)).styled(FAINT));
    }
    row
}

fn failure(test: &TestResult) -> String {
    let heading = paint(style::of(test.verdict).bold(), &format!("{} on {}", test.verdict, printable(&test.name)));
    let mut text = format!("\n{heading}: {}\n", printable_lines(&test.message));
    text += &jury_message(&test.jury_message);
    if let Some(failure) = &test.failure {
        let is_whole = failure.input_bytes <= failure.input.len() as u64;
        let title =
            if is_whole { "input".to_owned() } else { format!("input (the start of {})", Size(failure.input_bytes)) };
        text += &block(&title, &failure.input, 12);
        text.extend(failure.outputs.as_ref().map(diff));
        // A crash is reported last, after whatever the program said by itself.
        let lines: Vec<_> = failure.stderr.lines().collect();
        let shown = if lines.len() > 16 { [&lines[..5], &["…"], &lines[lines.len() - 10..]].concat() } else { lines };
        text += &block("stderr", &shown.join("\n"), usize::MAX);
    }
    text
}
