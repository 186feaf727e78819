//! Reference solvers, validators, generators and visualizers of the shipped problems.

pub mod board;
pub mod camelot;
pub mod chess;
pub mod cli;
pub mod error;
mod input;
mod picture;
mod random;
pub mod size;
pub mod square;
