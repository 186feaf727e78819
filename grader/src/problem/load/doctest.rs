//! A file in the syntax of Python's doctest, as tests that each run by themselves.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};

use crate::syntax::python;

const MAX_EXAMPLES: usize = 20_000;
/// A test repeats the examples that it depends on, so a longer chain would take quadratic time.
const MAX_STEPS: usize = 1000;

pub struct Doctest {
    pub examples: Vec<Example>,
    /// The examples that use each variable, in order.
    uses: HashMap<String, Vec<usize>>,
    /// The set-up that no variable ties to particular tests, such as imports.
    common: Vec<usize>,
    /// For each section that shows the program to remember its calls, the tests that use no variable.
    sequences: HashMap<String, Vec<usize>>,
}

#[derive(Default)]
pub struct Example {
    pub line: usize,
    /// The name in the last `[heading]` above it.
    pub section: String,
    /// Without prompts.
    pub source: String,
    pub expected: String,
    /// Otherwise it is set-up.
    pub is_test: bool,
    variables: BTreeSet<String>,
    /// Those of them whose earlier values it replaces unread.
    replaced: BTreeSet<String>,
}

impl Doctest {
    /// An error starts with its line's number and a colon.
    pub fn parse(text: &str, module: &str) -> Result<Self> {
        let mut examples = read_examples(text)?;
        let (mut variables, mut imported) = (BTreeSet::from(["_".to_owned()]), BTreeSet::new());
        let (mut uses, mut common) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, example) in examples.iter_mut().enumerate() {
            if example.classify(module, &mut variables, &mut imported) {
                common.push(index);
            }
            example.variables.iter().for_each(|variable| uses.entry(variable.clone()).or_default().push(index));
        }

        let plain = || examples.iter().enumerate().filter(|(_, it)| it.is_test && it.variables.is_empty());
        let (mut results, mut sequences) = (HashMap::new(), HashMap::new());
        for (_, Example { section, source, expected, .. }) in plain() {
            if expected.is_empty() || *results.entry((section, source)).or_insert(expected) != expected {
                sequences.insert(section.clone(), Vec::new());
            }
        }
        for (index, example) in plain() {
            if let Some(sequence) = sequences.get_mut(&example.section) {
                sequence.push(index);
            }
        }
        Ok(Self { examples, uses, common, sequences })
    }

    /// What a test runs, with its prompts: the examples that it depends on, and then itself.
    pub fn script(&self, test: usize, is_secret: impl Fn(usize) -> bool) -> Result<String> {
        let before = |list: &[usize], end: usize| list.partition_point(|&index| index < end);
        let Example { line, section, .. } = &self.examples[test];
        let sequence = self.sequences.get(section).map_or(&[][..], |sequence| &sequence[..before(sequence, test)]);
        let mut pending = BTreeSet::from([test]);
        pending.extend(&self.common[..before(&self.common, test)]);
        pending.extend(sequence.iter().filter(|&&earlier| !is_secret(earlier)));

        let mut steps = Vec::new();
        while let Some(step) = pending.pop_last() {
            let example = &self.examples[step];
            ensure!(
                !is_secret(step),
                "{line}: this sample depends on the hidden test of line {}; move it above that, or set it up anew",
                example.line
            );
            ensure!(
                steps.len() < MAX_STEPS,
                "{line}: this test depends on over {MAX_STEPS} earlier examples; set up its variables anew, or start \
                 a new [section]"
            );
            for variable in example.variables.difference(&example.replaced) {
                let uses = &self.uses[variable];
                pending.extend(uses[..before(uses, step)].last());
            }
            if example.variables.contains("_") {
                pending.extend(self.examples[..step].iter().rposition(|earlier| !earlier.expected.is_empty()));
            }
            steps.push(example.with_prompts());
        }
        steps.reverse();
        Ok(steps.concat())
    }

    /// Every example on its own line, and nothing else.
    pub fn code(&self) -> String {
        let (mut code, mut line) = (String::new(), 1);
        for example in &self.examples {
            code += &"\n".repeat(example.line - line);
            code += &example.with_prompts();
            line = example.line + example.source.lines().count();
        }
        code
    }
}

impl Example {
    fn with_prompts(&self) -> String {
        let prompts = std::iter::once(">>>").chain(std::iter::repeat("..."));
        prompts.zip(self.source.lines()).map(|(prompt, line)| format!("{prompt} {line}\n")).collect()
    }

    /// Settles whether it is a test, and adds the names that it binds. Returns whether every later test needs it.
    fn classify(&mut self, module: &str, variables: &mut BTreeSet<String>, imported: &mut BTreeSet<String>) -> bool {
        let statements = python::statements(&self.source);
        let words: Vec<&str> = statements.iter().flat_map(python::Statement::words).collect();
        let names = |words: &[&str]| BTreeSet::from_iter(python::names(&words.join(" ")).map(str::to_owned));
        let (mut is_set_up, mut is_common) = (true, false);
        match (words.as_slice(), assignment(&words)) {
            (["import" | "from", ..], _) => {
                imported.extend(names(&words).into_iter().filter(|name| name != module));
                is_common = true;
            }
            (["def" | "class", name, ..], _) => {
                variables.insert((*name).to_owned());
                self.replaced.insert((*name).to_owned());
            }
            (["for" | "while" | "if" | "with" | "try" | "del" | "pass" | "async" | "@", ..], _) => {
                (is_set_up, is_common) = (!words.contains(&"assert"), true);
            }
            (_, Some(at)) if words[..at].iter().any(|word| [".", "["].contains(word)) => {
                is_common = !variables.contains(words[0]);
            }
            (_, Some(at)) => {
                variables.append(&mut names(&words[..at]));
                if words[at] == "=" {
                    self.replaced = &names(&words[..at]) - &names(&words[at..]);
                }
            }
            ([owner, ".", ..], _) if variables.contains(*owner) => {}
            ([owner, ".", ..], _) if imported.contains(*owner) => is_common = true,
            _ => is_set_up = false,
        }
        // An f-string may name a variable too.
        let is_formatted = words.iter().any(|word| word.eq_ignore_ascii_case("f"));
        let mut used = names(&words);
        if is_formatted {
            used.extend(
                self.source.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(str::to_owned),
            );
        }
        self.variables = used.into_iter().filter(|name| variables.contains(name)).collect();
        self.is_test = !is_set_up || !self.expected.is_empty();
        if self.is_test && self.expected.is_empty() && words.contains(&"assert") {
            self.expected = "None\n".to_owned();
        }
        is_common && !self.is_test
    }
}

/// The place of the last `=`, `+=` or the like outside brackets.
fn assignment(words: &[&str]) -> Option<usize> {
    let (mut depth, mut found) = (0, None);
    for (at, word) in words.iter().enumerate() {
        match *word {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "lambda" => break,
            "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" if depth == 0 => found = Some(at),
            _ => {}
        }
    }
    found
}

fn read_examples(text: &str) -> Result<Vec<Example>> {
    let (mut examples, mut section) = (Vec::new(), String::new());
    let mut lines = (1..).zip(text.lines()).peekable();
    let is_prompt = |line: &str| line.trim_start().starts_with(">>>");
    while let Some((line, text)) = lines.next() {
        if let Some(name) = heading(text) {
            section = if name.eq_ignore_ascii_case("sample") { name.to_lowercase() } else { name.to_owned() };
        } else if text.trim_start().starts_with('[') && !text.contains("](") {
            // Taken for prose, it would leave hidden tests among the samples.
            bail!("{line}: this is no section's name; write words in brackets, such as [hidden]");
        }
        if !is_prompt(text) {
            continue;
        }
        let indent = &text[..text.len() - text.trim_start().len()];
        let mut source = after_prompt(line, text)?.trim_start().to_owned() + "\n";
        while let Some((line, text)) = lines.next_if(|(_, text)| text.trim_start().starts_with("...")) {
            source += &format!("{}\n", after_prompt(line, text)?);
        }

        // The end of a Markdown block or of a docstring ends the output too.
        let is_output = |text: &str| !["", "```", "\"\"\"", "'''"].contains(&text.trim()) && !is_prompt(text);
        let mut expected = String::new();
        while let Some((line, text)) = lines.next_if(|(_, text)| is_output(text)) {
            let Some(output) = text.strip_prefix(indent) else {
                bail!("{line}: this line is indented less than its `>>>`; indent it, or put a blank line above it");
            };
            ensure!(
                heading(output).is_none() || !lines.peek().is_some_and(|(_, next)| is_prompt(next)),
                "{line}: put a blank line above {output} if it starts a section, or below it if it is output"
            );
            expected += &format!("{}\n", if output.trim() == "<BLANKLINE>" { "" } else { output });
        }
        let names_exception = |line: &str| line.starts_with(char::is_alphabetic);
        ensure!(
            !expected.starts_with("Traceback (") || expected.lines().skip(1).any(names_exception),
            "{line}: this traceback names no exception; end it with a line such as `ValueError`"
        );

        let is_skipped = source.split_once("doctest:").is_some_and(|(_, options)| options.contains("+SKIP"));
        if python::statements(&source).is_empty() {
            ensure!(expected.is_empty(), "{line}: this `>>>` has output, but no call");
        } else if !is_skipped {
            ensure!(examples.len() < MAX_EXAMPLES, "{line}: there are over {MAX_EXAMPLES} examples; remove some");
            examples.push(Example { line, section: section.clone(), source, expected, ..Example::default() });
        }
    }
    Ok(examples)
}

fn after_prompt(line: usize, text: &str) -> Result<&str> {
    let (prompt, rest) = text.trim_start().split_at(3);
    let mut letters = rest.chars();
    ensure!(letters.next().is_none_or(char::is_whitespace), "{line}: put a space after `{prompt}`");
    Ok(letters.as_str())
}

/// The name in a line such as `[sample]`.
fn heading(line: &str) -> Option<&str> {
    let name = line.split('#').next()?.trim().strip_prefix('[')?.strip_suffix(']')?.trim();
    let is_value = ["None", "True", "False", "inf", "nan"].contains(&name);
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_ ".contains(letter));
    (name.starts_with(char::is_alphabetic) && is_plain && !is_value).then_some(name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Each test's script, on one line.
    fn scripts(text: &str) -> Vec<String> {
        let file = Doctest::parse(text, "own").unwrap();
        let tests = (0..file.examples.len()).filter(|&index| file.examples[index].is_test);
        let script = |test| file.script(test, |_| false).unwrap().replace(">>> ", "").trim().replace('\n', "; ");
        tests.map(script).collect()
    }

    #[test]
    fn a_test_repeats_only_what_it_depends_on() {
        assert_eq!(scripts(">>> f(1)\n1\n>>> f(2)\n2\n"), ["f(1)", "f(2)"]);
        assert_eq!(
            scripts(">>> s = S()\n>>> t = 1\n>>> s.add(t)\n>>> s.pop()\n1\n>>> s.pop()\n0\n>>> s = S()\n>>> s\nS()"),
            ["s = S(); t = 1; s.add(t); s.pop()", "s = S(); t = 1; s.add(t); s.pop(); s.pop()", "s = S(); s"]
        );
        assert_eq!(
            scripts(">>> import random\n>>> random.seed(1)\n>>> f()\n3"),
            ["import random; random.seed(1); f()"]
        );
        assert_eq!(scripts(">>> x = [2]\n>>> sort(x)\n>>> x\n[2]"), ["x = [2]; sort(x)", "x = [2]; sort(x); x"]);
        assert_eq!(scripts(">>> f()\n2\n>>> g(_)\n3"), ["f()", "f(); g(_)"]);
        assert_eq!(scripts(">>> x = 1\n>>> g(f'{x}')\n3"), ["x = 1; g(f'{x}')"]);
    }

    #[test]
    fn calls_that_the_program_remembers_are_repeated_within_their_section() {
        assert_eq!(scripts(">>> n()\n1\n>>> n()\n2\n\n[other]\n>>> n()\n1"), ["n()", "n(); n()", "n()"]);
        assert_eq!(scripts(">>> add(5)\n>>> total()\n5"), ["add(5)", "add(5); total()"]);
    }

    #[test]
    fn a_heading_may_have_spaces_and_a_comment() {
        let file = Doctest::parse("[hidden tests]\n>>> f()\n1\n\n[ hard ]  # secret\n>>> f()\n1", "own").unwrap();
        assert_eq!(Vec::from_iter(file.examples.iter().map(|it| &it.section)), ["hidden tests", "hard"]);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, error) in [
            ("\n>>>f(1)\n1", "2: put a space after `>>>`"),
            ("  >>> f(1)\n1", "2: this line is indented less"),
            (">>> f(1)\n1\n[hard]\n>>> f(2)\n2", "3: put a blank line above [hard]"),
            (">>> f(1)\nTraceback (most recent call last):\n  ...", "1: this traceback names no exception"),
            ("[2nd, hard]\n>>> f(1)\n1", "1: this is no section's name"),
            (">>>\n1", "1: this `>>>` has output"),
        ] {
            let found = Doctest::parse(text, "own").err().unwrap().to_string();
            assert!(found.starts_with(error), "{found}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn every_example_keeps_its_line(text in r"((>>> |\.\.\. |  |\[a\]|)[a_=.(\[' я#]{0,5}\n){0,8}") {
            let Ok(file) = Doctest::parse(&text, "own") else { return Ok(()) };
            let code = file.code();
            for (index, example) in file.examples.iter().enumerate() {
                prop_assert!(code.lines().nth(example.line - 1).unwrap().starts_with(">>> "));
                prop_assert!(file.script(index, |_| false).unwrap().ends_with(&example.with_prompts()));
            }
        }
    }
}
