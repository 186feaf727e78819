//! Programs get the libraries that the coach has, and no cached result outlives a change to them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

fn verdict(desk: &Desk, file: &str) -> String {
    let mut command = desk.command(&format!("run {file} --test 1 --no-explain --format json"));
    let ran: Ran = command.env("PYTHONUSERBASE", desk.path("../user")).output().unwrap().into();
    ran.entry()["verdict"].as_str().unwrap().to_owned()
}

/// Where `pip install --user` puts libraries.
fn user_site(desk: &Desk) -> PathBuf {
    let mut python = Command::new("python3");
    let output =
        python.args(["-m", "site", "--user-site"]).env("PYTHONUSERBASE", desk.path("../user")).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[test]
fn a_python_library_is_seen_as_it_comes_changes_and_goes() {
    let desk = Desk::with_sum("");
    let site = user_site(&desk);
    desk.write("a.py", "from school.maths import answer\nprint(answer.IS)");
    assert_eq!(verdict(&desk, "a.py"), "RE");
    desk.write(site.join("school/maths/answer.py"), "IS = 3");
    assert_eq!(verdict(&desk, "a.py"), "AC");
    desk.write(site.join("school/maths/answer.py"), "IS = 4");
    assert_eq!(verdict(&desk, "a.py"), "WA");

    // Once pip has installed it, its record shows an upgrade.
    desk.write(site.join("school-1.dist-info/RECORD"), "school/maths/answer.py,,\n");
    assert_eq!(verdict(&desk, "a.py"), "WA");
    desk.write(site.join("school/maths/answer.py"), "IS = 3");
    fs::rename(site.join("school-1.dist-info"), site.join("school-2.dist-info")).unwrap();
    assert_eq!(verdict(&desk, "a.py"), "AC");

    fs::set_permissions(site.join("school"), Permissions::from_mode(0o700)).unwrap();
    assert_eq!(verdict(&desk, "a.py"), "AC", "it was installed under a strict umask");
    fs::remove_dir_all(site.join("school")).unwrap();
    assert_eq!(verdict(&desk, "a.py"), "RE");
}

#[test]
fn a_header_is_seen_as_it_comes_and_changes() {
    let desk = Desk::with_sum("");
    let include = desk.root.with_file_name("include");
    let compile = format!("['gcc', '-I', {include:?}, '-o', 'program', '{{sources}}']");
    desk.write("judge.toml", format!("[languages.c]\ncompile = {compile}\nexpose = [{include:?}]"));
    desk.write("a.c", "#include <stdio.h>\n#include <school/answer.h>\nint main() { printf(\"%d\", ANSWER); }");
    assert_eq!(verdict(&desk, "a.c"), "CE");
    desk.write(include.join("school/answer.h"), "#define ANSWER 3");
    assert_eq!(verdict(&desk, "a.c"), "AC");
    desk.write(include.join("school/answer.h"), "#define ANSWER 4");
    assert_eq!(verdict(&desk, "a.c"), "WA");
}
