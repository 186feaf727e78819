//! How a client runs programs of its own, such as generators, on the engine's slots.
//!
//! Everything that starts a program does so in a slot. That keeps the number of programs within `-j`, and lets a
//! confirmation have the machine to itself.

use std::cell::Cell;
use std::sync::Arc;

use rayon::prelude::*;

use super::Judge;
use crate::content::Source;
use crate::engine::Event;
use crate::fault::Fault;
use crate::runner::Build;

thread_local! {
    /// A thread that waited for a second slot could wait for ever, so work inside a slot stays in that one.
    static HOLDS_SLOT: Cell<bool> = const { Cell::new(false) };
}

/// A part of the work that has a name in the progress display. It ends when it is dropped.
pub struct Stage<'a>(&'a Judge);

impl Judge {
    pub fn in_slot<R>(&self, work: impl FnOnce() -> R) -> Result<R, Fault> {
        self.in_slots(1, work)
    }

    /// Waits until nothing else is running, and lets nothing else start meanwhile.
    pub fn alone<R>(&self, work: impl FnOnce() -> R) -> Result<R, Fault> {
        debug_assert!(!HOLDS_SLOT.get(), "a thread that holds one slot cannot have them all");
        self.in_slots(self.engine.slots(), work)
    }

    /// Works on the items in parallel, each in a slot, and returns the results in their order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<R>, Fault> {
        self.try_map(items, |item| Ok(work(item)))
    }

    /// Like [`Judge::map`], but it stops at an error.
    pub fn try_map<T: Send, R: Send, E: Send + From<Fault>>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        if HOLDS_SLOT.get() {
            return items.into_iter().map(work).collect();
        }
        let items = Vec::from_iter(items).into_par_iter().with_max_len(1);
        self.in_parallel(|| items.map(|item| self.in_slot(|| work(item))?).collect())
    }

    /// Runs work that splits itself up with rayon, and takes a slot for each program.
    pub fn in_parallel<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.threads().install(work)
    }

    /// Runs one copy of a loop for each slot that the engine has. The loop takes a slot for each of its turns.
    pub fn on_each_thread<R: Send>(&self, work: impl Fn() -> R + Sync) -> Vec<R> {
        self.threads().broadcast(|_| work())
    }

    /// Does these builds side by side, and `work` on the slots that they leave. A build's fault shows when it is used.
    pub fn while_building<R>(&self, builds: impl IntoIterator<Item = Arc<Build>>, work: impl FnOnce() -> R) -> R {
        self.threads().in_place_scope(|scope| {
            for step in self.runner.build_order(builds) {
                scope.spawn(move |_| _ = self.in_slot(|| self.runner.run_build_step(&step)));
            }
            work()
        })
    }

    /// Finds the toolchain of a source beside `work`, since looking through its headers takes as long as reading small
    /// tests. A fault shows when the toolchain is used.
    pub fn while_finding_toolchain<R>(&self, source: Option<Source>, work: impl FnOnce() -> R) -> R {
        self.threads().in_place_scope(|scope| {
            if let Some(source) = source.filter(|_| self.is_local()) {
                let runner = &self.runner;
                scope.spawn(move |_| _ = runner.languages.of_source(&source).and_then(|name| runner.toolchain(name)));
            }
            work()
        })
    }

    pub fn stage(&self, name: &'static str, steps: usize) -> Stage<'_> {
        self.emit(Event::StageBegan { name, steps });
        Stage(self)
    }

    fn threads(&self) -> &rayon::ThreadPool {
        self.engine.client_threads(self.request.priority)
    }

    fn in_slots<R>(&self, count: usize, work: impl FnOnce() -> R) -> Result<R, Fault> {
        if HOLDS_SLOT.get() {
            return Ok(work());
        }
        let _slots = self.engine.take_slots(count, &self.request)?;
        HOLDS_SLOT.set(true);
        let result = work();
        HOLDS_SLOT.set(false);
        Ok(result)
    }
}

impl Stage<'_> {
    pub fn step(&self) {
        self.0.emit(Event::StepEnded);
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.0.emit(Event::StageEnded);
    }
}
