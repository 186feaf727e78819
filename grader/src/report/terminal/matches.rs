//! Who was matched to what, and what a regrade changed.

use super::style::{BAD, DOUBTFUL, FAINT, STRONG, paint};
use super::table::{self, Cell};
use crate::class::{Class, StudentSubmission};
use crate::report::folder::ScoreChange;
use crate::text::printable;
use crate::units::count;

/// For `--dry-run`: every file of the class, and what becomes of it.
pub fn matches(class: &Class, problems: &[String]) -> String {
    let mut rows = vec![["student", "problem", "file"].map(|title| Cell::left(title).styled(STRONG)).into()];
    for student in &class.students {
        let mut who = label(&student.id, student.name.as_deref());
        if problems.is_empty() {
            rows.push(vec![Cell::left(&who)]);
        }
        for problem in problems {
            let mut row =
                |problem: &str, cell| rows.push(vec![Cell::left(&std::mem::take(&mut who)), Cell::left(problem), cell]);
            let Some(submission) = student.submissions.get(problem) else {
                row(problem, Cell::left("MISSING").styled(FAINT));
                continue;
            };
            let style = if submission.source.is_ok() { anstyle::Style::new() } else { BAD };
            row(problem, Cell::left(&described(submission)).styled(style));
            for attempt in &submission.earlier_attempts {
                row("", Cell::left(&format!("earlier: {}", attempt.file)).styled(FAINT));
            }
        }
    }
    let mut text =
        format!("{}: {}\n\n{}", class.layout, count(class.students.len(), "student"), table::render(&rows, 0, 2));
    let unplaced = class.unplaced.iter().map(|file| format!("{}: {}", file.file, file.reason)).collect();
    for (title, style, lines) in
        [("not placed", DOUBTFUL, &unplaced), ("to check", DOUBTFUL, &class.notes), ("ignored", FAINT, &class.ignored)]
    {
        if !lines.is_empty() {
            text += &format!("\n{}\n", paint(style, &format!("{title}:")));
            text.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
        }
    }
    text
}

/// Each score that is not what it was, old and new.
pub fn changes(changes: &[ScoreChange]) -> String {
    let row = |ScoreChange { student, name, problem, before, after }: &ScoreChange| {
        let cells = [&label(student, name.as_deref()), problem, &before.to_string(), "→", &after.to_string()];
        cells.map(Cell::left).into()
    };
    let rows: Vec<_> = changes.iter().map(row).collect();
    let heading = paint(STRONG, &format!("{} changed:", count(changes.len(), "result")));
    format!("\n{heading}\n{}", table::render(&rows, 2, 2))
}

pub(super) fn label(id: &str, name: Option<&str>) -> String {
    name.filter(|name| *name != id).map_or(id.to_owned(), |name| format!("{name} ({id})"))
}

fn described(StudentSubmission { file, source, late, time, .. }: &StudentSubmission) -> String {
    let source = match source {
        Ok(source) => source,
        Err(why) => return format!("JE: {why}"),
    };
    let others: Vec<_> =
        source.files.keys().filter(|name| Some(*name) != source.entry.as_ref()).map(String::as_str).collect();
    let others = if others.is_empty() { String::new() } else { format!(" + {}", others.join(", ")) };
    let time = time.map(|time| format!(", sent {}", time.strftime("%Y-%m-%d %H:%M"))).unwrap_or_default();
    format!("{file}{others}{time}{}", if *late { " (late)" } else { "" })
}
