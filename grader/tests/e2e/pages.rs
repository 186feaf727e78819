//! The HTML reports of a class that was really judged.

use serde_json::json;

use crate::browser::Browser;
use crate::similar::{COPY, ORIGINAL};
use crate::support::{Desk, Ran, SUM_CPP, SUM_PY};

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

/// Presses Esc, and waits for the view that it leads to.
fn go_back(browser: &mut Browser) {
    let title = browser.eval("document.title");
    browser.press("Escape");
    browser.wait_for(&format!("document.title != {title}"));
}

/// Forty students, of whom two share a name, and eight problems with long titles. Student `n` fails problem `n % 8`.
fn large_class() -> Desk {
    let desk = Desk::new();
    let mut roster = "id,name\n".to_owned();
    for student in 0..40 {
        let name = match student {
            0 | 1 => "Maria Guadalupe Fernández de la Concepción".to_owned(),
            2 => "Łukasz Ødegård".to_owned(),
            _ => format!("Student {student}"),
        };
        roster += &format!("u{student},{name}\n");
        for problem in 0..8 {
            let answer = u8::from(student % 8 != problem);
            desk.write(format!("class/u{student}/p{problem}"), format!("#!/bin/sh\necho {answer}"));
        }
    }
    for problem in 0..8 {
        desk.write(
            format!("problems/p{problem}/problem.toml"),
            format!("title = 'Longest increasing subsequence {problem}'"),
        );
        desk.test(&format!("testdata/p{problem}/a"), "1", "1").test(&format!("testdata/p{problem}/b"), "2", "1");
    }
    desk.write("judge.toml", "").write("roster.csv", roster).grader("grade class --roster roster.csv").exits(0);
    desk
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

    go_back(&mut browser);
    browser.press("ArrowDown Enter");
    assert_eq!(browser.texts("h1"), ["s2"]);
    browser.press("j");
    assert_eq!(browser.texts("h1"), ["Tiến"]);
    browser.click(".top a:nth-child(2)");
    assert_eq!(browser.texts(".map td").concat(), "WWWRRR");
    assert_eq!(browser.errors, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn a_search_finds_plain_words_and_the_keys_follow_its_matches() {
    let desk = large_class();
    let mut browser = open(&desk, "report.html");
    browser.press("/ l u k a s z");
    assert_eq!(browser.texts("#board tbody th small"), ["u2"]);
    browser.eval("document.activeElement.blur()");
    browser.press("/ w r o n g Enter");
    assert_eq!(browser.texts("#found"), ["40 of 40"]);
    assert_eq!(browser.texts(":focus .v"), ["WA"]);
    browser.press("j");
    assert_eq!(browser.texts(":focus .v"), ["WA"]);
    let mut seen = Vec::new();
    for key in ["Enter", "j", "j", "k"] {
        browser.press(key);
        assert_eq!(browser.texts(".facts .v"), ["WA"]);
        seen.push(browser.texts("h1 small").concat());
    }
    assert!(seen[0] != seen[1] && seen[1] != seen[2] && seen[1] == seen[3], "{seen:?}");
    go_back(&mut browser);
    assert_eq!(browser.texts("h1"), ["Class results"]);
    assert_eq!(browser.errors, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn the_sort_the_search_and_the_theme_outlast_a_visit_to_another_page() {
    let desk = small_class();
    let mut browser = open(&desk, "report.html");
    browser.click("#board thead th:nth-child(2) button");
    browser.click("#theme");
    browser.press("/ W A");
    for page in ["students/s9.html", "report.html"] {
        browser.open(&desk.path("results").join(page));
    }
    assert_eq!(browser.texts("#board tbody th"), ["s2", "s9"]);
    assert_eq!(browser.eval("[search.value, document.documentElement.style.colorScheme]"), json!(["WA", "dark"]));
}

#[test]
#[ignore = "needs chromium"]
fn a_square_of_the_map_opens_its_test_and_going_back_keeps_the_place() {
    let desk = large_class();
    let mut browser = open(&desk, "report.html");
    browser.click(".top a:nth-child(9)");
    assert_eq!(browser.eval("(map => map.scrollHeight <= map.clientHeight)(document.querySelector('.map'))"), true);
    browser.eval("document.querySelector('.map tbody tr:last-child').scrollIntoView()");
    let square = ".map tbody tr:last-child td:last-child a";
    browser.wait_for(&format!("!!document.querySelector('{square}')"));
    assert_eq!(browser.eval(&format!("document.querySelector('{square}').title")), "Student 39, test b: wrong answer");
    let place = browser.eval("scrollY");
    assert!(place.as_f64() > Some(300.0), "{place}");

    browser.click(square);
    assert_eq!(browser.texts("h1 small"), ["u39"]);
    assert_eq!(browser.texts(".chosen td:first-child"), ["b"]);
    browser.press("k");
    go_back(&mut browser);
    assert_eq!(browser.texts("h1"), ["Longest increasing subsequence 7"]);
    assert_eq!(browser.eval("scrollY"), place);
    assert_eq!(browser.errors, [""; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn eight_problems_and_long_names_fit_a_laptop_and_a_printed_page() {
    let desk = large_class();
    let mut browser = open(&desk, "report.html");
    browser.press("/ m a r i a");
    let parts = "[...document.querySelectorAll('.top a, #board tr:not([hidden]) > *')]";
    let is_whole = "one => one.getBoundingClientRect().right <= innerWidth && one.scrollWidth <= one.clientWidth";
    assert_eq!(browser.eval(&format!("{parts}.every({is_whole})")), true);
    assert_eq!(browser.eval("(frame => frame.scrollWidth <= frame.clientWidth)(board.parentElement)"), true);

    browser.call("Emulation.setEmulatedMedia", json!({ "media": "print" }));
    assert_eq!(browser.texts("#filtered"), ["Filtered by “maria”: 2 of 40 students."]);
    assert_eq!(browser.eval("getComputedStyle(board.tHead).display"), "table-header-group");
    browser.call("Emulation.setEmulatedMedia", json!({ "media": "screen" }));
    browser.click(".top a:nth-child(2)");
    let mut namesakes = browser.texts(".map tbody th a");
    namesakes.retain(|name| name.starts_with("Maria"));
    assert!(namesakes[0].ends_with("(u1)") && namesakes[1].ends_with("(u0)"), "{namesakes:?}");
}

#[test]
#[ignore = "needs chromium"]
fn an_enlarged_picture_closes_on_a_click_and_on_escape() {
    let desk = Desk::with_sum("visualizer = 'draw.py'\n");
    desk.write("problems/sum/draw.py", "print('<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 9 9\"/>')\n");
    desk.test("testdata/sum/sample/1", "1 1\n", "2\n");
    let desk = graded(&[("s1", "print(-1)\n"), ("s2", SUM_PY)], desk);
    let check = |browser: &mut Browser| {
        let is_large = "document.querySelector('.picture').offsetWidth > 600";
        assert_eq!(browser.eval("document.querySelector('.picture').offsetWidth > 100"), true);
        for expected in [true, false, true] {
            browser.click(".picture");
            assert_eq!(browser.eval(is_large), expected);
        }
        browser.press("Escape");
        assert_eq!((browser.eval(is_large), browser.texts("h1")), (false.into(), vec!["s1".into()]));
    };
    let mut browser = open(&desk, "report.html");
    browser.click("#board tbody tr:nth-child(2) td a");
    check(&mut browser);
    browser.open(&desk.path("results/students/s1.html"));
    check(&mut browser);
}

#[test]
fn a_students_page_has_no_jargon() {
    let desk = Desk::with_sum("[[group]]\nname = 'all'\ntests = ['*']\npoints = 100\nscoring = 'all'\n");
    let desk = graded(&[("s1", "print(-1)\n"), ("s2", SUM_PY)], desk);
    let page = desk.read("results/students/s1.html");
    for jargon in ["(default)", "tokens", "{folder}", "stdin/stdout", "</b> skipped"] {
        assert!(!page.contains(jargon), "{jargon}");
    }
    assert!(page.contains("Each test allows 1 s and 256 MiB") && page.contains("A skipped test was not run, since"));
}

#[test]
fn a_student_is_told_of_files_whatever_their_names() {
    let desk = Desk::with_sum("files = { input = 'a, b.in' }");
    let page = graded(&[("s1", SUM_PY), ("s2", SUM_PY)], desk).read("results/students/s1.html");
    assert!(page.contains("The program reads a, b.in or standard input, and writes standard output. Extra spaces"));
}

#[test]
fn an_interactive_samples_input_and_picture_are_for_the_coach_alone() {
    let desk = Desk::with_sum("interactor = 'interact.py'\nvisualizer = 'draw.py'\n");
    desk.write("problems/sum/interact.py", "exit(1)").write("problems/sum/draw.py", "print('<svg/>')");
    desk.test("testdata/sum/sample/1", "JURYONLY\n", "");
    let desk = graded(&[("s1", "print(1)\n"), ("s2", "print(2)\n")], desk);
    let (coach, student) = (desk.read("results/report.html"), desk.read("results/students/s1.html"));
    assert!(student.contains("Test sample/1") && student.contains("The program talks to the judge"));
    for secret in ["JURYONLY", "data:image"] {
        assert!(coach.contains(secret) && !student.contains(secret), "{secret}");
    }
}

#[test]
fn junit_keeps_names_and_messages_as_text() {
    let desk = Desk::with_sum("");
    desk.write("<a>\"&\x1b.py", "print('</failure>]]>\\0')");
    let output = desk.command("run -p sum --no-explain --format junit").arg("<a>\"&\x1b.py").output().unwrap();
    let ran = Ran::from(output).exits(1);
    let xml = roxmltree::Document::parse(&ran.stdout).unwrap();
    let first = |tag: &str| xml.descendants().find(|node| node.has_tag_name(tag)).unwrap();
    assert_eq!(first("testsuite").attribute("name"), Some(r#"<a>"&\x1b/sum"#));
    assert_eq!(["tests", "failures", "errors"].map(|key| first("testsuites").attribute(key).unwrap()), ["3", "3", "0"]);
    assert!(first("failure").text().unwrap().ends_with(r"found </failure>]]>\x00"), "{}", ran.stdout);
}

#[test]
fn an_older_standard_is_named_wherever_the_result_is_shown() {
    let desk = Desk::with_sum("");
    desk.write("class/s1/sum.cpp", format!("int concept;\n{SUM_CPP}")).write("class/s2/sum.py", SUM_PY);
    let words = "so it was judged under an older one: C++17 (-std=gnu++17).";
    desk.grader("run class/s1/sum.cpp").exits(0).says(words);
    desk.grader("grade class --format junit").exits(0).says(r#"name="older_standard" value="-std=gnu++17""#);
    assert!(desk.read("results/report.html").contains(words) && desk.read("results/students/s1.html").contains(words));
    assert!(!desk.read("results/students/s2.html").contains("older"));
}

#[test]
fn what_a_checker_tells_the_jury_is_shown_to_all_but_students() {
    let desk = Desk::new();
    desk.write("p/problem.yaml", "validation: custom").write("p/.timelimit", "1").test("p/data/sample/1", "1", "1");
    let checker = "import sys\nopen(sys.argv[3] + 'judgemessage.txt', 'w').write('JURYONLY')\nsys.exit(43)\n";
    desk.test("p/data/secret/1", "2", "2").write("p/output_validators/v/v.py", checker);
    desk.write("class/s1.py", "print(1)").write("class/s2.py", "print(2)");
    for command in ["run class/s1.py", "run class/s1.py --format junit", "grade class --explain"] {
        desk.grader(&format!("{command} --problem p")).says("JURYONLY");
    }
    assert!(desk.read("results/report.html").contains("JURYONLY"));
    assert!(!desk.read("results/students/s1.html").contains("JURYONLY"));
}

#[test]
fn github_is_given_no_more_annotations_than_it_shows() {
    let desk = Desk::with_sum("reference = 'ref.py'\n");
    desk.write("problems/sum/ref.py", SUM_PY);
    for test in 10..22 {
        desk.test(&format!("testdata/sum/{test}"), format!("{test} 0\n"), "0\n");
    }
    desk.test("testdata/sum/twin", "1 2\n", "3\n");
    let ran = Ran::from(desk.command("check").env("GITHUB_ACTIONS", "true").output().unwrap());
    let ran = ran.exits(1).says("::error title=grader check::3 more errors").says("::warning file=");
    assert_eq!(ran.stdout.matches("::error ").count(), 10);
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
