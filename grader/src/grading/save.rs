//! Fills in the gradebook, saves a graded class, and says what became of earlier results.

use anyhow::{Result, anyhow};

use super::plan::GradingPlan;
use super::request::GradingMode;
use crate::course::GradedAssignment;
use crate::files::familiar;
use crate::report::folder::{ResultsFolder, Saved, Update};
use crate::report::html::Extras;
use crate::report::sheets::FilledGradebook;
use crate::results::Results;
use crate::similarity::{self, ComparedSource, SimilarPair};

impl GradingPlan<'_> {
    /// The assignment as the term's table needs it, once it has been graded.
    pub fn graded_assignment(&self) -> Result<Option<GradedAssignment>> {
        let Some((assignment, state)) = self.request.assignment.zip(self.record.assignment.as_ref()) else {
            return Ok(None);
        };
        let rules = state.class.rules(Some(assignment), &self.adjustments, &self.record.applied)?;
        Ok(Some(GradedAssignment { assignment: assignment.clone(), class: state.class.clone(), rules }))
    }

    /// Nothing if the run was given none.
    pub fn fill_gradebook(&mut self, results: &Results, overwrite: bool) -> Option<Result<FilledGradebook>> {
        let gradebook = self.gradebook.take()?;
        let Some(shares) = &self.doubt else { return Some(gradebook.fill(results, overwrite)) };
        Some(Err(anyhow!(
            "the gradebook is not filled, since it is unclear which problems count: {shares}. Name each that does \
             with --problem{}",
            if self.request.adds() { ", in a run with --rejudge" } else { "" }
        )))
    }

    /// Says which problems the totals count, if one of them may belong to another homework.
    pub fn note_on_totals(&self) -> Option<String> {
        let shares = self.doubt.as_ref()?;
        Some(format!("the totals count {shares}; if one is not of this homework, name the rest with --problem"))
    }

    /// Writes the results folder, and lets other graders have it.
    pub fn save(
        &mut self,
        folder: ResultsFolder,
        results: &Results,
        extras: Extras,
        gradebook: Option<&FilledGradebook>,
    ) -> Result<Saved> {
        let (request, base, gradebook) =
            (self.request, self.base.as_ref(), gradebook.map(|filled| filled.bytes.clone()));
        let mut saved =
            folder.save(Update { base, record: &mut self.record, results, extras, find_pairs, gradebook })?;
        let commands = request.commands(&self.record);
        if let Some(place) = &saved.archived {
            let mut note = format!("the results that were here are now in {}", place.display());
            if request.mode == GradingMode::Grade
                && request.assignment.is_none()
                && let Ok(old) = folder.earlier_at(place)
                && (base.is_none() || !commands.paths.contains(&old.record.class))
                && let Some(command) = commands.join(&old.record, place)
            {
                note += &format!("; to join the two: {command}");
            }
            saved.notes.push(note);
        }
        if let Some(base) = base.filter(|_| request.mode == GradingMode::Grade) {
            saved.notes.extend(self.record.settings.left_out(&base.record.settings));
            let kept = self.record.batches.iter().filter(|batch| !commands.paths.contains(&batch.path));
            let kept = kept.map(|batch| familiar(&batch.path).display().to_string()).collect::<Vec<_>>().join(", ");
            if !kept.is_empty() && request.assignment.is_none() {
                saved.notes.push(format!("the work added from {kept} is judged too; --start-over leaves it out"));
            }
        }
        Ok(saved)
    }
}

fn find_pairs(extras: &Extras) -> Vec<SimilarPair> {
    let mut sources = Vec::new();
    for ((student, problem), submitted) in &extras.submissions {
        sources.push(ComparedSource { student, problem, source: &submitted.source });
    }
    similarity::find(&sources, &[], similarity::DEFAULT_MIN_SCORE)
}
