//! Reads the term from the results folders of its assignments, under today's deadlines and adjustments.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rayon::prelude::*;
use toml::Spanned;

use super::site_work::SiteNews;
use crate::class::Roster;
use crate::course::{Course, GradedAssignment, Term};
use crate::report::folder::{FolderRecord, ResultsFolder};

pub struct LoadedTerm {
    pub term: Term,
    /// The ids of the assignments that have not been graded.
    pub ungraded: Vec<String>,
    pub warnings: Vec<String>,
}

/// `folder` holds a results folder for each assignment that has been graded.
pub fn load_term(course: &Course, folder: &Path) -> Result<LoadedTerm> {
    let ids = course.assignment_ids();
    ensure!(!ids.is_empty(), "there are no assignments; describe one in a workspace's judge.toml, as [assignment.hw1]");
    let records: Vec<_> = ids.par_iter().map(|id| graded_record(folder, id)).collect::<Result<_>>()?;
    let encoding = records.iter().flatten().find_map(|record| record.settings.layout.text_encoding());
    let roster = Roster::read_any(course.roster()?.as_deref(), encoding)?;
    roster.iter().try_for_each(Roster::ensure_distinct_ids)?;

    let (mut graded, mut ungraded, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (id, record) in ids.iter().zip(records) {
        let Some(FolderRecord { assignment: Some(mut state), settings, applied, batches, .. }) = record else {
            ungraded.push(id.to_string());
            continue;
        };
        let (assignment, cure) = (course.assignment(id)?, format!("run `grader grade --assignment {id}`"));
        let graded_paths = batches.iter().filter_map(|batch| batch.listed_as.as_ref()).collect::<HashSet<_>>();
        let has_same_paths = graded_paths == assignment.submissions.iter().map(Spanned::get_ref).collect();
        ensure!(
            has_same_paths && state.judging_key == assignment.judging_key,
            "{id} has other problems, paths, limits or students now; {cure}"
        );
        let news = SiteNews::read(course, &assignment, &batches, &state.class)?;
        if news.has_other_scores {
            warnings.push(format!("{id} has other scores on the site; {cure}, or rejudge it there"));
        }
        if news.has_later_work {
            // While students can still submit, no grading could be sure to be the latest.
            let outdated = format!("{id} has new submissions on the site; {cure}");
            ensure!(assignment.closes().is_none_or(|closes| Timestamp::now() < closes), outdated);
            warnings.push(outdated);
        }
        let given = settings.adjustments.as_deref();
        warnings.extend(course.ensure_none_passed_over(id, given, encoding).err().map(|error| error.to_string()));
        let adjustments = course.adjustments_of(id, given, encoding)?;
        // The roster may have grown since.
        let graded_students = state.class.students.len();
        if roster.is_some() {
            state.class.add_absentees(assignment.own_roster(roster.as_ref())?.iter().flat_map(Roster::members));
        }
        let rules = state.class.rules(Some(&assignment), &adjustments, &applied)?;
        if state.class.grades_key(&rules[..graded_students]) != state.grades_key {
            warnings.push(format!("{id}: its own reports lack a change of deadline or adjustment; {cure}"));
        }
        graded.push(GradedAssignment { assignment, class: state.class, rules });
    }
    ensure!(!graded.is_empty(), "no assignment has been graded yet; start with `grader grade --assignment {}`", ids[0]);
    let members = Vec::from_iter(roster.iter().flat_map(Roster::members));
    let (term, listed) = (Term::new(graded, &members), HashSet::<_>::from_iter(members.iter().map(|it| &it.id)));
    let unlisted: Vec<_> = term.rows.iter().filter(|row| !listed.contains(&row.id)).map(|row| &*row.id).collect();
    if roster.is_some() && !unlisted.is_empty() {
        let cure = "if one is listed under another name, correct the roster and grade their assignments again";
        warnings.push(format!("not in the roster, but in the table: {}; {cure}", unlisted.join(", ")));
    }
    warnings.extend(term.warnings());
    Ok(LoadedTerm { term, ungraded, warnings })
}

/// The record of an assignment in `folder`, if it has been graded.
pub fn graded_record(folder: &Path, id: &str) -> Result<Option<FolderRecord>> {
    let record = ResultsFolder::record_in(&folder.join(id))?;
    Ok(record.filter(|record| record.assignment.as_ref().is_some_and(|state| state.id == id)))
}
