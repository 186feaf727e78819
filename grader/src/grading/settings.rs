//! The options of a run, compared with those that a results folder has recorded.

use std::path::Path;

use anyhow::{Result, bail};

use crate::files::familiar;
use crate::judge::Selection;
use crate::report::folder::{FolderRecord, GradingSettings, LayoutOptions};
use crate::units::{TimeLimit, decimal};

/// An option's name without its dashes, and its value.
pub type Options = Vec<(&'static str, String)>;

impl GradingSettings {
    pub fn selection(&self) -> Selection {
        Selection {
            time_limit: self.time_limit,
            memory_limit: self.memory_limit,
            files: self.files.clone(),
            fresh: self.fresh.unwrap_or(0) as usize,
            seed: self.seed.unwrap_or(0),
            ..Selection::default()
        }
    }

    /// These settings, with the `recorded` ones for whatever was not given.
    pub fn or(self, recorded: &Self) -> Self {
        let recorded = recorded.clone();
        Self {
            problems: if self.problems.is_empty() { recorded.problems } else { self.problems },
            roster: self.roster.or(recorded.roster),
            adjustments: self.adjustments.or(recorded.adjustments),
            layout: LayoutOptions {
                pattern: self.layout.pattern.or(recorded.layout.pattern),
                encoding: self.layout.encoding.or(recorded.layout.encoding),
            },
            time_limit: self.time_limit.or(recorded.time_limit),
            memory_limit: self.memory_limit.or(recorded.memory_limit),
            files: self.files.or(recorded.files),
            fresh: self.fresh.or(recorded.fresh),
            seed: self.seed.or(recorded.seed),
        }
    }

    /// Refuses an option that would judge added work otherwise than the rest of its class.
    pub fn check_can_join(&self, recorded: &Self) -> Result<()> {
        let known = recorded.judging_options();
        for (name, value) in self.judging_options().into_iter().filter(|option| !known.contains(option)) {
            let had = match known.iter().find(|(known, _)| *known == name) {
                Some((_, known)) => format!("with --{name} {known}"),
                None if name == "seed" => continue,
                None => format!("without --{name}"),
            };
            bail!(
                "the class was judged {had}, and added work is judged in the same way; \
                 leave the option out, or first change it for everybody with --rejudge --{name} {value}"
            );
        }
        Ok(())
    }

    /// Names the recorded options that a regrade with these settings does without.
    pub fn left_out(&self, recorded: &Self) -> Option<String> {
        let options = |settings: &Self| {
            let roster = settings.roster.iter().map(|roster| ("roster", shown(&roster.path)));
            roster.chain(settings.layout.options()).chain(settings.judging_options()).collect::<Options>()
        };
        let given = options(self);
        let mut left_out = options(recorded);
        left_out.retain(|(name, _)| *name != "seed" && given.iter().all(|(given, _)| given != name));
        let left_out: Vec<_> = left_out.iter().map(|(name, value)| format!("--{name} {value}")).collect();
        (!left_out.is_empty()).then(|| format!("the last run had {}, and this one does not", left_out.join(" ")))
    }

    /// The options that change how a program is judged.
    pub(super) fn judging_options(&self) -> Options {
        let time = |limit| match limit {
            TimeLimit::Fixed(time) => format!("{}s", decimal(time.as_secs_f64(), 6)),
            TimeLimit::Scaled(factor) => format!("{factor}x"),
        };
        present([
            ("time-limit", self.time_limit.map(time)),
            ("memory-limit", self.memory_limit.map(|size| format!("{}MiB", size.0 as f64 / f64::from(1 << 20)))),
            ("files", self.files.as_ref().map(ToString::to_string)),
            ("fresh", self.fresh.map(|count| count.to_string())),
            ("seed", self.seed.map(|seed| seed.to_string())),
        ])
    }

    /// The problems as `--problem` takes them from here.
    pub(super) fn problem_names(&self) -> Vec<String> {
        let name = |name: &String| if Path::new(name).is_absolute() { shown(Path::new(name)) } else { name.clone() };
        self.problems.iter().map(name).collect()
    }
}

impl FolderRecord {
    /// What `--problem` must be given for the problems that were graded.
    pub fn problem_names(&self) -> Vec<String> {
        if self.settings.problems.is_empty() {
            return self.problems.iter().map(|problem| problem.id.clone()).collect();
        }
        self.settings.problem_names()
    }
}

impl LayoutOptions {
    pub(super) fn options(&self) -> Options {
        present([("pattern", self.pattern.clone()), ("encoding", self.encoding.clone())])
    }
}

/// An absolute path as the user would type it here.
pub(super) fn shown(path: &Path) -> String {
    let path = familiar(path).to_string_lossy().into_owned();
    if path.starts_with('-') { format!("./{path}") } else { path }
}

fn present<const N: usize>(options: [(&'static str, Option<String>); N]) -> Options {
    options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
