use proptest::prelude::*;
use serde_json::json;

use super::magics::without_magics;
use super::*;

#[test]
fn magics_and_shell_lines_become_comments() {
    for (cell, code) in [
        ("%matplotlib inline\n!echo it's (\na = 1\n%ls", "# %matplotlib inline\n# !echo it's (\na = 1\n# %ls\n"),
        ("if a:\n    !ls\nb", "if a:\n    pass  # !ls\nb\n"),
        ("!pip install \\\n  numpy\na", "# !pip install \\\n#   numpy\na\n"),
        ("files = !ls\nd['='] = %pwd", "files = []  # !ls\nd['='] = None  # %pwd\n"),
        ("%time a = f(1,\n% 2)\nif a:\n  b = %time  f()", "a = f(1,\n% 2)\nif a:\n  b = f()\n"),
        ("%timeit a = f()\n%env A=!b", "# %timeit a = f()\n# %env A=!b\n"),
        ("\n%%time\n%%capture out\na = 1", "\n# %%time\n# %%capture out\na = 1\n"),
        ("%%bash\nls\n\necho 'a", "# %%bash\n# ls\n\n# echo 'a\n"),
        ("math.sqrt??\n?len", "# math.sqrt??\n# ?len\n"),
        ("pip install numpy==2.0", "# pip install numpy==2.0\n"),
        ("  a = 1\n  if a:\n    b", "a = 1\nif a:\n  b\n"),
    ] {
        assert_eq!(without_magics(cell), code);
    }
}

#[test]
fn python_that_looks_like_a_magic_stays() {
    for cell in [
        "a = '''\n%d\n!\nwhy?\nb = !c\n'''\n",
        "a = (7\n  % 2\n  != 1)\n",
        "a = 7 \\\n% 2\n",
        "a = 'x\\\n%d' % 2\n",
        "a = [')', # )\n1\n% 2]\n",
        "a %= 2\nb = a != 1 # why?\nc = '%d'\n# d = !e\n",
        "a = \"\"\"\\\"\"\"\n%d\"\"\"\n",
        "ls = [1]\n",
        "cd += 1\n",
    ] {
        assert_eq!(without_magics(cell), cell);
    }
}

#[test]
fn code_cells_are_taken_in_order_and_their_lines_traced_back() {
    let cells = json!([
        {"cell_type": "markdown", "source": ["# Sum"], "attachments": {"a.png": {"image/png": "AAAA"}}},
        {"cell_type": "code", "execution_count": 9, "source": ["a = 1\r\n", "b = 2"], "outputs": [{"text": "3"}]},
        {"cell_type": "raw", "source": "no code"},
        {"cell_type": "code", "execution_count": 1, "source": "print(a + b)\n"},
    ]);
    let script = to_script(format!("\u{feff}{}", json!({"cells": cells})).as_bytes()).unwrap();
    assert_eq!(script, "# ---- cell 2 ----\na = 1\nb = 2\n# ---- cell 4 ----\nprint(a + b)\n");
    let places = [3, 5, 6].map(|line| place_of(&script, line));
    assert_eq!(places, [Some(CellLine { cell: 2, line: 2 }), Some(CellLine { cell: 4, line: 1 }), None]);
    let version_3 = json!({"worksheets": [{"cells": [{"cell_type": "code", "input": ["a"]}]}]});
    assert_eq!(to_script(version_3.to_string().as_bytes()).unwrap(), "# ---- cell 1 ----\na\n");
}

#[test]
fn a_saved_output_may_hold_what_json_forbids() {
    let text =
        "{\"cells\": [{\"cell_type\": \"code\", \"outputs\": [\nNaN,\n-Infinity\n], \"source\": \"a = NaN\"\n}]}";
    assert_eq!(to_script(text.as_bytes()).unwrap(), "# ---- cell 1 ----\na = NaN\n");
}

#[test]
fn what_is_no_python_notebook_is_named() {
    for (text, reason) in [
        ("", "damaged"),
        ("print(1)", "as a .py file"),
        ("{\"cells\": [\n{\"cell_type\": \"co", "line"),
        ("{}", "no `cells`"),
        (r#"{"cells": [{"cell_type": "code"}]}"#, "cell 1 has no source"),
        (r#"{"cells": [{"cell_type": "code", "source": 1}]}"#, "source is not text"),
        (r#"{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}"#, "in R,"),
    ] {
        let error = to_script(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn every_line_keeps_its_place(cell in "([%!?='\"#()\\\\ \n\u{a0}aя]|%time |%%|ls){0,16}\n") {
        prop_assert_eq!(without_magics(&cell).matches('\n').count(), cell.matches('\n').count());
    }
}
