//! Tests of the real binary, with real compilers and the real sandbox.

mod run;
mod similar;
mod support;
