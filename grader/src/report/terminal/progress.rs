use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::{note, warning};
use crate::judge::Event;

/// Quicker stages show nothing.
const BAR_AFTER: Duration = Duration::from_millis(150);
/// Where stderr is a log, the time between two lines.
const LINE_EVERY: Duration = Duration::from_secs(5);

/// Shows a judge's events on stderr.
#[derive(Default)]
pub struct Progress(Mutex<Option<Stage>>);

struct Stage {
    name: &'static str,
    steps: usize,
    done: usize,
    shown: Instant,
    bar: Option<ProgressBar>,
    on_terminal: bool,
}

impl Progress {
    pub fn show(&self, event: Event) {
        let stage = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Stage(name, steps) => {
                let on_terminal = std::io::stderr().is_terminal();
                *stage = Some(Stage { name, steps, done: 0, shown: Instant::now(), bar: None, on_terminal });
            }
            Event::Steps(steps) => stage.iter_mut().for_each(|stage| stage.advance(steps)),
            Event::Done => *stage = None,
            Event::Warning(message) => match stage.as_ref().and_then(|stage| stage.bar.as_ref()) {
                Some(bar) => bar.suspend(|| warning(&message)),
                None => warning(&message),
            },
        }
    }
}

impl Stage {
    fn advance(&mut self, steps: usize) {
        self.done = (self.done + steps).min(self.steps);
        if self.on_terminal && self.bar.is_none() && self.shown.elapsed() > BAR_AFTER {
            let style = ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len}, {elapsed}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar =
                ProgressBar::new(self.steps as u64).with_style(style.progress_chars("=> ")).with_message(self.name);
            bar.enable_steady_tick(Duration::from_millis(250));
            self.bar = Some(bar.with_elapsed(self.shown.elapsed()));
        }
        match self.bar.as_ref().filter(|bar| !bar.is_hidden()) {
            Some(bar) => bar.set_position(self.done as u64),
            None if self.shown.elapsed() > LINE_EVERY => {
                note(&format!("{}: {}/{}", self.name, self.done, self.steps));
                self.shown = Instant::now();
            }
            None => {}
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
