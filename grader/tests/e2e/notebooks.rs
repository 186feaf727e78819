//! A Jupyter notebook is a Python submission.

use serde_json::{Value, json};

use crate::support::{Desk, assert_judge_error, assert_message, assert_verdict};

const READ: &str = "%matplotlib inline\n!pip install nothing\na, b = map(int, input().split())";

/// A title and then these code cells, each with this picture as its saved output.
fn notebook(code: &[&str], picture: &str) -> String {
    let output = json!({"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}});
    let mut cells = vec![json!({"cell_type": "markdown", "metadata": {}, "source": ["# Homework"]})];
    for code in code {
        let source: Vec<_> = code.split_inclusive('\n').collect();
        cells.push(json!({"cell_type": "code", "metadata": {}, "source": source, "outputs": [output]}));
    }
    format!("{:#}", json!({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}))
}

#[test]
fn its_code_cells_are_judged_whatever_else_it_holds() {
    let desk = Desk::with_sum("");
    let cells = [READ, "%%bash\nexit 1", "%%time\nfrom tools import add\n%time print(add(a, b))"];
    desk.write("tools.py", "def add(a, b): return a + b");
    let plain = desk.judge("a.ipynb", notebook(&cells, ""), "");
    assert_verdict(&plain, "AC");
    let with_pictures = desk.judge("a.ipynb", notebook(&cells, &"A".repeat(1 << 20)), "");
    assert_eq!((&with_pictures["tests"], &with_pictures["build"]), (&plain["tests"], &plain["build"]));
}

#[test]
fn errors_name_the_cell_and_its_line() {
    let desk = Desk::with_sum("");
    let result = desk.judge("My Sum.ipynb", notebook(&[READ, "c = 0\nprint(a // c)"], ""), "");
    assert_eq!([&result["diagnosis"]["cell"], &result["diagnosis"]["line"]], [3, 2]);
    desk.grader("run 'My Sum.ipynb'").says("Why: My Sum.ipynb, cell 3, line 2: ").says("\", cell 3, line 2, in");

    let result = desk.judge("b.ipynb", notebook(&[READ, "if a:\nprint(a)"], ""), "");
    assert_verdict(&result, "CE");
    assert_message(&result, "File \"b.ipynb\", cell 3, line 2");
    desk.write("c.ipynb", notebook(&[READ, "a + b"], "")).grader("run c.ipynb").says("only `print`");
    desk.write("d.ipynb", "{\"cells\": [").grader("run d.ipynb").exits(2).says("d.ipynb: it is a damaged notebook");
}

#[test]
fn a_class_may_hand_in_notebooks() {
    let desk = Desk::with_sum("");
    let (right, wrong) = (notebook(&[READ, "print(a + b)"], "PICTURE"), notebook(&[READ, "print(a // 0)"], "PICTURE"));
    desk.write("class/ann/sum.ipynb", &right).write("class/ann/.ipynb_checkpoints/sum-checkpoint.ipynb", &wrong);
    desk.write("class/bob/Untitled (1).ipynb", &wrong).write("class/bob/plot.png", b"\x89PNG");
    desk.write("class/cat/sum.ipynb", &right[..100]).write("class/dan/sum.py.ipynb", &right);
    desk.write("class/eve/sum.ipynb.py", crate::support::SUM_PY).write("class/fay/sum.ipynb.txt", &right);
    let results = desk.grader("grade class --explain --format json").json()["results"].take();
    let verdicts = Vec::from_iter(results.as_array().unwrap().iter().map(|result| result["verdict"].clone()));
    assert_eq!(Value::from(verdicts), json!(["AC", "RE", "JE", "AC", "AC", "AC"]));
    assert_judge_error(&results[2], "damaged notebook");

    let page = desk.read("results/report.html");
    assert!(page.contains("cell 3, line 1 of") && page.contains("<li class=\"fault\">print(a // <s>0</s>)"));
    assert!(!page.contains("PICTURE") && !page.contains("cell_type"));
}
