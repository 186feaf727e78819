//! What a problem is, whichever format it came in.

pub mod load;
mod model;
mod rules;
mod scoring;

pub use model::*;
pub use rules::*;
pub use scoring::*;
