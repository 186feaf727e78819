//! `grader doctor`: tries the sandbox and the toolchains of this machine.

use anyhow::Result;

use super::context::Context;
use super::options::RunOptions;
use super::{Status, print};
use crate::fault::Fault;
use crate::language::Language;
use crate::report::terminal::{self, DoctorFinding, Health};
use crate::runner::Runner;
use crate::sandbox::{self, Isolation};
use crate::units::Size;

/// Try the sandbox and every language on this machine, and say what to install
#[derive(clap::Args)]
#[command(after_help = "Example:
  grader doctor

Exit status: 0 if this machine can judge safely, whichever languages it has; otherwise 2.")]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<Status> {
        let context = Context::open(&RunOptions::default())?;
        let judge = context.judge([], &[])?;
        let isolation = judge.runner.isolation();
        let mut findings = match &isolation {
            Ok(isolation) => [describe(isolation), self_tests(&judge.runner)].into_iter().flatten().collect(),
            Err(error) => vec![DoctorFinding::new("sandbox", Health::Bad, format!("{error:#}"))],
        };
        findings.extend(sandbox::host_limits().stack.map(|ceiling| {
            DoctorFinding::new(
                "stack",
                Health::Lacking,
                format!("cannot grow past {}; raise `ulimit -Hs`", Size(ceiling)),
            )
        }));
        let safe = findings.iter().all(|finding| finding.health != Health::Bad);
        print(&terminal::findings("Sandbox", &findings))?;

        let is_tried = |language: &Language| !language.extensions.is_empty() || !language.hello.is_empty();
        let languages = context.workspace.languages.iter().filter(|(_, language)| is_tried(language));
        let examine = |(name, language): (&str, &Language)| match try_language(&judge.runner, name, language) {
            Ok(detail) => DoctorFinding::new(&language.title, Health::Good, detail),
            Err(fault) => DoctorFinding::new(&language.title, Health::Lacking, fault.to_string()),
        };
        if isolation.is_ok() {
            print(&terminal::findings("Languages", &judge.map(languages, examine)?))?;
        }
        print(if safe { "This machine can judge safely.\n" } else { "This machine cannot judge safely.\n" })?;
        Ok(if safe { Status::Fine } else { Status::Incomplete })
    }
}

/// The toolchain's version, with any remarks.
fn try_language(runner: &Runner, name: &str, language: &Language) -> Result<String, Fault> {
    let state = runner.toolchain(name)?;
    let flags = runner.verify_toolchain(&state)?;
    let left_out: Vec<_> = language.optional_flags.iter().filter(|flag| !flags.contains(flag)).cloned().collect();
    let mut detail = state.toolchain.version().to_owned();
    if !left_out.is_empty() {
        detail += &format!("; slower without {}, which needs static libraries or the gold linker", left_out.join(" "));
    }
    if language.hello.is_empty() {
        detail += "; found, but not tried, as it has no `hello`";
    }
    Ok(detail)
}

fn describe(isolation: &Isolation) -> Vec<DoctorFinding> {
    let layer = |name, is_there: bool, with: &str, without: &str| match is_there {
        true => DoctorFinding::new(name, Health::Good, with),
        false => DoctorFinding::new(name, Health::Lacking, without),
    };
    let user = if isolation.nobody { "programs run as nobody" } else { "programs run with no capability" };
    let landlock = format!("version {}", isolation.landlock.unwrap_or(0));
    vec![
        layer(
            "namespaces",
            isolation.namespaces,
            "programs see only the toolchain, and no other process",
            "denied here; Landlock and the filter are enough",
        ),
        layer("Landlock", isolation.landlock.is_some(), &landlock, "absent; namespaces and the filter are enough"),
        layer(
            "seccomp filter",
            isolation.supervisor,
            "only listed system calls are allowed",
            "on, but it cannot name the calls that it refuses",
        ),
        DoctorFinding::new("privileges", Health::Good, user),
    ]
}

fn self_tests(runner: &Runner) -> Vec<DoctorFinding> {
    let finding = |(name, was_stopped)| match was_stopped {
        true => DoctorFinding::new(name, Health::Good, "tried, and stopped"),
        false => DoctorFinding::new(name, Health::Bad, "tried, and NOT stopped"),
    };
    match runner.try_containment() {
        Ok(tests) => tests.into_iter().map(finding).collect(),
        Err(error) => vec![DoctorFinding::new("a trial run", Health::Bad, format!("{error:#}"))],
    }
}
