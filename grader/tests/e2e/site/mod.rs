//! `grader serve`, over loopback.

mod api;
mod browsers;
mod client;
mod coach;
mod contests;
mod durability;
mod firefox;
mod grades;
mod privacy;
mod safety;
mod school;
mod students;
