use std::io::Cursor;
use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use tempfile::TempDir;
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::*;

/// An uncompressed zip. Contents that start with `->` make a link.
fn zip_of(entries: &[(&str, &str)]) -> Vec<u8> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::from_date_and_time(2024, 1, 2, 3, 4, 6).unwrap());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in entries {
        if let Some(target) = contents.strip_prefix("->") {
            zip.add_symlink(*name, target, options).unwrap();
        } else {
            zip.start_file(*name, options.unix_permissions(if contents.starts_with("#!") { 0o4755 } else { 0 }))
                .unwrap();
            zip.write_all(contents.as_bytes()).unwrap();
        }
    }
    zip.finish().unwrap().into_inner()
}

fn patched(mut bytes: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    while let Some(at) = memchr::memmem::find(&bytes, from) {
        bytes[at..at + to.len()].copy_from_slice(to);
    }
    bytes
}

struct Scratch(TempDir);

impl Scratch {
    fn with(zip: &[u8]) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("a.zip"), zip).unwrap();
        Self(folder)
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("1/2/3/out").join(name)
    }

    fn unpack(&self, links: Links) -> Result<Vec<String>> {
        unpack(&self.0.path().join("a.zip"), &self.path(""), links)
    }

    fn unpack_readable(&self, limits: ZipLimits) -> Result<Vec<Skipped>> {
        unpack_readable(&self.0.path().join("a.zip"), &self.path(""), Links::Skip, limits, None, |_| true)
            .map(|unpacked| unpacked.skipped)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

#[test]
fn keeps_folders_times_and_the_right_to_run() {
    let scratch = Scratch::with(&zip_of(&[("win\\in.txt", "1"), ("/top/./Иван.txt", "2"), ("run", "#!/bin/sh")]));
    assert_eq!(scratch.unpack(Links::Skip).unwrap(), [""; 0]);
    assert_eq!([scratch.read("win/in.txt"), scratch.read("top/Иван.txt")], ["1", "2"]);
    let metadata = |name| fs::metadata(scratch.path(name)).unwrap();
    assert_eq!(metadata("run").permissions().mode() & 0o7700, 0o700);
    assert_eq!(metadata("win/in.txt").permissions().mode() & 0o7700, 0o600);
    assert_eq!(metadata("run").modified().unwrap(), SystemTime::UNIX_EPOCH + Duration::from_secs(1_704_164_646));
}

#[test]
fn a_name_that_is_not_utf8_is_read_as_the_format_says() {
    let scratch = Scratch::with(&patched(zip_of(&[("cafX.txt", "1")]), b"cafX", b"caf\x82"));
    scratch.unpack(Links::Skip).unwrap();
    assert_eq!(scratch.read("café.txt"), "1");
}

#[test]
fn the_last_of_one_name_counts_and_the_others_are_named() {
    let zip = zip_of(&[("first", "old"), ("again", "new"), ("a/b", "old"), ("a\\b", "new")]);
    let scratch = Scratch::with(&patched(zip, b"again", b"first"));
    assert_eq!(scratch.unpack(Links::Skip).unwrap(), [format!("first: {REPLACED}"), format!("a/b: {REPLACED}")]);
    assert_eq!([scratch.read("first"), scratch.read("a/b")], ["new", "new"]);
}

#[test]
fn links_are_made_only_when_asked_and_only_inward() {
    let zip = zip_of(&[("data/1.in", "1"), ("more/1.in", "->../data/1.in"), ("up", "->../x"), ("top", "->/x")]);
    let scratch = Scratch::with(&zip);
    assert_eq!(scratch.unpack(Links::KeepInside).unwrap().len(), 2);
    assert_eq!(scratch.read("more/1.in"), "1");
    let scratch = Scratch::with(&zip);
    assert_eq!(scratch.unpack(Links::Skip).unwrap().len(), 3);
    assert!(!WalkDir::new(scratch.path("")).into_iter().any(|entry| entry.unwrap().path_is_symlink()));
}

#[test]
fn a_damaged_or_encrypted_file_fails_a_package_and_is_listed_in_a_salvage() {
    let zip = zip_of(&[("bad", "payload"), ("good", "1")]);
    let mut locked = zip.clone();
    let directory = memchr::memmem::find(&zip, b"PK\x01\x02").unwrap();
    locked[6] |= 1;
    locked[directory + 8] |= 1;
    let mut understated = zip.clone();
    understated[22] = 1;
    understated[directory + 24] = 1;
    for (zip, cause) in
        [(patched(zip, b"payload", b"garbage"), "damaged"), (locked, "encrypted"), (understated, "damaged")]
    {
        let error = format!("{:#}", Scratch::with(&zip).unpack(Links::Skip).unwrap_err());
        assert!(error.contains(&format!("bad: it is {cause}")), "{error}");
        let scratch = Scratch::with(&zip);
        assert!(scratch.unpack_readable(ZipLimits::PACKAGE).unwrap()[0].lost);
        assert_eq!(scratch.read("good"), "1");
        assert!(!scratch.path("bad").exists());
    }
}

#[test]
fn limits_are_checked_before_anything_is_written() {
    let scratch = Scratch::with(&zip_of(&[("a", "12345"), ("b", "123")]));
    for limits in [ZipLimits { total: Size(7), ..ZipLimits::PACKAGE }, ZipLimits { entries: 1, ..ZipLimits::PACKAGE }] {
        assert!(scratch.unpack_readable(limits).unwrap_err().to_string().contains("the limit"));
        assert!(!scratch.path("").exists());
    }
    assert_eq!(scratch.unpack_readable(ZipLimits { each: Size(4), ..ZipLimits::PACKAGE }).unwrap()[0].name, "a");
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    /// Paths rise at most three folders, so even a failure stays within the scratch folder.
    #[test]
    fn nothing_is_written_or_reached_outside(
        entries in prop::collection::btree_map(r"((a|b|\.\.?)[/\\]){0,2}[abc]", r"x|->((a|b|\.\.?)/){0,2}(a|c|\.\.?)", 1..5),
    ) {
        let entries: Vec<_> = entries.iter().map(|(name, contents)| (name.as_str(), contents.as_str())).collect();
        let scratch = Scratch::with(&zip_of(&entries));
        let _ = scratch.unpack(Links::KeepInside);
        let out = scratch.path("").canonicalize().unwrap();
        for entry in WalkDir::new(scratch.0.path().canonicalize().unwrap().join("1")) {
            let path = entry.unwrap().into_path();
            if !out.starts_with(&path) {
                prop_assert!(path.starts_with(&out));
                prop_assert!(path.canonicalize().ok().is_none_or(|real| real.starts_with(&out)));
            }
        }
    }
}
