//! No path, link or setting of a problem leads out of its folder.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Disk, names};

const LEAVES: &str = "leads out of the problem's folder";

#[test]
fn no_path_in_a_package_leads_out_of_it() {
    let polygon = "<problem><judging><testset name='tests'/></judging>\
                   <assets><checker><source path='../canary.py'/></checker></assets></problem>";
    let packages: [&[(&str, &str)]; 4] = [
        &[("p/problem.toml", "checker = '../canary.py'")],
        &[("p/problem.toml", "[harness.python]\nfiles = '../canary.py'")],
        &[("p/task.yaml", ""), ("p/gen/GEN", "#COPY: ../canary.py")],
        &[("p/problem.xml", polygon)],
    ];
    for files in packages {
        let disk = Disk::with(files);
        disk.write("canary.py", "");
        disk.refuses("p", LEAVES);
    }
}

#[test]
fn no_link_in_a_package_leads_out_of_it() {
    for (marker, link, target) in [
        ("problem.toml", "1.in", "canary/1.in"),
        ("problem.toml", "more", "canary"),
        ("problem.yaml", "data", "canary"),
        ("problem.yaml", "data/secret/1.in", "canary/1.in"),
        ("problem.yaml", "output_validator/helper.h", "canary/1.in"),
        ("task.yaml", "input/input0.txt", "canary/1.in"),
    ] {
        let disk = Disk::with(&[(&format!("p/{marker}"), ""), ("p/1.ans", "")]);
        disk.add_tests("canary", &["1", "secret/1"]);
        let link = disk.path(&format!("p/{link}"));
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(disk.path(target), link).unwrap();
        disk.refuses("p", LEAVES);
    }
}

#[test]
fn links_inside_are_followed_unless_they_loop() {
    let disk = Disk::with(&[]);
    disk.add_tests("p", &["a/1"]);
    symlink("a", disk.path("p/b")).unwrap();
    assert_eq!(names(&disk.load("p").unwrap()), ["a/1", "b/1"]);
    symlink("..", disk.path("p/a/up")).unwrap();
    disk.refuses("p", "is a link in a loop");
}

#[test]
fn only_the_workspaces_own_folders_may_name_a_cargo_package() {
    let config = "reference = { cargo = 'solver' }";
    let disk = Disk::with(&[
        ("judge.toml", ""),
        ("Cargo.toml", ""),
        ("problems/own/problem.toml", config),
        ("download/problem.toml", config),
        ("other/judge.toml", ""),
        ("other/Cargo.toml", ""),
        ("other/problems/p/problem.toml", config),
    ]);
    let mut zip = ZipWriter::new(File::create(disk.path("problems/zipped.zip")).unwrap());
    zip.start_file("wrapper/problem.toml", SimpleFileOptions::default()).unwrap();
    zip.write_all(config.as_bytes()).unwrap();
    zip.finish().unwrap();

    assert!(disk.load("own").unwrap().reference.is_some());
    for name in ["download", "other/problems/p", "zipped"] {
        disk.refuses(name, "may name a Cargo package");
    }
}
