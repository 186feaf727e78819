//! The libraries that Python programs commonly import, and that a machine may lack.

/// Each by its module, with the package that pip knows it as where that differs.
const WELL_KNOWN: &str = "numpy pandas scipy sympy matplotlib seaborn plotly networkx numba mpmath gmpy2 statsmodels \
    sortedcontainers more_itertools bitarray regex tabulate prettytable colorama termcolor rich tqdm pytz requests \
    openpyxl nltk pygame pytest torch tensorflow polars ipywidgets IPython:ipython sklearn:scikit-learn PIL:pillow \
    cv2:opencv-python yaml:pyyaml bs4:beautifulsoup4 dateutil:python-dateutil";
const LACK: (&str, &str) = ("it imports `", "`, a library that is not installed on the judge");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Library {
    pub module: &'static str,
    pub package: &'static str,
}

impl Library {
    pub fn all() -> impl Iterator<Item = Self> {
        let pairs = WELL_KNOWN.split_whitespace().map(|entry| entry.split_once(':').unwrap_or((entry, entry)));
        pairs.map(|(module, package)| Self { module, package })
    }

    pub fn named(module: &str) -> Option<Self> {
        Self::all().find(|library| library.module == module)
    }

    /// The message of a run that failed for want of it.
    pub fn lack(self) -> String {
        format!("{}{}{}", LACK.0, self.module, LACK.1)
    }

    /// The library that such a message is about.
    pub fn lacking_in(message: &str) -> Option<Self> {
        Self::named(message.split_once(LACK.0)?.1.split_once(LACK.1)?.0)
    }
}

/// The module for want of which a program ended, by its stderr.
pub fn missing_module(stderr: &str) -> Option<&str> {
    let name =
        stderr.lines().next_back()?.strip_prefix("ModuleNotFoundError: No module named '")?.strip_suffix('\'')?;
    name.chars().all(|letter| letter.is_alphanumeric() || letter == '_').then_some(name)
}
