//! Tests of the real binary, with real compilers and the real sandbox.

mod browser;
mod check;
mod checkers;
mod classes;
mod cluster;
mod containment;
mod explain;
mod faults;
mod generate;
mod hosts;
mod interaction;
mod languages;
mod libraries;
mod machine;
mod manual;
mod measurement;
mod packages;
mod pages;
mod results_folder;
mod run;
mod similar;
mod sources;
mod starter;
mod stress;
mod support;
mod tasks;
