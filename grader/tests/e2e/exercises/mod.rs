//! Beginners' exercises.

mod data_files;
mod prompts;
