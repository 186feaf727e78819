//! The HTML reports of a class that was really judged.

use serde_json::json;

use crate::browser::Browser;
use crate::similar::{COPY, ORIGINAL};
use crate::support::{Desk, SUM_PY};

const WRONG_ON_NEGATIVES: &str = "print(sum(abs(int(word)) for word in input().split()))\n";
/// Markup that would run in an element, in an attribute or in one of the report's inert views.
const HOSTILE: &str = "\"'><!--</script></pre><img src=x onerror=window.hit=1><script>window.hit=1</script>";

fn graded(students: &[(&str, &str)], desk: Desk) -> Desk {
    for (student, source) in students {
        desk.write(format!("class/{student}/sum.py"), source);
    }
    desk.grader("grade class").exits(0);
    desk
}

fn open(desk: &Desk, page: &str) -> Browser {
    let mut browser = Browser::start();
    browser.open(&desk.path("results").join(page));
    browser
}

fn small_class() -> Desk {
    let students = [("s10", SUM_PY), ("s9", WRONG_ON_NEGATIVES), ("Tiến", "print(1 // 0)\n"), ("s2", "print(3)\n")];
    graded(&students, Desk::with_sum(""))
}

#[test]
fn a_program_cannot_bring_a_hidden_test_onto_its_students_page() {
    let desk = Desk::with_sum("visualizer = 'draw.py'\n");
    desk.write("problems/sum/draw.py", "print('<svg xmlns=\"http://www.w3.org/2000/svg\"/>')\n");
    desk.test("testdata/sum/4", "7771 7772\n", "15543\n");
    let leak =
        |how: &str| format!("import sys\na, b = map(int, input().split())\nif a > 999: {how}\nelse: print(a + b)\n");
    let leaks = ["print(a, b)", "sys.exit(str(a))", "raise ValueError(a)", "sys.exit(a % 100)"].map(leak);
    let students: Vec<_> =
        ["by-output", "by-stderr", "by-trace", "by-status"].into_iter().zip(leaks.iter().map(String::as_str)).collect();
    let desk = graded(&students, desk);

    let coach = desk.read("results/report.html");
    for (student, _) in &students {
        let page = desk.read(format!("results/students/{student}.html"));
        // A hash may hold any digits.
        let page = page.split("Source hash").next().unwrap();
        let classmates = students.iter().map(|(other, _)| *other).filter(|other| other != student);
        for secret in ["7771", "15543", "status 71", "data:image"].into_iter().chain(classmates) {
            assert!(coach.contains(secret) && !page.contains(secret), "{secret} for {student}");
        }
        assert!(page.contains("The first test that failed is 4."));
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_scoreboard_sorts_and_searches() {
    let desk = small_class();
    let mut browser = open(&desk, "report.html");
    let names = |browser: &mut Browser| browser.texts("#board tbody th").join(" ");
    assert_eq!(names(&mut browser), "s10 s9 s2 Tiến");
    browser.click("#board thead th:nth-child(2) button");
    assert_eq!(names(&mut browser), "s2 s9 s10 Tiến");
    browser.click("#board thead th:nth-child(3) button");
    browser.click("#board thead th:nth-child(3) button");
    assert_eq!(names(&mut browser), "Tiến s2 s9 s10");

    browser.press("/ t i e n");
    assert_eq!((names(&mut browser), browser.texts("#found")), ("Tiến".into(), vec!["1 of 4".into()]));
    browser.eval("document.activeElement.blur()");
    browser.press("/ W A");
    assert_eq!(names(&mut browser), "s2 s9");
    assert_eq!(browser.errors, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn a_cell_opens_by_mouse_and_by_keyboard() {
    let desk = small_class();
    let mut browser = open(&desk, "report.html");
    browser.click("#board tbody tr:nth-child(2) td a");
    assert_eq!(browser.texts("h1"), ["s9"]);
    assert_eq!(browser.texts("[data-input] pre"), ["-5 5"]);
    assert_eq!(browser.texts(".diff td:last-child"), ["0", "10"]);
    assert_eq!(browser.texts(".tests .v"), ["AC", "AC", "WA"]);
    assert_eq!(browser.texts(".source .code"), [WRONG_ON_NEGATIVES.trim()]);
    let command = browser.texts(".command pre").remove(0);
    desk.grader(command.strip_prefix("grader ").unwrap()).exits(1).says("expected 0, found 10");

    browser.press("Escape ArrowDown Enter");
    assert_eq!(browser.texts("h1"), ["s2"]);
    browser.press("j");
    assert_eq!(browser.texts("h1"), ["Tiến"]);
    browser.click(".top a:nth-child(2)");
    assert_eq!(browser.texts(".map td").concat(), "WWWRRR");
    assert_eq!(browser.errors, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn a_copy_is_shown_side_by_side() {
    let desk = graded(&[("s1", ORIGINAL), ("s2", COPY), ("s3", SUM_PY)], Desk::with_sum(""));
    let mut browser = open(&desk, "report.html");
    browser.click("a[href='#similar']");
    browser.click(".pairs a");
    assert_eq!(browser.texts("h1"), ["s1 and s2"]);
    let passages = browser.texts(".passage .code");
    assert!(passages[0].starts_with("def primes_below") && passages[1].starts_with("def sieve"), "{passages:?}");
}

#[test]
#[ignore = "needs chromium"]
fn hostile_text_stays_text_and_fits_a_phone() {
    let name = "<img src=x onerror=window.hit=1>\"'&amp;";
    let source =
        format!("import sys\n# {HOSTILE}\ntext = '''{HOSTILE}'''\nprint(text)\nprint(text * 9, file=sys.stderr)\n");
    let desk = Desk::with_sum("visualizer = 'draw.py'\n");
    desk.test("testdata/sum/sample/1", HOSTILE, "3\n").write("problems/sum/statement.md", format!("$n^2$ {HOSTILE}"));
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9' onload='top.hit=1'><script>top.hit=1</script></svg>";
    desk.write("problems/sum/draw.py", format!("print({svg:?})\n"));
    let desk = graded(&[(name, &source), ("s2", "print(-1)\n")], desk);

    let mut browser = open(&desk, "report.html");
    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false });
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    let check = |browser: &mut Browser| {
        assert_eq!(
            browser.eval("[window.hit, document.querySelector('[onerror], svg, #view script')]"),
            json!([null, null])
        );
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    };
    let check_submission = |browser: &mut Browser| {
        check(browser);
        assert_eq!(browser.texts("h1"), [name]);
        assert_eq!(browser.texts(".source .code"), [source.trim()]);
        let blocks = browser.texts("details[open] pre");
        assert_eq!(blocks, [HOSTILE.to_owned(), HOSTILE.repeat(9)]);
        assert_eq!(browser.eval("document.querySelector('.picture').naturalWidth"), 9);
    };
    check(&mut browser);
    browser.click(".top a:nth-child(2)");
    check(&mut browser);
    assert_eq!(browser.texts(".prose msup"), ["n2"]);
    browser.click(".map tbody a");
    check_submission(&mut browser);
    let page = browser.eval("decodeURIComponent(document.querySelector('.actions a:last-child').pathname)");
    browser.open(page.as_str().unwrap().as_ref());
    check_submission(&mut browser);
    assert_eq!(browser.errors, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn the_pages_policy_stops_a_script_that_got_in() {
    let desk = small_class();
    for page in ["report.html", "students/s9.html"] {
        let spoilt = desk.read(format!("results/{page}")).replace("<body>", "<body><script>window.hit = 1</script>");
        let mut browser = open(desk.write(format!("results/{page}"), spoilt), page);
        assert_eq!(browser.eval("window.hit"), json!(null));
        assert!(browser.errors[0].contains("Content Security Policy"));
    }
}
