//! What a file's name says: which test it belongs to, and whether it is the input or the answer.

/// Of two files with one role in one test, the earlier word wins.
const INPUT_WORDS: [&str; 4] = ["in", "inp", "input", "inputs"];
const ANSWER_WORDS: [&str; 9] = ["ans", "answer", "out", "output", "sol", "ok", "expected", "answers", "outputs"];

/// The number is the place of its word among those above.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileRole {
    Input(usize),
    Answer(usize),
}

#[derive(Debug, PartialEq)]
pub struct TestFileName {
    pub test: String,
    pub role: FileRole,
}

/// The usual way: `NAME.in` beside `NAME.ans`, `NAME.out` or the like.
pub fn by_extension(path: &str) -> Option<TestFileName> {
    let (test, extension) = path.rsplit_once('.')?;
    Some(TestFileName { role: role_of(extension)?, test: test.to_owned() })
}

/// Every other way.
pub fn by_any_part(path: &str) -> Option<TestFileName> {
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    let (folder, folder_role) = without_role_folder(folder);
    let (stem, role) = by_file_name(file).or_else(|| Some((without_txt(file).to_owned(), folder_role?)))?;
    let (folder, role) = (folder.as_str(), folder_role.unwrap_or(role));
    let test = match (folder, stem.as_str()) {
        ("", "") => "1".to_owned(),
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{folder}/{stem}"),
    };
    Some(TestFileName { test, role })
}

fn role_of(word: &str) -> Option<FileRole> {
    let rank = |words: &[&str]| words.iter().position(|known| known.eq_ignore_ascii_case(word));
    rank(&INPUT_WORDS).map(FileRole::Input).or_else(|| rank(&ANSWER_WORDS).map(FileRole::Answer))
}

/// AtCoder's `in/NAME` and `out/NAME`.
fn without_role_folder(folder: &str) -> (String, Option<FileRole>) {
    let mut parts: Vec<&str> = folder.split('/').collect();
    // A folder `sol` holds solutions.
    let place = parts.iter().rposition(|part| role_of(part).is_some() && !["sol", "ok"].contains(part));
    let role = place.and_then(|place| role_of(parts.remove(place)));
    (parts.join("/"), role)
}

fn without_txt(file: &str) -> &str {
    file.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("txt")).map_or(file, |(stem, _)| stem)
}

fn by_file_name(file: &str) -> Option<(String, FileRole)> {
    let starts_with_digit = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let bare = without_txt(file);
    if let Some((stem, last)) = bare.rsplit_once('.') {
        // 1.in, task.01.sol, 1.in.txt
        if let Some(role) = role_of(last) {
            return Some((stem.to_owned(), role));
        }
        if last == "a" && is_number(stem) {
            return Some((stem.to_owned(), FileRole::Answer(0)));
        }
        if !starts_with_digit(last) {
            return None;
        }
        // I.1, task.in.1a, input.1.txt
        return match (stem, stem.rsplit_once('.')) {
            ("I" | "i", _) => Some((last.to_owned(), FileRole::Input(0))),
            ("O" | "o", _) => Some((last.to_owned(), FileRole::Answer(0))),
            (_, Some((task, word))) => Some((format!("{task}.{last}"), role_of(word)?)),
            (word, None) => Some((last.to_owned(), role_of(word)?)),
        };
    }
    // 01, whose answer is 01.a
    if is_number(file) {
        return Some((file.to_owned(), FileRole::Input(0)));
    }
    // input.txt, input1.txt, in_1.txt
    let (word, rest) = bare.split_at(bare.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(bare.len()));
    let number = rest.trim_start_matches(['_', '-']);
    if let Some(role) = role_of(word).filter(|_| starts_with_digit(number) || (rest.is_empty() && word != "sol")) {
        return Some((number.to_owned(), role));
    }
    // 1_in.txt
    let (stem, word) = bare.rsplit_once(['_', '-']).filter(|_| bare != file)?;
    Some((stem.to_owned(), role_of(word)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_layout_names_one_test_with_two_files() {
        for (input, answer, test) in [
            ("1.in", "1.out", "1"),
            ("large/03.in", "large/03.ans", "large/03"),
            ("tests/01", "tests/01.a", "tests/01"),
            ("I.7", "O.7", "7"),
            ("in/a01", "out/a01", "a01"),
            ("A/in/max_01.txt", "A/out/max_01.txt", "A/max_01"),
            ("in/1.in", "out/1.in", "1"),
            ("in/1.in", "out/1.out", "1"),
            ("input/input0.txt", "output/output0.txt", "0"),
            ("test/sample-1.in", "test/sample-1.out", "test/sample-1"),
            ("task.01.in", "task.01.sol", "task.01"),
            ("task.in.1a", "task.out.1a", "task.1a"),
            ("Test01/BAI1.INP", "Test01/BAI1.OUT", "Test01/BAI1"),
            ("3/input.txt", "3/output.txt", "3"),
            ("2_in.txt", "2_out.txt", "2"),
            ("2.in.txt", "2.ans.txt", "2"),
        ] {
            let (input, answer) = (by_any_part(input).unwrap(), by_any_part(answer).unwrap());
            assert!(matches!((input.role, answer.role), (FileRole::Input(_), FileRole::Answer(_))), "{test}");
            assert_eq!((input.test.as_str(), answer.test.as_str()), (test, test));
        }
    }

    #[test]
    fn other_files_belong_to_no_test() {
        for file in ["statement.pdf", "sol.cpp", "sol", "README", "notes.txt", "sol/fast.cpp", "index.txt", "v1.2"] {
            assert_eq!(by_any_part(file), None, "{file}");
        }
    }
}
