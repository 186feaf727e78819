//! A problem.toml inside another judge's package. It changes what it names, and the rest stays the package's.

use anyhow::{Result, bail};

use super::{MARKER, NativeLoader, read};
use crate::problem::load::package::Package;
use crate::problem::{Kind, Problem};

pub fn amend(package: &Package, mut problem: Problem) -> Result<Problem> {
    let package = &package.with_workspace_access();
    let Some((file, keys)) = read(package)? else { return Ok(problem) };
    let is_dialogue = matches!(problem.rules.kind, Kind::Interactive(_)) || problem.rules.passes.is_some();
    let conflicts = [
        ("binary", keys.binary),
        ("checker", keys.checker.is_some() && is_dialogue),
        ("compare", keys.compare.is_some() && (is_dialogue || !problem.rules.checkers.is_empty())),
        ("interactor", keys.interactor.is_some()),
        ("passes", keys.passes.is_some()),
        ("output_only", keys.output_only.is_some()),
        ("calls", keys.calls.is_some()),
        ("unit_tests", keys.unit_tests.is_some()),
        ("harness", !keys.harness.is_empty()),
        ("exclude", keys.exclude.is_some()),
        ("group", !keys.group.is_empty()),
        ("generate", !keys.generate.is_empty()),
        ("solutions", !keys.solutions.is_empty()),
    ];
    if let Some((key, _)) = conflicts.into_iter().find(|(_, is_set)| *is_set) {
        bail!(
            "{}: `{key}` cannot be added to this {} package; remove the key, or remove {} and describe the whole \
             problem here",
            package.label(MARKER),
            problem.format,
            problem.origin.display()
        );
    }

    let loader = NativeLoader { package, file: &file, keys: &keys };
    loader.read_description(&mut problem);
    loader.read_programs(&mut problem)?;
    loader.read_file_names(&mut problem.rules)?;
    loader.read_support(&mut problem.rules)?;
    problem.rules.prompts = keys.prompts;
    problem.defaults.io &= keys.files.is_none();

    problem.set_limits(keys.limits());

    if let Some(compare) = &keys.compare {
        problem.rules.comparison = loader.comparison(compare)?;
    }
    if let Some(checker) = &keys.checker {
        problem.rules.checkers = vec![loader.checker(checker)?];
    }
    if keys.compare.is_some() || keys.checker.is_some() {
        problem.defaults.comparison = false;
        for test in &mut problem.tests {
            test.setup.comparison = None;
            test.setup.checker_args.clear();
        }
    }
    Ok(problem)
}

/// Whether a problem.toml replaces the package's checker, which then need not be one that is supported.
pub fn names_checker(package: &Package) -> Result<bool> {
    Ok(read(package)?.is_some_and(|(_, keys)| keys.checker.is_some()))
}
