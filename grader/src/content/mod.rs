//! Data known by its content: what the cache keys on and what jobs are made of.

mod blob;
mod digest;
mod imports;
pub mod notebook;
pub mod paths;
mod program;
mod source;
mod symbols;

pub use blob::Blob;
pub use digest::Digest;
pub use imports::{Import, ImportKind, imports};
pub use paths::is_header;
pub use program::{FileFinder, ProgramFile, ProgramFiles, gather};
pub use source::{Source, is_elf};
