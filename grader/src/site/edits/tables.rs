//! Changes to the roster and the adjustments.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::settings::name_roster;
use crate::class::{CsvTable, Member, Roster, loose_id};
use crate::course::{ADJUSTMENT_HEADINGS, Adjustments, Course, Mark};
use crate::database::Owner;
use crate::site::catalog::{Catalog, Draft, Part, student_typed_as};
use crate::site::leftovers::Leftover;
use crate::units::decimal;

const NEW_ROSTER: &str = "roster.csv";

/// `typed` has a student on each line: an id, and then perhaps a name and a class, as a spreadsheet's cells are pasted
/// or with commas between.
pub fn add_students(catalog: &Catalog, typed: &str, former: &[Leftover]) -> Result<Vec<Draft>> {
    ensure_sound(catalog, Part::Roster)?;
    let (members, mut drafts) = (typed_members(catalog, typed)?, Vec::new());
    let is_reused = |it: &&Leftover| members.iter().any(|member| loose_id(&member.id) == loose_id(&it.id));
    if let Some(Leftover { id, .. }) = former.iter().filter(|it| it.owner == Owner::Student).find(is_reused) {
        bail!(
            "an earlier student had the id `{id}`, and their password or work is still here. If they have left, say so on \
             the Assignments page; if they are back, add them to the roster's file"
        );
    }
    let course = Course::of(&catalog.workspace)?;
    let named = course.file_paths().0;
    let path = named.clone().unwrap_or_else(|| course.path(NEW_ROSTER));
    let bytes = if let Some(roster) = catalog.roster.as_ref().filter(|_| named.is_some()) {
        let rows = members.iter().map(|member| roster.cells_for(member)).collect::<Result<Vec<_>>>()?;
        CsvTable::read(&path, catalog.encoding)?.edited(&[], &rows)?
    } else {
        ensure!(
            !path.exists(),
            "{NEW_ROSTER} is there already; to use it, write `roster = \"{NEW_ROSTER}\"` at the top of judge.toml"
        );
        let cells = |it: &Member| {
            vec![it.id.clone(), it.name.clone().unwrap_or_default(), it.class.clone().unwrap_or_default()]
        };
        new_table(&path, &["id", "name", "class"])?.edited(&[], &Vec::from_iter(members.iter().map(cells)))?
    };

    // A roster with no headings is read by its contents, so new rows could change which column holds the ids.
    let after = Roster::from_rows(&path, CsvTable::from_bytes(&path, &bytes, None)?.rows)?.members();
    let mut ids =
        catalog.students.iter().map(|student| &*student.id).chain(members.iter().map(|member| member.id.as_str()));
    if let Some(lost) = ids.find(|id| after.iter().all(|member| member.id != *id)) {
        bail!("{} would then have no id `{lost}`; give it the headings id, name and class", path.display());
    }
    drafts.push(Draft { path, bytes });
    drafts.extend(named.is_none().then(|| name_roster(catalog, NEW_ROSTER)).transpose()?);
    Ok(drafts)
}

fn typed_members(catalog: &Catalog, typed: &str) -> Result<Vec<Member>> {
    ensure!(!typed.trim().is_empty(), "write an id and a name for each student, on a line of their own");
    let mut members = Vec::<Member>::new();
    for row in
        CsvTable::from_bytes(Path::new("the list"), typed.as_bytes(), None)?.rows.iter().filter(|row| !row.is_blank())
    {
        if members.is_empty()
            && let Some(column) = row.column("id")
        {
            ensure!(column == 0, "the ids must be in the first column, then the names and the classes");
            continue;
        }
        let (id, line) = (row.id(0), row.line);
        let is_plain = !id.is_empty()
            && !id.contains(|letter: char| letter.is_whitespace() || letter.is_control() || letter == ':');
        ensure!(is_plain, "line {line} must start with an id that has no space or colon, as in `s01, Name, 7a`");
        ensure!(
            (3..row.cells.len()).all(|at| row.cell(at).is_empty()),
            "line {line} has more than an id, a name and a class"
        );
        let is_known = student_typed_as(&catalog.students, id).is_some()
            || members.iter().any(|it| it.id.to_lowercase() == id.to_lowercase());
        ensure!(!is_known, "line {line}: the id `{id}` is taken");
        let cell =
            |at| Some(row.cell(at).split_whitespace().collect::<Vec<_>>().join(" ")).filter(|cell| !cell.is_empty());
        members.push(Member { id: id.to_owned(), name: cell(1), email: None, class: cell(2) });
    }
    Ok(members)
}

/// Replaces the rows about one student's work on a problem, or on the whole assignment. Empty words remove them.
pub fn set_adjustment(
    catalog: &Catalog,
    assignment: &str,
    student: &str,
    problem: Option<&str>,
    score: &str,
    comment: &str,
) -> Result<Draft> {
    for part in [Part::Adjustments, Part::StrayAdjustment, Part::RulesOf(assignment.to_owned())] {
        ensure_sound(catalog, part)?;
    }
    let found = catalog.assignment(assignment).context("the assignment is gone")?;
    let rules = &found.participant(student).context("the student is not in this assignment")?.rules;
    let place = problem.map(|id| found.place_of(id).context("the problem is not in this assignment")).transpose()?;
    let old = rules.adjustments.get(&place);
    let score = match place.filter(|_| !score.is_empty()) {
        None => String::new(),
        Some(place) => {
            let mistake = || format!("`{score}` is not a score; write one such as 70, 72.5, 70%, +5 or -5");
            match Mark::parse(score, found.problems[place].max_score).with_context(mistake)? {
                // A spreadsheet would drop a plus sign, and a bare number after a change looks as if one had.
                Mark::Add(points) => {
                    format!("{} {}", if points < 0.0 { "minus" } else { "plus" }, decimal(points.abs(), 6))
                }
                Mark::Set(points)
                    if old.is_some_and(|old| old.mark == Some(Mark::Add(points)))
                        || found.other_work.was_added(student, problem, points) =>
                {
                    format!("set {}", decimal(points, 6))
                }
                Mark::Set(points) => decimal(points, 6),
            }
        }
    };

    let (path, mut columns) = (catalog.adjustments.path.clone(), catalog.adjustments.columns.clone());
    let table = if columns.is_empty() {
        columns = ADJUSTMENT_HEADINGS.map(Some).into();
        new_table(&path, &ADJUSTMENT_HEADINGS)?
    } else {
        CsvTable::read(&path, catalog.encoding)?
    };
    let comment = comment.trim().replace("\r\n", "\n");
    let cells = [assignment, student, problem.unwrap_or_default(), &score, &comment];
    for (heading, cell) in ADJUSTMENT_HEADINGS.iter().zip(cells).skip(2) {
        let is_needless = cell.is_empty() || *heading == "problem" && found.problems.len() == 1;
        ensure!(
            is_needless || columns.contains(&Some(heading)),
            "{} has no column `{heading}`; add one",
            path.display()
        );
    }
    let cell_under = |heading: &Option<&str>| {
        ADJUSTMENT_HEADINGS.iter().position(|known| Some(*known) == *heading).map(|at| cells[at])
    };
    let lines = old.map_or(&[][..], |old| &old.lines);
    // The coach's own columns keep what the replaced rows had in them.
    let kept = |column: usize| {
        let cells = table.rows.iter().filter(|row| lines.contains(&row.line)).map(|row| row.cell(column));
        let mut cells: Vec<_> = cells.filter(|cell| !cell.is_empty()).collect();
        cells.dedup();
        cells.join("; ")
    };
    let row: Vec<_> = columns
        .iter()
        .enumerate()
        .map(|(at, heading)| cell_under(heading).map_or_else(|| kept(at), str::to_owned))
        .collect();
    let is_wanted = !score.is_empty()
        || !comment.is_empty()
        || (0..columns.len()).any(|at| columns[at].is_none() && !kept(at).is_empty());
    Ok(Draft { bytes: table.edited(lines, &Vec::from_iter(is_wanted.then_some(row)))?, path })
}

/// Gives the rows that have `from` under a heading `to` instead.
pub fn rename_in_adjustments(catalog: &Catalog, heading: &str, from: &str, to: &str) -> Result<Option<Draft>> {
    ensure_sound(catalog, Part::Adjustments)?;
    let Adjustments { path, columns, rows } = &catalog.adjustments;
    let Some(column) = columns.iter().position(|known| *known == Some(heading)) else { return Ok(None) };
    let table = CsvTable::read(path, catalog.encoding)?;
    let (mut lines, mut renamed) = (Vec::new(), Vec::new());
    for row in table.rows.iter().filter(|row| row.cell(column).to_lowercase() == from.to_lowercase()) {
        if rows.iter().any(|adjustment| adjustment.line == row.line) {
            let mut cells = row.cells.clone();
            to.clone_into(&mut cells[column]);
            lines.push(row.line);
            renamed.push(cells);
        }
    }
    let bytes = table.edited(&lines, &renamed)?;
    Ok((!lines.is_empty()).then(|| Draft { path: path.clone(), bytes }))
}

/// It starts with a byte order mark, without which Excel reads names in the system's code page.
fn new_table(path: &Path, headings: &[&str]) -> Result<CsvTable> {
    CsvTable::from_bytes(path, format!("\u{feff}{}\n", headings.join(",")).as_bytes(), None)
}

/// The catalog has an earlier state of a broken file, whose lines may be others.
fn ensure_sound(catalog: &Catalog, part: Part) -> Result<()> {
    catalog.mistakes.get(&part).map_or(Ok(()), |mistake| bail!("{mistake}"))
}
