//! Takes IPython's own syntax out of a cell. Every line stays in its place, and what is taken out stays as a comment.

/// The cell magics that run their body once, as Python.
const RUN_THEIR_BODY: [&str; 6] = ["time", "capture", "prun", "python", "python3", "pypy"];
/// The magics that people write without a `%`, as IPython allows in a cell of one line.
const BARE_MAGICS: [&str; 6] = ["pip", "conda", "cd", "ls", "pwd", "matplotlib"];

pub fn without_magics(cell: &str) -> String {
    let mut lines = dedented(cell).into_iter().peekable();
    let mut code = String::new();
    while let Some(line) = lines.next_if(|line| line.trim().is_empty() || cell_magic(line).is_some()) {
        code += &comment("", line);
        if cell_magic(line).is_some_and(|name| !RUN_THEIR_BODY.contains(&name)) {
            code.extend(lines.by_ref().map(|line| comment("", line)));
        }
    }
    let is_one_line = lines.clone().filter(|line| !line.trim().is_empty()).count() == 1;
    let mut scanner = Scanner::default();
    while let Some(line) = lines.next() {
        if !scanner.starts_statement() {
            scanner.scan(line);
            code.extend([line, "\n"]);
            continue;
        }
        let line = without_time(line);
        let (indent, statement) = line.split_at(line.len() - line.trim_start().len());
        // A block needs a statement.
        let filler = if indent.is_empty() { String::new() } else { format!("{indent}pass  ") };
        let is_command = statement.starts_with(['%', '!', '?']) || is_one_line && is_bare_magic(statement);
        if let Some((target, value)) = assignment(&line).filter(|_| !is_command)
            && value.starts_with(['%', '!'])
        {
            code += &comment(&format!("{target} {}  ", if value.starts_with('!') { "[]" } else { "None" }), value);
        } else if is_command || is_help(statement) {
            code += &comment(&filler, statement);
        } else {
            scanner.scan(&line);
            code.extend([&line, "\n"]);
            continue;
        }
        let mut is_continued = line.ends_with('\\');
        while is_continued && let Some(line) = lines.next() {
            code += &comment("", line);
            is_continued = line.ends_with('\\');
        }
    }
    code
}

fn comment(code: &str, text: &str) -> String {
    if text.trim().is_empty() { "\n".to_owned() } else { format!("{code}# {text}\n") }
}

/// The lines without the indentation of the first, which IPython forgives.
fn dedented(cell: &str) -> Vec<&str> {
    let first = cell.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let indent = first.map_or("", |line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    cell.lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect()
}

fn cell_magic(line: &str) -> Option<&str> {
    line.strip_prefix("%%")?.split_whitespace().next()
}

/// `%time` runs the rest of its line, and gives its value.
fn without_time(line: &str) -> String {
    let before = assignment(line).filter(|_| !line.trim_start().starts_with('%')).map_or(0, |(target, _)| target.len());
    let magic = line[before..].trim_start();
    match magic.strip_prefix("%time ").map(str::trim_start) {
        Some(rest) if !rest.is_empty() => format!("{}{rest}", &line[..line.len() - magic.len()]),
        _ => line.to_owned(),
    }
}

/// The parts of `a, b = value`: up to and with the sign, and the value.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (target, value) = line.split_at(Scanner::default().scan(line)? + 1);
    Some((target, value.trim_start()))
}

/// Such as `math.sqrt?`.
fn is_help(statement: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "_.*?".contains(letter));
    statement.trim_end().strip_suffix('?').is_some_and(is_name)
}

fn is_bare_magic(statement: &str) -> bool {
    let mut words = statement.split_whitespace();
    words.next().is_some_and(|word| BARE_MAGICS.contains(&word))
        && !statement.contains('(')
        && words.next().is_none_or(|word| !word.ends_with('=') && !word.starts_with(['=', ',']))
}

/// Follows Python's brackets, strings and backslashes from line to line.
#[derive(Default)]
struct Scanner {
    depth: usize,
    /// What closes the string that is open.
    quote: Option<&'static str>,
    is_continued: bool,
}

impl Scanner {
    fn starts_statement(&self) -> bool {
        self.depth == 0 && self.quote.is_none() && !self.is_continued
    }

    /// Returns the offset of the line's first `=` outside brackets and strings.
    fn scan(&mut self, line: &str) -> Option<usize> {
        let (bytes, mut at, mut equals) = (line.as_bytes(), 0, None);
        self.is_continued = false;
        while at < bytes.len() {
            let starts = |quote: &str| bytes[at..].starts_with(quote.as_bytes());
            match (self.quote, bytes[at]) {
                (_, b'\\') => {
                    at += 1;
                    self.is_continued = at == bytes.len();
                }
                (Some(quote), _) if starts(quote) => {
                    at += quote.len() - 1;
                    self.quote = None;
                }
                (Some(_), _) => {}
                (None, b'#') => break,
                (None, b'"' | b'\'') => {
                    self.quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| starts(quote));
                    at += self.quote.map_or(0, |quote| quote.len() - 1);
                }
                (None, b'(' | b'[' | b'{') => self.depth += 1,
                (None, b')' | b']' | b'}') => self.depth = self.depth.saturating_sub(1),
                (None, b'=') if self.depth == 0 => equals = equals.or(Some(at)),
                (None, _) => {}
            }
            at += 1;
        }
        self.quote.take_if(|quote| quote.len() == 1 && !self.is_continued);
        equals
    }
}
