//! New tests beyond the recipes'. Their inputs count as a person's own, so that no later `gen` removes them.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};

use super::plan::{PlannedFile, Planner};
use crate::authoring::new_tests::free_names;
use crate::content::{Blob, Digest};
use crate::engine::Event;
use crate::problem::{Recipe, Test, seed_from};

const STEM: &str = "extra";
/// After so many failed attempts in a row, beyond one for each known test, the generator has nothing new.
const MAX_FAILED_ATTEMPTS: usize = 200;
/// A round tries at least so many inputs. It must not follow the number of cores, or the tests would.
const MIN_ROUND: usize = 8;

#[derive(Clone, Debug)]
pub struct ExtraTests {
    pub count: usize,
    pub seed: u64,
    /// The default is the last that is worth points.
    pub group: Option<String>,
    /// The default is a spread of the largest sizes that suit the group.
    pub size: Option<u32>,
}

impl Planner<'_> {
    /// The files of new tests, none with an input among `known`.
    pub fn plan_extra(&self, extra: &ExtraTests, group: &str, known: HashSet<Digest>) -> Result<Vec<PlannedFile>> {
        let inputs = self.new_inputs(extra, group, known)?;
        let named: Vec<_> = free_names(self.folder.problem, group, STEM)?.zip(inputs).collect();
        let files = |(name, input): (String, Blob)| {
            let test = Test { name, ..Test::default() };
            let answer = self.first_answer(&test, &input).with_context(|| format!("test {}", test.name))?;
            let input = PlannedFile { is_claimed: false, ..self.plan_file(format!("{}.in", test.name), input, None)? };
            self.judge.emit(Event::StepEnded);
            anyhow::Ok(std::iter::once(input).chain(answer))
        };
        Ok(self.judge.try_map(named, files)?.into_iter().flatten().collect())
    }

    fn new_inputs(&self, extra: &ExtraTests, group: &str, mut known: HashSet<Digest>) -> Result<Vec<Blob>> {
        let problem = self.folder.problem;
        let generator = problem.generator.as_ref().context("--count needs a `generator`, and this problem has none")?;
        let member = Test { group: group.to_owned(), ..Test::default() };
        // The generator knows nothing of groups, so an input that one of them refuses need not be its fault.
        let mut arguments = problem.validators.iter().flat_map(|validator| &validator.program.args);
        let may_not_suit = problem.declares_groups && arguments.any(|argument| argument.contains("{group}"));

        let (mut inputs, mut tried, mut failed_attempts, mut max_size) = (Vec::new(), 0, 0, 100u32);
        while inputs.len() < extra.count {
            let attempt = |number: usize| {
                let seed = seed_from(&[&problem.id, group, STEM, &extra.seed.to_string(), &number.to_string()]);
                let size = extra.size.unwrap_or(max_size - seed as u32 % max_size.div_ceil(2));
                let input =
                    self.judge.jury.generate(&Recipe { generator: generator.seeded(&[], seed, size), file: None })?;
                let complaint = self.judge.jury.validate(problem, &member, &input)?;
                let complaint = complaint.map(|complaint| format!("with seed {seed} and size {size}\n{complaint}"));
                anyhow::Ok((self.folder.fingerprint(&input)?, input, complaint))
            };
            let round = (extra.count - inputs.len()).max(MIN_ROUND);
            let attempts = self.judge.try_map(tried..tried + round, attempt)?;
            let mut complaints = Vec::new();
            for (fingerprint, input, complaint) in attempts {
                failed_attempts += 1;
                match complaint {
                    _ if inputs.len() == extra.count => break,
                    Some(complaint) if may_not_suit => complaints.push(complaint),
                    Some(complaint) => bail!("the generator's input is invalid {complaint}"),
                    None if known.insert(fingerprint) => {
                        inputs.push(input);
                        failed_attempts = 0;
                    }
                    None => {}
                }
            }
            tried += round;
            if complaints.len() * 2 > round {
                max_size = (max_size * 3 / 4).max(1);
            }
            if inputs.len() < extra.count && failed_attempts > MAX_FAILED_ATTEMPTS + known.len() {
                let found = format!("only {} of {} new inputs were found, so none is added", inputs.len(), extra.count);
                match complaints.first() {
                    Some(complaint) => bail!("{found}: the others are invalid for the group {group}, as {complaint}"),
                    None => bail!("{found}: {} repeats itself; does it use its seed?", generator.label),
                }
            }
        }
        Ok(inputs)
    }
}
