use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Status;
use super::context::{Context, announce, status_of};
use super::options::{Fresh, Judging};
use crate::class::{self, Search};
use crate::files;
use crate::judge::Submission;
use crate::problem::Kind;
use crate::report::terminal;
use crate::results::{Entry, Results};

/// Judge a class, print its scoreboard and write its reports
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader grade class
  grader grade download.zip --problem path/to/tests --out week-3")]
pub struct Args {
    /// A folder or a zip of submissions
    path: PathBuf,
    /// A problem's id, or the path of a folder of tests, a package or a zip [default: those that were submitted]
    #[arg(short, long, value_name = "P")]
    problem: Vec<String>,
    /// Where the results go
    #[arg(short, long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    #[command(flatten)]
    fresh: Fresh,
    #[command(flatten)]
    judging: Judging,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&self.judging.running)?;
        let chosen = !self.problem.is_empty();
        let known = context.workspace.problem_ids()?;
        let names = if chosen { &self.problem } else { &known };
        let mut problems = names.iter().map(|name| context.load(name)).collect::<Result<Vec<_>>>()?;
        let ids: Vec<_> = problems.iter().map(|problem| problem.id.clone()).collect();
        let others: Vec<_> = known.iter().filter(|id| !ids.contains(id)).cloned().collect();
        let output_only = problems.iter().filter(|problem| matches!(problem.rules.kind, Kind::OutputOnly));
        let output_only: Vec<_> = output_only.map(|problem| problem.id.clone()).collect();
        let search = Search {
            problems: &ids,
            chosen,
            others: &others,
            output_only: &output_only,
            languages: &context.workspace.languages,
            pattern: None,
            roster: None,
            apart: std::slice::from_ref(&self.out),
            cache: &context.cache,
        };
        let class = class::find(&self.path, &search)?;
        class
            .unplaced
            .iter()
            .for_each(|file| terminal::warning(&format!("{} was not judged: {}", file.file, file.reason)));
        let submitted = |id: &String| class.students.iter().any(|student| student.submissions.contains_key(id));
        ensure!(ids.iter().any(submitted), "there is nothing to judge in {}", self.path.display());
        problems.retain(|problem| chosen || submitted(&problem.id));

        let judge = context.judge(&problems, &[self.path.clone(), self.out.clone()])?;
        let selection = self.fresh.added_to(self.judging.selection());
        let exams =
            problems.into_iter().map(|problem| judge.prepare(problem, &selection)).collect::<Result<Vec<_>>>()?;
        exams.iter().try_for_each(|exam| announce(exam, self.judging.format))?;

        let (mut entries, mut submissions) = (Vec::new(), Vec::new());
        for student in &class.students {
            for exam in &exams {
                let entry = Entry { name: student.name.clone(), ..exam.blank_entry(&student.id) };
                let Some(work) = student.submissions.get(&exam.record.id) else {
                    entries.push(Some(entry));
                    continue;
                };
                let entry = Entry {
                    file: Some(work.file.clone()),
                    late: work.late,
                    earlier_attempts: work.earlier_attempts.clone(),
                    ..entry
                };
                submissions.push(Submission { exam, entry, source: work.source.clone() });
                entries.push(None);
            }
        }
        let mut judged = judge.grade(&judge, submissions)?.into_iter();
        let entries = entries.into_iter().filter_map(|missing| missing.or_else(|| judged.next())).collect();
        let results = Results::new(exams.iter().map(|exam| exam.record.clone()).collect(), entries);

        files::write(&self.out.join("results.json"), &results.to_json()?)?;
        self.judging.format.print(&results, || terminal::scoreboard(&results))?;
        terminal::class_warnings(&results).iter().for_each(|warning| terminal::warning(warning));
        Ok(status_of(&results.results, Status::Fine))
    }
}
