//! Shows results to people and to other programs.

pub mod html;
pub mod junit;
pub mod terminal;
