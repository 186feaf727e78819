//! Shows results to people and to other programs.

pub mod check;
pub mod feedback;
pub mod folder;
pub mod html;
pub mod junit;
pub mod sheets;
pub mod terminal;
pub mod wording;
