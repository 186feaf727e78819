use serde_json::json;

use crate::support::{Desk, Ran, SUM_PY};

pub const ORIGINAL: &str = "
def primes_below(limit):
    is_prime = [True] * limit
    for number in range(2, limit):
        if is_prime[number]:
            for multiple in range(number * number, limit, number):
                is_prime[multiple] = False
    return [number for number in range(2, limit) if is_prime[number]]

def widest_gap(numbers):
    best = 0
    for left, right in zip(numbers, numbers[1:]):
        if right - left > best:
            best = right - left
    return best

print(widest_gap(primes_below(int(input().split()[0]))))
";
pub const COPY: &str = "
def gap(a):  # the answer
    m = 0
    for x, y in zip(a, a[1:]):
        if y - x > m: m = y - x
    return m
def sieve(n):
    ok = [True] * n
    for i in range(2, n):
        if ok[i]:
            for j in range(i * i, n, i): ok[j] = False
    return [i for i in range(2, n) if ok[i]]
print(gap(sieve(int(input().split()[0]))))
";

/// Each pair as its problem and students.
fn pairs(ran: Ran) -> Vec<String> {
    let pair =
        |pair: &serde_json::Value| format!("{} {} {}", pair["problem"], pair["students"][0], pair["students"][1]);
    ran.exits(0).json()["pairs"].as_array().unwrap().iter().map(|one| pair(one).replace('"', "")).collect()
}

/// Three students, of whom s3 copied `gap` from s1.
fn class(layout: &str) -> Desk {
    let desk = Desk::new();
    for (student, gap) in [("s1", ORIGINAL), ("s2", "print(2)"), ("s3", COPY)] {
        for (problem, source) in [("gap", gap), ("sum", SUM_PY)] {
            desk.write(format!("class/{}", layout.replace('S', student).replace('P', problem)), source);
        }
    }
    desk
}

#[test]
fn a_copy_is_found_with_no_workspace() {
    let desk = class("S/P.py");
    let document = desk.grader("similar class --format json").exits(0).json();
    assert_eq!((&document["version"], &document["pairs"][0]["students"]), (&json!(1), &json!(["s1", "s3"])));
    assert!(document["pairs"][0]["score"].as_f64().unwrap() > 0.8 && document["pairs"][1].is_null());
    desk.grader("similar class")
        .exits(0)
        .says("s1 and s3")
        .says("gap.py:2-8 and gap.py:7-12")
        .says("6 submissions for gap, sum");
}

#[test]
fn problems_are_told_from_the_layout() {
    assert_eq!(pairs(class("S/P/main.py").grader("similar class --format json")), ["gap s1 s3"]);
    assert_eq!(
        pairs(class("x/S/P.py").grader("similar class --format json --pattern 'x/{student}/{problem}.*'")),
        ["gap s1 s3"]
    );
    assert_eq!(pairs(class("P/S.py").grader("similar class --format json -p gap -p sum")), ["gap s1 s3"]);
    let contest = Desk::new();
    for (file, source) in [("s1/A.py", ORIGINAL), ("s1/B.py", SUM_PY), ("s2/A.py", COPY), ("s2/B.py", SUM_PY)] {
        contest.write(format!("class/{file}"), source);
    }
    assert_eq!(pairs(contest.grader("similar class --format json")), ["a s1 s2"]);
    let flat = Desk::new();
    flat.write("class/s1.py", ORIGINAL).write("class/s2.py", COPY);
    assert_eq!(pairs(flat.grader("similar class --format json")), ["assignment s1 s2"]);
}

#[test]
fn one_problem_can_be_chosen() {
    let ran = class("S/P.py")
        .grader("similar class --problem sum")
        .exits(0)
        .says("3 submissions for sum: 3 are identical to another, but too short");
    assert_eq!(ran.stderr, "");
}

#[test]
fn a_workspace_names_the_problems() {
    let desk = Desk::with_sum("");
    desk.write("class/a/first.py", ORIGINAL).write("class/b/second.py", COPY);
    assert_eq!(pairs(desk.grader("similar class --format json")), ["sum a b"]);
    desk.grader("similar class --problem sun").exits(2).says("sum");
}

#[test]
fn starter_code_is_discounted() {
    let desk = class("S/P.py");
    desk.write("handout.py", ORIGINAL).grader("similar class --starter handout.py").exits(0).says("No other pair");
    desk.grader("similar class --starter nowhere.py").exits(2).says("nowhere.py");
}

#[test]
fn a_copy_saved_on_windows_is_still_a_copy() {
    let text = format!("\u{feff}{}", COPY.replace('\n', "\r\n"));
    let desk = class("S/P.py");
    let clean = desk.grader("similar class --format json").stdout;
    for saved in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(desk.write("class/s3/gap.py", saved).grader("similar class --format json").stdout, clean);
    }
}

#[test]
fn an_empty_class_is_an_error() {
    Desk::new().write("class/notes.pdf", "").grader("similar class").exits(2).says("nothing to compare in class");
}
