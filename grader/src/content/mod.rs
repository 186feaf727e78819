//! Data known by its content: what the cache keys on and what jobs are made of.

mod blob;
mod digest;
mod source;

pub use blob::Blob;
pub use digest::Digest;
pub use source::{Source, is_header};
