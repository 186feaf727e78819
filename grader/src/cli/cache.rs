use anyhow::{Context, Result};

use super::{Status, print};
use crate::cache::Cache;
use crate::text::printable;
use crate::units::Size;

/// Show where the cache is and how large, or clear it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  grader cache
  grader cache clear")]
pub struct Args {
    action: Option<CacheAction>,
}

#[derive(Clone, clap::ValueEnum)]
enum CacheAction {
    /// Remove every entry
    #[value(alias = "clean")]
    Clear,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let folder = Cache::default_folder().context("there is no home folder; set GRADER_CACHE_DIR")?;
        let cache = Cache::open(&folder, Size(u64::MAX))?;
        let (size, place) = (cache.size(), cache.location().to_string_lossy());
        match self.action {
            None => print(&format!("{size} in {}\n", printable(&place)))?,
            Some(CacheAction::Clear) => {
                cache.clear().and_then(|()| print(&format!("removed {size} from {}\n", printable(&place))))?
            }
        }
        Ok(Status::Fine)
    }
}
