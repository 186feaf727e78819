use super::*;
use crate::results::Verdict;

fn version_of(folder: &Path) -> usize {
    Connection::open(folder.join(FILE)).unwrap().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

/// The dump is of a site that had one account and one judged submission.
#[test]
fn a_database_of_version_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    Connection::open(folder.path().join(FILE)).unwrap().execute_batch(include_str!("version1.sql")).unwrap();
    let database = Database::open(folder.path()).unwrap();
    assert_eq!(version_of(folder.path()), MIGRATIONS.len());

    assert!(database.password_hash("s1").unwrap().unwrap().starts_with("$argon2id$"));
    let [submission] = &database.submissions().unwrap()[..] else { panic!("it has one submission") };
    assert_eq!(
        (&*submission.account, submission.assignment.as_deref(), &*submission.problem),
        ("s1", Some("hw"), "sum")
    );
    assert!(submission.sent > database.created().unwrap());
    assert_eq!(database.source(submission.id).unwrap().files["a.py"].bytes().unwrap(), b"print(3)\n");
    let judgement = submission.judgement.as_ref().unwrap();
    assert_eq!((judgement.verdict, judgement.score), (Verdict::WrongAnswer, Some(50.0)));
    let StoredResult { result, problem, .. } = database.result(judgement.id).unwrap().unwrap();
    assert_eq!(
        (result.first_failure().unwrap().failure.as_ref().unwrap().input.as_str(), problem.tests.len()),
        ("2 2\n", 2)
    );
}

#[test]
fn a_migration_that_fails_changes_nothing_and_one_that_works_keeps_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    Database::create(folder.path()).unwrap().set_password_hashes(&[("s1", "hash".to_owned())]).unwrap();
    let mut connection = connect(&folder.path().join(FILE)).unwrap();
    let with = |next: &'static str| [MIGRATIONS, &[next]].concat();
    assert!(migrate(&mut connection, &with("DELETE FROM accounts; nonsense")).is_err());
    assert_eq!(version_of(folder.path()), MIGRATIONS.len());
    migrate(&mut connection, &with("ALTER TABLE accounts ADD COLUMN note TEXT DEFAULT 'new'")).unwrap();
    let account = connection.query_one("SELECT password_hash || note FROM accounts", [], |row| row.get::<_, String>(0));
    assert_eq!(account.unwrap(), "hashnew");

    let error = format!("{:#}", Database::open(folder.path()).err().unwrap());
    assert!(error.contains("from a later release") && version_of(folder.path()) == MIGRATIONS.len() + 1, "{error}");
}

#[test]
fn another_programs_file_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(FILE);
    Connection::open(&path).unwrap().execute_batch("CREATE TABLE accounts (id)").unwrap();
    for cause in ["another program's database", "not a database"] {
        let before = std::fs::read(&path).unwrap();
        let error = format!("{:#}", Database::create(folder.path()).err().unwrap());
        assert!(error.contains(cause) && std::fs::read(&path).unwrap() == before, "{error}");
        std::fs::write(&path, "some notes of the coach's, which are long enough to have a header").unwrap();
    }
}
