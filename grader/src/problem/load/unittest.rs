//! The test methods of a file for Python's unittest. Nothing is run: `Judge::prepare` has Python confirm the list.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::syntax::python::{self, Definition};

#[derive(Clone, Debug)]
pub struct TestMethod {
    pub class: String,
    pub name: String,
    /// They are those of a base class where it is inherited.
    pub lines: RangeInclusive<usize>,
}

#[derive(Default)]
struct Class {
    is_test_case: bool,
    methods: Vec<TestMethod>,
}

/// In the order of the file. An error is a line's number, and what is wrong there.
pub fn test_methods(text: &str) -> Result<Vec<TestMethod>, (usize, String)> {
    let statements = python::statements(text);
    let (mut classes, mut tests) = (HashMap::<&str, Class>::new(), Vec::new());
    let definitions = python::definitions(&statements);
    for definition in definitions.iter().filter(|definition| definition.is_class) {
        let mut class = Class::default();
        for method in python::definitions(definition.body) {
            if method.name.starts_with("test") && !method.is_class {
                class.methods.push(TestMethod { class: String::new(), name: method.name.into(), lines: method.lines });
            }
        }
        // Python would keep the last of two without a word, and so drop a test that its author counts on.
        let mut names = HashSet::new();
        if let Some(twin) = class.methods.iter().find(|method| !names.insert(method.name.clone())) {
            return Err((*twin.lines.start(), format!("this class has a `{}` already; rename one", twin.name)));
        }
        for base in bases(definition) {
            let Some(base) = classes.get(base) else {
                class.is_test_case |= !["object", "ABC", "Exception"].contains(&base);
                continue;
            };
            class.is_test_case |= base.is_test_case;
            class.methods.extend(base.methods.iter().filter(|method| names.insert(method.name.clone())).cloned());
        }
        if class.is_test_case {
            let own = |method: &TestMethod| TestMethod { class: definition.name.to_owned(), ..method.clone() };
            tests.extend(class.methods.iter().map(own));
        }
        if classes.insert(definition.name, class).is_some_and(|earlier| !earlier.methods.is_empty()) {
            let message = format!("there is a class `{}` already; rename one", definition.name);
            return Err((*definition.lines.start(), message));
        }
    }

    // Tests in pytest's style would silently count for nothing.
    for Definition { name, is_class, lines, .. } in &definitions {
        let is_used = || python::names(text).filter(|other| other == name).nth(1).is_some();
        let is_lost = classes.get(name).is_some_and(|class| !class.is_test_case && !class.methods.is_empty());
        if is_lost && !is_used() {
            return Err((*lines.start(), format!("`{name}` has tests, so derive it from unittest.TestCase")));
        }
        if !is_class && name.starts_with("test") && !is_used() {
            let cure = "make it a method of a class that derives from unittest.TestCase";
            return Err((*lines.start(), format!("unittest would not run `{name}`; {cure}")));
        }
    }
    Ok(tests)
}

/// The last part of each base's name.
fn bases<'a>(class: &Definition<'a>) -> Vec<&'a str> {
    let words: Vec<&str> = class.header.words().skip(3).take_while(|word| *word != ")").collect();
    let arguments = words.split(|word| *word == ",").filter(|_| class.header.words().nth(2) == Some("("));
    arguments.filter(|argument| !argument.contains(&"=")).filter_map(|argument| argument.last().copied()).collect()
}

/// The file with these methods emptied, and every other line in its place. A method that other code calls stays.
pub fn without<'a>(text: &str, methods: impl Iterator<Item = &'a TestMethod>) -> String {
    let statements = python::statements(text);
    let pairs = statements.iter().flat_map(|statement| statement.tokens.windows(2));
    let called: HashSet<&str> = pairs.filter(|pair| pair[0].text != "def").map(|pair| pair[1].text).collect();
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    for method in methods.filter(|method| !called.contains(method.name.as_str())) {
        let first = method.lines.start() - 1;
        let indent: String = lines[first].chars().take_while(|letter| [' ', '\t'].contains(letter)).collect();
        lines.iter_mut().take(*method.lines.end()).skip(first).for_each(|line| *line = "\n".to_owned());
        lines[first] = format!("{indent}pass\n");
    }
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "import unittest
class Shared:
    def test_a(self): pass
class One(Shared, unittest.TestCase, metaclass=type):
    text = '''
def test_text(self):
'''
    @patch('x',
  1)
    async def test_b(self):
        def test_inner(): pass
# a comment
        secret(1)
    def helper(self): pass
class Two(One):
    def test_a(self): pass
";

    #[test]
    fn methods_are_found_through_bases_and_not_in_strings() {
        let found = test_methods(FILE).unwrap();
        let names = Vec::from_iter(found.iter().map(|it| format!("{}.{} {:?}", it.class, it.name, it.lines)));
        assert_eq!(names, ["One.test_b 8..=13", "One.test_a 3..=3", "Two.test_a 16..=16", "Two.test_b 8..=13"]);
        let rest = without(FILE, found[..1].iter());
        assert!(!rest.contains("secret") && rest.lines().nth(13) == Some("    def helper(self): pass"), "{rest}");
    }
}
