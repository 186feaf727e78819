//! Folds a judge's events into a progress bar and warnings on stderr.

use std::collections::{HashMap, HashSet};
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::{note, warning};
use crate::engine::{Event, JobId};

/// Quicker stages show nothing.
const BAR_AFTER: Duration = Duration::from_millis(150);
/// Where stderr is a log, the time between two lines.
const LINE_EVERY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Progress {
    meter: Option<Meter>,
    /// For each job that has not ended, how many of its tests have not been counted yet.
    tests_left: HashMap<JobId, usize>,
    /// Each warning is given once.
    warned: HashSet<String>,
}

/// How far one stage has come.
struct Meter {
    name: &'static str,
    steps: usize,
    done: usize,
    shown: Instant,
    bar: Option<ProgressBar>,
    on_terminal: bool,
}

impl Progress {
    pub fn show(&mut self, event: Event) {
        match event {
            Event::Queued { job, tests } => {
                if self.tests_left.is_empty() {
                    self.meter = None;
                }
                self.meter.get_or_insert_with(|| Meter::new("judging", 0)).steps += tests;
                self.tests_left.insert(job, tests);
            }
            Event::Tested { job, .. } => {
                if let Some(left @ 1..) = self.tests_left.get_mut(&job) {
                    *left -= 1;
                    self.advance(1);
                }
            }
            Event::Confirming { .. } => self.meter.iter_mut().for_each(|meter| meter.name = "confirming time limits"),
            Event::Finished { job, .. } | Event::Cancelled { job } => {
                let left = self.tests_left.remove(&job).unwrap_or(0);
                if self.tests_left.is_empty() {
                    self.meter = None;
                }
                self.advance(left);
            }
            Event::StageBegan { name, steps } => self.meter = Some(Meter::new(name, steps)),
            Event::StepEnded => self.advance(1),
            Event::StageEnded => self.meter = None,
            Event::Warning(message) if !self.warned.insert(message.clone()) => {}
            Event::Warning(message) => match self.meter.as_ref().and_then(|meter| meter.bar.as_ref()) {
                Some(bar) => bar.suspend(|| warning(&message)),
                None => warning(&message),
            },
        }
    }

    fn advance(&mut self, steps: usize) {
        if let Some(meter) = &mut self.meter {
            meter.done = (meter.done + steps).min(meter.steps);
            meter.draw();
        }
    }
}

impl Meter {
    fn new(name: &'static str, steps: usize) -> Self {
        Self { name, steps, done: 0, shown: Instant::now(), bar: None, on_terminal: std::io::stderr().is_terminal() }
    }

    fn draw(&mut self) {
        if self.on_terminal && self.bar.is_none() && self.shown.elapsed() > BAR_AFTER {
            let style = ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len}, {elapsed}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(self.steps as u64).with_style(style.progress_chars("=> "));
            bar.enable_steady_tick(Duration::from_millis(250));
            self.bar = Some(bar.with_elapsed(self.shown.elapsed()));
        }
        match self.bar.as_ref().filter(|bar| !bar.is_hidden()) {
            Some(bar) => {
                if bar.message() != self.name {
                    bar.set_message(self.name);
                }
                bar.set_position(self.done as u64);
            }
            None if self.shown.elapsed() > LINE_EVERY => {
                note(&format!("{}: {}/{}", self.name, self.done, self.steps));
                self.shown = Instant::now();
            }
            None => {}
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
