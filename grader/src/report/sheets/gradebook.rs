//! Fills in a copy of the teacher's own gradebook.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::template::{Column, Template, number};
use super::{PLACES, Standing, standings, total};
use crate::class::people::{self, Person, words};
use crate::class::table::{Row, Table};
use crate::results::Results;
use crate::units::{count, decimal};

pub struct Gradebook {
    file: String,
    table: Table,
    template: Template,
    /// The columns to fill in, each with the problems that count towards it; with none, all do.
    targets: BTreeMap<usize, Vec<String>>,
}

pub struct Filled {
    pub bytes: Vec<u8>,
    /// How many grades went where, on what scale.
    pub summary: String,
    /// The rows and the students that need a look.
    pub notes: Vec<String>,
}

impl Gradebook {
    /// `column` is a part of an assignment's title. Without it, the only assignment is meant, or those named for `problems`.
    pub fn read(path: &Path, column: Option<&str>, problems: &[String]) -> Result<Self> {
        let (table, file) = (Table::read(path)?, path.display().to_string());
        let attempt = || {
            let template = Template::find(&table)?;
            ensure!(!template.students.is_empty(), "it lists no student");
            let targets = targets(&template.columns, column, problems)?;
            targets.keys().try_for_each(|at| template.columns[*at].most().map(drop))?;
            Ok((template, targets))
        };
        let (template, targets) = attempt().with_context(|| format!("cannot fill in {file}"))?;
        Ok(Self { file, table, template, targets })
    }

    /// A different grade that is already there stays, unless `overwrite`.
    pub fn fill(mut self, results: &Results, overwrite: bool) -> Result<Filled> {
        let standings = standings(results);
        let (owners, mut notes) = self.owners(&standings);
        let mut summary = Vec::new();
        for (at, counted) in &self.targets {
            let column = &self.template.columns[*at];
            let counts = |index: &usize| counted.is_empty() || counted.contains(&results.problems[*index].id);
            let problems: Vec<_> = (0..results.problems.len()).filter(counts).collect();
            let (most, full): (f64, f64) =
                (column.most()?, problems.iter().map(|at| results.problems[*at].max_score).sum());
            ensure!(full > 0.0, "cannot fill in {}: the problems are worth no points", self.file);
            let mark = column.maximum.chars().rfind(|mark| matches!(mark, '.' | ',')).unwrap_or('.').to_string();
            let mut filled = 0;
            for (at, standing) in &owners {
                let row = &mut self.table.rows[*at];
                let mut note = |text: String| {
                    notes.push(format!("{}: {text}", place(&self.file, row, standing.name.unwrap_or(standing.id))))
                };
                let work = || problems.iter().filter_map(|index| standing.work[*index]);
                let Some(score) = total(work()) else {
                    if work().next().is_some() {
                        note("no grade is given, since the judge failed on this work".into());
                    }
                    continue;
                };
                let grade = decimal((score / full * most).clamp(0.0, most), PLACES).replace('.', &mark);
                let there = row.cell(column.index);
                if !matches!(there, "" | "-") {
                    if number(there).zip(number(&grade)).is_some_and(|(there, grade)| (there - grade).abs() < 0.005) {
                        filled += 1;
                        continue;
                    } else if !overwrite {
                        note(format!("kept {there}, which differs from {grade}; --overwrite-grades replaces it"));
                        continue;
                    }
                    note(format!("replaced {there} with {grade}"));
                }
                row.cells.resize(row.cells.len().max(column.index + 1), String::new());
                row.cells[column.index] = grade;
                filled += 1;
            }
            let (full, most) = (decimal(full, PLACES), decimal(most, PLACES));
            summary.push(format!("{} in {:?}, {full} points scaled to {most}", count(filled, "grade"), column.title));
        }
        Ok(Filled { bytes: self.table.to_bytes()?, summary: summary.join("; "), notes })
    }

    /// The rows that are somebody's, and notes on the rest.
    fn owners<'a>(&self, standings: &'a [Standing<'a>]) -> (Vec<(usize, &'a Standing<'a>)>, Vec<String>) {
        let rows = || self.template.students.iter().map(|at| (*at, &self.table.rows[*at]));
        // A team's number is no participant's, so it is known by its name alone.
        let cells: HashSet<_> = rows().flat_map(|(_, row)| self.template.teams(row)).collect();
        let (teams, singles): (Vec<_>, Vec<_>) =
            standings.iter().partition(|one| one.name.is_some_and(|name| cells.contains(name)));
        let people: Vec<_> = rows().map(|(_, row)| self.template.person(row)).collect();
        let matches = people::identify(&people, &singles.iter().map(|one| (one.id, one.name)).collect::<Vec<_>>());

        let (mut owners, mut notes) = (Vec::new(), Vec::new());
        for (((at, row), person), found) in rows().zip(&people).zip(matches) {
            let team = teams.iter().find(|team| self.template.teams(row).any(|cell| team.name == Some(cell)));
            let mut note = |text: String| notes.push(format!("{}: {text}", place(&self.file, row, &person.names[0])));
            match (team, found) {
                (Some(team), _) => owners.push((at, *team)),
                (None, Ok(index)) if is_namesake(person, row, singles[index]) => owners.push((at, singles[index])),
                (None, Ok(index)) => {
                    let Standing { id, name, .. } = singles[index];
                    note(format!("no grade is given, since {id} is {} in the class", name.unwrap_or_default()));
                }
                (None, Err(fits)) if fits.is_empty() => note("it matches nobody in the class".into()),
                (None, Err(fits)) => {
                    let ids: Vec<_> = fits.iter().map(|index| singles[*index].id).collect();
                    note(format!("no grade is given, since it is ambiguous whether this is {}", ids.join(" or ")));
                }
            }
        }
        let placed: HashSet<_> = owners.iter().map(|(_, standing)| standing.id).collect();
        for Standing { id, name, work } in standings.iter().filter(|standing| !placed.contains(standing.id)) {
            let name = name.map_or(String::new(), |name| format!(" ({name})"));
            notes.extend(work.iter().any(Option::is_some).then(|| format!("{} has no row for {id}{name}", self.file)));
        }
        (owners, notes)
    }
}

fn place(file: &str, row: &Row, who: &str) -> String {
    format!("{file}, line {} ({who})", row.line)
}

/// Numbers from two sources may be equal by chance; then the names have nothing in common.
fn is_namesake(person: &Person, row: &Row, standing: &Standing) -> bool {
    let Some(name) = standing.name.filter(|_| standing.id.parse::<u64>().is_ok()) else { return true };
    // A roster may have given the name in another script, but the download's own is in the files' names.
    let files = standing.work.iter().flatten().filter_map(|entry| entry.file.as_deref());
    let downloaded = files.flat_map(|file| file.split('/')).filter_map(|part| Some(part.split_once(standing.id)?.0));
    let name = people::unaccented(&downloaded.chain([name]).flat_map(words).collect::<String>());
    let known = words(&format!("{} {}", row.cell(0), person.names[0]));
    let shared = known.iter().filter(|word| word.chars().count() > 1 && name.contains(&people::unaccented(word)));
    shared.count() > 0 || name.ends_with(&words(&person.names[0]).concat())
}

fn targets(columns: &[Column], wanted: Option<&str>, problems: &[String]) -> Result<BTreeMap<usize, Vec<String>>> {
    let titled = |text: &str| {
        let wanted = words(text);
        let fits = |test: &dyn Fn(&[String]) -> bool| {
            (0..columns.len()).filter(|at| !wanted.is_empty() && test(&words(&columns[*at].title))).collect::<Vec<_>>()
        };
        // `Homework 1` is not `Homework 1 redo`. The last word of a title is Canvas's number.
        let whole = fits(&|title| title.split_last().is_some_and(|(_, title)| title == wanted));
        let found = if whole.is_empty() {
            fits(&|title| title.windows(wanted.len()).any(|part| part == wanted))
        } else {
            whole
        };
        if let [at] = found[..] { Some(at) } else { None }
    };
    let by_problem = || {
        problems.iter().try_fold(BTreeMap::<_, Vec<_>>::new(), |mut targets, id| {
            targets.entry(titled(id).filter(|_| id.chars().count() > 2)?).or_default().push(id.clone());
            Some(targets)
        })
    };
    let all = |at| BTreeMap::from([(at, Vec::new())]);
    let found = match wanted {
        Some(wanted) => titled(wanted).map(all),
        None if columns.len() == 1 => Some(all(0)),
        None => by_problem(),
    };
    let titles: Vec<_> = columns.iter().map(|column| format!("{:?}", column.title)).collect();
    let Some(found) = found else {
        bail!("name one of its assignments with --gradebook-column: {}", titles.join(", "))
    };
    Ok(found)
}
