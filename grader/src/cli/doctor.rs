use anyhow::Result;

use super::context::Context;
use super::options::RunOptions;
use super::{Status, print};
use crate::report::terminal::{self, Finding, Health};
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
            Ok(isolation) => [describe(isolation), trials(&judge.runner)].into_iter().flatten().collect(),
            Err(error) => vec![Finding::new("sandbox", Health::Bad, format!("{error:#}"))],
        };
        findings.extend(sandbox::host_limits().stack.map(|ceiling| {
            Finding::new("stack", Health::Lacking, format!("cannot grow past {}; raise `ulimit -Hs`", Size(ceiling)))
        }));
        let safe = findings.iter().all(|finding| finding.health != Health::Bad);
        print(&terminal::findings("Sandbox", &findings))?;

        let languages = context.workspace.languages.iter().filter(|(_, language)| !language.extensions.is_empty());
        let examine = |(name, language): (&str, &crate::language::Language)| {
            let tried =
                judge.runner.toolchain(name).and_then(|state| Ok((judge.runner.verify_toolchain(&state)?, state)));
            match tried {
                Err(error) => Finding::new(&language.title, Health::Lacking, format!("{error:#}")),
                Ok((flags, state)) => {
                    let left_out: Vec<_> =
                        language.optional_flags.iter().filter(|flag| !flags.contains(flag)).cloned().collect();
                    let mut detail = state.toolchain.version().to_owned();
                    if !left_out.is_empty() {
                        detail += &format!(
                            "; slower without {}, which needs static libraries or the gold linker",
                            left_out.join(" ")
                        );
                    }
                    if language.hello.is_empty() {
                        detail += "; found, but not tried, as it has no `hello`";
                    }
                    Finding::new(&language.title, Health::Good, detail)
                }
            }
        };
        if isolation.is_ok() {
            print(&terminal::findings("Languages", &judge.map(languages, examine)?))?;
        }
        print(if safe { "This machine can judge safely.\n" } else { "This machine cannot judge safely.\n" })?;
        Ok(if safe { Status::Fine } else { Status::Incomplete })
    }
}

fn describe(isolation: &Isolation) -> Vec<Finding> {
    let wall = |name, there: bool, with: String, without: &str| match there {
        true => Finding::new(name, Health::Good, with),
        false => Finding::new(name, Health::Lacking, without.to_owned()),
    };
    let user = if isolation.nobody { "programs run as nobody" } else { "programs run with no capability" };
    vec![
        wall(
            "namespaces",
            isolation.namespaces,
            "programs see only the toolchain, and no other process".into(),
            "denied here; Landlock and the filter are enough",
        ),
        wall(
            "Landlock",
            isolation.landlock.is_some(),
            format!("version {}", isolation.landlock.unwrap_or(0)),
            "absent; namespaces and the filter are enough",
        ),
        wall(
            "seccomp filter",
            isolation.supervisor,
            "only listed system calls are allowed".into(),
            "on, but it cannot name the calls that it refuses",
        ),
        Finding::new("privileges", Health::Good, user.to_owned()),
    ]
}

fn trials(runner: &Runner) -> Vec<Finding> {
    match runner.try_containment() {
        Ok(trials) => trials
            .into_iter()
            .map(|(name, held)| match held {
                true => Finding::new(name, Health::Good, "tried, and stopped".to_owned()),
                false => Finding::new(name, Health::Bad, "tried, and NOT stopped".to_owned()),
            })
            .collect(),
        Err(error) => vec![Finding::new("a trial run", Health::Bad, format!("{error:#}"))],
    }
}
