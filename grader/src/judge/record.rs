//! A problem as the results describe it.

use super::Selection;
use super::selection::{limit_memory, limit_time};
use crate::engine::{Case, Task};
use crate::language::Languages;
use crate::problem::{Group, Kind, Problem, Test};
use crate::results::{GroupRecord, ProblemRecord, TaskKind, TestRecord};
use crate::units::{count, decimal, round, show_time};

/// What is known without running anything: it lists no tests, and a time limit that is derived is not yet the true one.
pub fn outline(problem: &Problem, selection: &Selection, languages: &Languages) -> ProblemRecord {
    let Problem { id, title, rules, defaults, groups, .. } = problem;
    let (id, title, rules, groups) = (id.clone(), title.clone(), rules.clone(), groups.clone());
    let mut problem = Problem { id, title, rules, defaults: *defaults, groups, ..Problem::default() };
    limit_memory(&mut problem, selection);
    limit_time(&mut problem, selection);
    let task = Task { rules: problem.rules.clone(), cases: Vec::new(), groups: problem.groups.clone(), skip: true };
    record(&problem, &task, selection, languages)
}

pub fn record(problem: &Problem, task: &Task, selection: &Selection, languages: &Languages) -> ProblemRecord {
    let group = |group: &Group| GroupRecord {
        name: group.name.clone(),
        points: round(group.points, 6),
        scoring: format!("{:?}", group.scoring).to_lowercase(),
        requires: group.requires.iter().map(|&required| task.groups[required].name.clone()).collect(),
        tests: group.members.iter().map(|member| member.test).collect(),
    };
    let test = |(test, case): (&Test, &Case)| TestRecord {
        name: test.name.as_str().into(),
        sample: test.sample,
        input_hash: case.input.digest(),
        answer_hash: case.answer.digest(),
    };
    let (rules, limits) = (&task.rules, task.rules.limits);
    ProblemRecord {
        id: problem.id.clone(),
        title: problem.title.clone(),
        summary: summary(problem, languages),
        kind: match rules.kind {
            Kind::Batch => TaskKind::Batch,
            Kind::Interactive(_) => TaskKind::Interactive,
            Kind::OutputOnly => TaskKind::OutputOnly,
            Kind::Calls { .. } => TaskKind::Calls,
            Kind::UnitTests { .. } => TaskKind::UnitTests,
        },
        dialogue: rules.is_dialogue(),
        input_file: rules.input_file.clone(),
        output_file: rules.output_file.clone(),
        comparison: rules.compares().then_some(rules.comparison),
        time_limit_ms: round(limits.time.as_secs_f64() * 1e3, 3),
        memory_limit_kib: limits.memory.0 >> 10,
        output_limit_kib: limits.output.0 >> 10,
        max_score: round(task.groups.iter().map(|group| group.points).sum(), 6),
        seed: (selection.fresh > 0).then_some(selection.seed),
        groups: task.groups.iter().map(group).collect(),
        tests: problem.tests.iter().zip(&task.cases).map(test).collect(),
    }
}

/// Everything about the set-up that could fail a right program, in one line.
fn summary(problem: &Problem, languages: &Languages) -> String {
    let Problem { rules, defaults, .. } = problem;
    let marked = |text: String, is_default: bool| if is_default { format!("{text} (default)") } else { text };
    let mut time = marked(show_time(rules.limits.time), defaults.time);
    if problem.untimed.is_some() {
        time += " or more (not all of the jury's solutions could be timed)";
    } else if problem.derived_time.is_some() {
        time += " (derived from the jury's solutions)";
    }
    for (language, factor) in languages.iter().filter_map(|(_, language)| Some((language, language.time_factor?))) {
        time +=
            &format!(" ({} ×{}: {})", language.title, decimal(factor, 3), show_time(rules.limits.time.mul_f64(factor)));
    }
    let io = match (&rules.kind, &rules.input_file, &rules.output_file) {
        (Kind::Interactive(interactor), ..) => format!("interactive with {}", interactor.program.label),
        (Kind::OutputOnly, ..) => "output only".to_owned(),
        (Kind::Calls { module }, ..) => format!("calls of the Python module {module}"),
        (Kind::UnitTests { module, .. }, ..) => format!("unit tests of the Python module {module}"),
        (Kind::Batch, None, None) => marked("stdin/stdout".to_owned(), defaults.io),
        (Kind::Batch, input, output) => {
            format!("{}/{} or stdin/stdout", input.as_deref().unwrap_or("stdin"), output.as_deref().unwrap_or("stdout"))
        }
    };
    let mut parts = vec![
        count(problem.tests.len(), "test"),
        time,
        marked(rules.limits.memory.to_string(), defaults.memory),
        marked(format!("{} of output", rules.limits.output), defaults.output),
        io,
    ];
    parts.extend(rules.prompts.then(|| "prompts allowed".to_owned()));
    parts.extend(rules.checkers.iter().map(|checker| format!("checked by {}", checker.program.label)));
    if rules.compares() {
        parts.push(marked(rules.comparison.to_string(), defaults.comparison));
    }
    parts.join(", ")
}
