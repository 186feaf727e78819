//! Tests of the real binary, with real compilers and the real sandbox.

mod checkers;
mod interaction;
mod packages;
mod run;
mod similar;
mod support;
mod tasks;
