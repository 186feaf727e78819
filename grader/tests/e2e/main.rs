//! Tests of the real binary, with real compilers and the real sandbox.

mod browser;
mod checkers;
mod classes;
mod interaction;
mod packages;
mod pages;
mod results_folder;
mod run;
mod similar;
mod support;
mod tasks;
