//! `grader accounts` and `grader backup`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::ValueEnum;

use super::options::DataFolder;
use super::{Status, print, print_bytes};
use crate::class::Roster;
use crate::course::Course;
use crate::database::Database;
use crate::report::terminal;
use crate::report::terminal::table::{self, Cell};
use crate::site::{make_missing_accounts, reset_account};
use crate::text::printable;
use crate::workspace::Workspace;

/// Make an account on the site for each student of the roster who has none, and print its password, once
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader accounts
  grader accounts --reset s07
  grader accounts --reset coach")]
pub struct Accounts {
    /// Give this student, or `coach`, a new password instead
    #[arg(long, value_name = "ID")]
    reset: Option<String>,
    /// How to print the accounts
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: AccountsFormat,
    #[command(flatten)]
    data: DataFolder,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum AccountsFormat {
    #[default]
    Text,
    Json,
}

/// Copy the site's database to a new file, also while the site runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader backup site-2027-01-15.db")]
pub struct Backup {
    /// The copy. To go back to it, name it site.db and put it alone in the data folder
    file: PathBuf,
    #[command(flatten)]
    data: DataFolder,
}

impl Accounts {
    pub fn run(self) -> Result<Status> {
        let workspace = Workspace::find(Path::new("."))?;
        let (folder, course) = (self.data.choose(&workspace)?.1, Course::of(&workspace)?);
        let encoding = course.assignment_ids().iter().find_map(|id| course.assignment(id).ok()?.encoding);
        let roster = Roster::read_any(course.roster()?.as_deref(), encoding)?;
        let accounts = match &self.reset {
            Some(id) => reset_account(&Database::create(&folder)?, roster.as_ref(), id)?,
            None => {
                let cure = "judge.toml names no roster; write `roster = \"roster.csv\"` at its top, with the columns id and name";
                make_missing_accounts(&Database::create(&folder)?, &roster.context(cure)?)?
            }
        };
        match self.format {
            AccountsFormat::Json => {
                print_bytes(format!("{:#}\n", serde_json::json!({ "accounts": accounts })).as_bytes())?
            }
            AccountsFormat::Text if accounts.is_empty() => {
                terminal::note("every student has an account; --reset ID gives one a new password")
            }
            AccountsFormat::Text => {
                let rows = accounts.iter().map(|it| [&*it.id, it.name.as_deref().unwrap_or_default(), &it.password]);
                let rows = [["id", "name", "password"]].into_iter().chain(rows).map(|row| row.map(Cell::left).into());
                print(&table::render(&Vec::from_iter(rows), 0, 2))?;
                terminal::note("only their hashes are kept, so these passwords cannot be shown again");
            }
        }
        Ok(Status::Fine)
    }
}

impl Backup {
    pub fn run(self) -> Result<Status> {
        let folder = self.data.choose(&Workspace::find(Path::new("."))?)?.1;
        ensure!(Database::exists_in(&folder), "{} holds no site; name its folder with --data", folder.display());
        ensure!(self.file.symlink_metadata().is_err(), "{} exists already; name a new file", self.file.display());
        Database::open(&folder)?.back_up(&self.file)?;
        terminal::note(&printable(&format!("the site's accounts and submissions are in {}", self.file.display())));
        Ok(Status::Fine)
    }
}
