//! What a program's global arrays take, whether or not it touches them.

use std::io;

use object::LittleEndian;
use object::elf::{FileHeader64, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

use super::JudgedSubmission;
use crate::judge::Judge;
use crate::results::Verdict;
use crate::runner::Executable;
use crate::units::Size;

/// This much of the start of an ELF file holds its own header and the program headers.
const HEADERS: u64 = 4 << 10;

/// A sentence that gives the static size, if that alone is over the limit.
pub fn excess(executable: &Executable, limit: Size) -> io::Result<Option<String>> {
    let Some(file) = executable.native_file() else { return Ok(None) };
    let size = static_size(&file.head(HEADERS)?).unwrap_or_default();
    Ok((size > limit).then(|| format!("its global variables take {size}, and the memory limit is {limit}")))
}

/// Only memory that is touched counts here, so such a program may pass, and then fail on another judge.
pub fn size_warning(judge: &Judge, JudgedSubmission { prepared, source, result }: &JudgedSubmission) -> Option<String> {
    // An MLE is told of its global variables by its diagnosis, and a submission of outputs has no build.
    if result.tests.is_empty() || result.verdict == Verdict::MemoryLimit || result.build.is_none() {
        return None;
    }
    let build = judge.plan(&prepared.problem, source).ok()?;
    // The warning is not worth building a program that was judged on a cluster.
    if judge.runner.needs_compiler(&build) {
        return None;
    }
    let excess = excess(&*judge.runner.build(&build).ok()?, prepared.task.rules.limits.memory).ok()??;
    let file = result.file_or_student();
    Some(format!("{file}: {excess}; only the part that it touches counts here, but some judges count all"))
}

/// The memory that the segments of a 64-bit little-endian ELF file ask for.
fn static_size(file: &[u8]) -> Option<Size> {
    let header = FileHeader64::<LittleEndian>::parse(file).ok()?;
    let endian = header.endian().ok()?;
    let loaded = header.program_headers(endian, file).ok()?.iter().filter(|segment| segment.p_type(endian) == PT_LOAD);
    Some(Size(loaded.map(|segment| segment.p_memsz(endian)).fold(0, u64::saturating_add)))
}
