use std::io::{Cursor, Read};

use anyhow::Result;
use proptest::prelude::*;

use super::*;
use crate::results::ProblemRecord;

/// Each student is `id` or `id=name`, with scores for camelot and chess: a number, `JE` or `-`.
fn results(students: &[(&str, [&str; 2])]) -> Results {
    let ids = ["camelot", "chess"];
    let entries = students.iter().flat_map(|(who, scores)| {
        let (id, name) =
            who.split_once('=').filter(|(id, _)| !id.is_empty()).map_or((*who, None), |(id, name)| (id, Some(name)));
        ids.iter().zip(scores).map(move |(problem, score)| SubmissionResult {
            student: id.into(),
            name: name.map(str::to_owned),
            problem: problem.to_string(),
            verdict: if *score == "-" { Verdict::Missing } else { score.parse().unwrap_or(Verdict::WrongAnswer) },
            score: score.parse().ok(),
            max_score: 100.0,
            ..SubmissionResult::default()
        })
    });
    let problem = |id: &str| ProblemRecord { id: id.into(), max_score: 100.0, ..ProblemRecord::default() };
    Results::new(ids.map(problem).into(), entries.collect())
}

fn fill(text: &str, column: Option<&str>, results: &Results, overwrite: bool) -> Result<(String, String)> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    let filled =
        Gradebook::read(file.path(), column, &["camelot".into(), "chess".into()], None)?.fill(results, overwrite)?;
    Ok((String::from_utf8(filled.bytes)?, filled.notes.join("\n")))
}

#[test]
fn missing_work_and_the_judges_failures_are_blank() {
    let results = results(&[("a", ["33.3333", "0"]), ("b=Б", ["100", "JE"]), ("c", ["-", "5"]), ("d", ["-", "-"])]);
    let expected =
        "\u{feff}student,name,camelot,chess,total,notes\na,,33.33,0,33.33,\nb,Б,100,,,chess: JE\nc,,,5,5,\nd,,,,,\n";
    assert_eq!(String::from_utf8(csv(&results).unwrap()).unwrap(), expected);
}

#[test]
fn a_workbook_holds_names_as_text_and_is_the_same_each_time() {
    let results = results(&[("=1+1", ["12.5", "-"])]);
    let bytes = xlsx(&results).unwrap();
    let mut zip = zip::ZipArchive::new(Cursor::new(&bytes)).unwrap();
    let mut read = |name| {
        let mut text = String::new();
        zip.by_name(name).unwrap().read_to_string(&mut text).unwrap();
        text
    };
    let sheet = read("xl/worksheets/sheet1.xml");
    assert!(sheet.contains("<v>12.5</v>") && !sheet.contains("<f>") && !sheet.contains("\"D2\""), "{sheet}");
    assert!(read("xl/sharedStrings.xml").contains("<t>=1+1</t>"));
    assert!(read("docProps/core.xml").contains("2000-01-01"));
}

#[test]
fn a_moodle_worksheet_in_another_language() {
    let sheet = |[a, b]: [&str; 2]| {
        format!(
            "\u{feff}Идентификатор,Име,Състояние,Група,Оценка,Максимална оценка,Промяна,Коментар\r\n\
             Участник 11,Ученик А,Предадено,7,{a},\"6,00\",Да,\"a, \"\"b\"\"\r\nc\"\r\n\
             Участник 12,Ученик Б,Предадено,7,{b},\"6,00\",Да,=1\r\n\
             Участник 13,Ученик В,Предадено,7,,\"6,00\",Да,\r\n\
             Участник 14,Ученик Г,Няма,7,,\"6,00\",Да,\r\n"
        )
    };
    let results =
        results(&[("11=Ученик А", ["50", "-"]), ("12", ["100", "100"]), ("13", ["100", "JE"]), ("99", ["1", "1"])]);
    let (filled, notes) = fill(&sheet(["", "\"5,00\""]), None, &results, false).unwrap();
    assert_eq!(filled, sheet(["\"1,5\"", "\"5,00\""]));
    for note in [
        "line 4 (12): kept 5,00, which differs from 6",
        "judge failed",
        "(Ученик Г): it matches nobody",
        "no row for 99",
    ] {
        assert!(notes.contains(note), "{notes}");
    }
    assert_eq!(fill(&sheet(["", "\"5,00\""]), None, &results, true).unwrap().0, sheet(["\"1,5\"", "6"]));
}

#[test]
fn rows_are_matched_by_team_login_or_name_and_never_by_a_chance_number() {
    let sheet = |[a, b, c, d, e]: [&str; 5]| {
        format!(
            "Identifier,Full name,Email address,Group,Grade,Maximum Grade\n\
             Participant 1,Student A,a@example.org,Team Red,{a},200.00\n\
             Participant 2,Student B,b@example.org,Team Red,{b},200.00\n\
             Participant 3,Student C,s3@example.org,,{c},200.00\n\
             Participant 4,Học Sinh,d@example.org,,{d},200.00\n\
             Participant 5,Student E,e@example.org,,{e},200.00\n"
        )
    };
    let results =
        results(&[("3=Team Red", ["1", "-"]), ("S3", ["2", "-"]), ("sinh_hoc", ["3", "-"]), ("5=Pupil X", ["4", "-"])]);
    assert_eq!(fill(&sheet([""; 5]), None, &results, false).unwrap().0, sheet(["1", "1", "2", "3", ""]));
}

#[test]
fn columns_may_be_moved_and_a_roster_may_have_renamed_the_student() {
    let sheet =
        |grade: &str| format!("Maximum Grade,Grade,Full name,Identifier\n200,{grade},Student A,Participant 11\n");
    let mut results = results(&[("11=Ученик Б", ["7", "-"])]);
    results.results[0].file = Some("Student A_11_assignsubmission_file/camelot.c".into());
    assert_eq!(fill(&sheet(""), None, &results, false).unwrap().0, sheet("7"));
}

#[test]
fn a_canvas_export_is_filled_in_the_right_column() {
    let sheet = |titles: &str, grades: &str| {
        format!(
            "Student;ID;SIS User ID;SIS Login ID;Section;{titles};Final Score\n;;;;;Manual Posting;;\n\
             \x20   Points Possible;;;;;10.00;20.00;(read only)\nA, Student;3143;;a;7a;{grades};0\n"
        )
    };
    let results = results(&[("3143=astudent", ["50", "100"])]);
    let (by_problem, by_week) = ("Chess (7);Camelot (8)", "Week 1 (7);Week 1 redo (8)");
    assert_eq!(fill(&sheet(by_problem, ";"), None, &results, false).unwrap().0, sheet(by_problem, "10;10"));
    assert_eq!(fill(&sheet(by_week, ";EX"), Some("week 1"), &results, false).unwrap().0, sheet(by_week, "7.5;EX"));
    assert_eq!(fill(&sheet(by_week, ";EX"), Some("8"), &results, false).unwrap().0, sheet(by_week, ";EX"));
    let error = format!("{:#}", fill(&sheet(by_week, ";"), None, &results, false).unwrap_err());
    assert!(error.contains("--gradebook-column: \"Week 1 (7)\", \"Week 1 redo (8)\""), "{error}");
}

#[test]
fn a_team_is_known_by_what_moodle_leaves_of_its_name() {
    let sheet = |[a, b, c]: [&str; 3]| {
        format!(
            "Identifier,Full name,Group,Grade,Maximum Grade\nParticipant 1,Student A,Team_1: A/B,{a},200\n\
             Participant 2,Student B,R&D,{b},200\nParticipant 3,Student C,O'Neil's,{c},200\n"
        )
    };
    let results = results(&[("7=Team 1 AB", ["1", "-"]), ("8=Ramp;D", ["2", "-"]), ("9=ONeils", ["3", "-"])]);
    assert_eq!(fill(&sheet([""; 3]), None, &results, false).unwrap().0, sheet(["1", "2", "3"]));
}

#[test]
fn a_login_is_not_a_namesakes_team() {
    let sheet = |grade: &str| {
        format!(
            "Identifier,Full name,Username,Grade,Maximum Grade\nP 1,Pupil A,pupil.a,,200\nP 2,Pupil A,pa2,{grade},200\n"
        )
    };
    assert_eq!(fill(&sheet(""), None, &results(&[("2=Pupil A", ["7", "-"])]), false).unwrap().0, sheet("7"));
}

#[test]
fn a_locked_row_is_listed_and_left() {
    for (headings, yes, no) in [
        ("Grade,Maximum Grade,Grade can be changed", "Yes", "No"),
        ("Note,Beste Note,Änderbar", "Ja", "Nein"),
        ("Nota,Gehienezkoa,Alda daiteke", "Bai", "Ez"),
    ] {
        let sheet = |a: &str| format!("Id,Name,Status,{headings}\nP 1,A,x,{a},200,{yes}\nP 2,B,x,,200,{no}\n");
        let (filled, notes) = fill(&sheet(""), None, &results(&[("1", ["1", "-"]), ("2", ["2", "-"])]), true).unwrap();
        assert_eq!(filled, sheet("1"));
        assert!(notes.contains("line 3 (2): 2 is not given, since Moodle has locked"), "{notes}");
    }
}

#[test]
fn numbers_that_a_spreadsheet_rewrote_are_read() {
    let sheet =
        |grade: &str| format!("Student,ID,Section,Week (7)\nPoints Possible,,,\"1,000.00\"\nA,101.0,x,{grade}\n");
    assert_eq!(fill(&sheet(""), None, &results(&[("101", ["100", "-"])]), false).unwrap().0, sheet("500"));
}

#[test]
fn what_is_no_gradebook_is_refused_with_the_cause() {
    let cases = [
        ("id,name\n1,A\n", "neither Moodle's"),
        ("Identifier,Full name,Grade,Scale\nParticipant 1,A,,\"Bad\nGood\"\n", "\"Point\""),
        ("Student,ID,Section,Week (7)\nA,1,x,\n", "no points possible"),
        ("Student,ID,Section,Week (7)\nPoints Possible,,,\"1,000\"\nA,1,x,\n", "write it as 1000"),
        ("PK\x03\x04", "CSV UTF-8"),
        ("\n", "is empty"),
    ];
    for (text, cause) in cases {
        let error = format!("{:#}", fill(text, None, &results(&[]), false).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn no_name_becomes_a_formula_or_an_escape(name in "[-=+@;,\" \t\r\n\x1ba]{1,8}") {
        let mut results = results(&[("a", ["1", "1"])]);
        results.results[0].name = Some(name);
        let bytes = csv(&results).unwrap();
        prop_assert!(!bytes.contains(&0x1b));
        for separator in *b",;" {
            let mut reader = ::csv::ReaderBuilder::new().delimiter(separator).flexible(true).from_reader(&bytes[..]);
            for record in reader.records() {
                prop_assert!(!record.unwrap().iter().any(|cell| cell.trim_start().starts_with(['=', '+', '-', '@'])));
            }
        }
    }
}
