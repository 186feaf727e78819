//! Data known by its content: what the cache keys on and what jobs are made of.

mod blob;
mod digest;
mod imports;
mod source;

pub use blob::Blob;
pub use digest::Digest;
pub use imports::{Import, ImportKind, imports};
pub use source::{Source, is_elf, is_header};
