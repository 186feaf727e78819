//! What a program's global arrays take, whether or not it touches them.

use super::Subject;
use crate::judge::Judge;
use crate::results::Verdict;
use crate::runner::Executable;
use crate::units::Size;

/// This much of the start of an ELF file holds its own header and the program headers.
const HEADERS: u64 = 4 << 10;
/// The type of a segment that is mapped into memory.
const PT_LOAD: u64 = 1;

/// A sentence that gives the static size, if that alone is over the limit.
pub fn excess(executable: &Executable, limit: Size) -> Option<String> {
    let size = Size(static_size(&executable.native_file()?.head(HEADERS).ok()?)?);
    (size > limit).then(|| format!("its global variables take {size}, and the memory limit is {limit}"))
}

/// Only memory that is touched counts here, so such a program may pass, and then fail on another judge.
pub fn warn_if_oversized(judge: &Judge, Subject { prepared, source, entry }: &Subject) {
    let excess = || {
        let build = judge.plan(&prepared.problem, source).ok()?;
        let is_at_hand = !judge.runner.needs_compiler(&build);
        excess(&*is_at_hand.then(|| judge.runner.build(&build))?.ok()?, prepared.task.rules.limits.memory)
    };
    if let Some(excess) = (!entry.tests.is_empty() && entry.verdict != Verdict::MemoryLimit).then(excess).flatten() {
        let file = entry.file.as_deref().unwrap_or(&entry.student);
        judge.warn(format!("{file}: {excess}; only the part that it touches counts here, but some judges count all"));
    }
}

/// The memory that the segments of a 64-bit little-endian ELF file ask for.
fn static_size(file: &[u8]) -> Option<u64> {
    let field = |at: u64, bytes: usize| {
        let bytes = file.get(usize::try_from(at).ok()?..)?.get(..bytes)?;
        Some(bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte)))
    };
    file.starts_with(b"\x7fELF\x02\x01").then_some(())?;
    let (table, stride, segments) = (field(0x20, 8).filter(|at| *at < HEADERS)?, field(0x36, 2)?, field(0x38, 2)?);
    (0..segments).map(|segment| table + segment * stride).try_fold(0u64, |total, header| {
        total.checked_add(if field(header, 4)? == PT_LOAD { field(header + 0x28, 8)? } else { 0 })
    })
}
