//! The command line: from arguments and an input to an output.

use std::io::Read;

use crate::camelot::{self, Placement, Shape};
use crate::chess::{self, Pairs};
use crate::error::{Error, Result};
use crate::size::Size;
use crate::square::MAX_ROWS;

const USAGE: &str = "\
usage: solver camelot|chess COMMAND

  solve                         read an input, print its answer
  validate [GROUP]              read an input, exit 1 with the cause unless it is valid
  generate [OPTIONS] SEED SIZE  print an input; SIZE is from 1 to 100
  draw                          read an input, print an SVG of one best way to meet

Options of `camelot generate`; the seed settles those left out:
  --shape random|narrow|largest
  --placement scattered|rim|huddled|distant
  --knights N                   this many, or as many as can meet on the board
  --max-side N

Options of `chess generate`:
  --pairs any|same-colour|corner|rim
  --cases N";

/// Runs one command. Only those that take an input read `stdin`.
pub fn run(args: &[&str], stdin: impl Read) -> Result<String> {
    let silent = |()| String::new();
    match args {
        ["camelot", "solve"] => camelot::solve(&read(stdin)?),
        ["camelot", "validate", group @ ..] if group.len() <= 1 => {
            camelot::validate(&read(stdin)?, &group.concat()).map(silent)
        }
        ["camelot", "generate", options @ .., seed, size] => {
            let options = camelot_options(options)?;
            Ok(camelot::generate(&options, parse_seed(seed)?, parse_size(size)?))
        }
        ["camelot", "draw"] => camelot::draw(&read(stdin)?),
        ["chess", "solve"] => chess::solve(&read(stdin)?),
        ["chess", "validate", group @ ..] if group.len() <= 1 => {
            chess::validate(&read(stdin)?, &group.concat()).map(silent)
        }
        ["chess", "generate", options @ .., seed, size] => {
            let options = chess_options(options)?;
            Ok(chess::generate(&options, parse_seed(seed)?, parse_size(size)?))
        }
        ["chess", "draw"] => chess::draw(&read(stdin)?),
        [.., "-h" | "--help"] => Ok(format!("{USAGE}\n")),
        _ => Err(Error::Usage(USAGE.into())),
    }
}

/// Stray bytes become U+FFFD, which the parsers then reject with its line.
fn read(mut stdin: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    stdin.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn camelot_options(args: &[&str]) -> Result<camelot::Options> {
    let mut options = camelot::Options::default();
    for option in args.chunks(2) {
        match *option {
            ["--shape", "random"] => options.shape = Some(Shape::Random),
            ["--shape", "narrow"] => options.shape = Some(Shape::Narrow),
            ["--shape", "largest"] => options.shape = Some(Shape::Largest),
            ["--placement", "scattered"] => options.placement = Some(Placement::Scattered),
            ["--placement", "rim"] => options.placement = Some(Placement::Rim),
            ["--placement", "huddled"] => options.placement = Some(Placement::Huddled),
            ["--placement", "distant"] => options.placement = Some(Placement::Distant),
            [name @ "--knights", n] => options.knights = Some(number(name, n, 0, camelot::MAX_KNIGHTS)?),
            [name @ "--max-side", n] => options.max_side = Some(number(name, n, 1, MAX_ROWS)?),
            _ => return Err(bad_option(option)),
        }
    }
    Ok(options)
}

fn chess_options(args: &[&str]) -> Result<chess::Options> {
    let mut options = chess::Options::default();
    for option in args.chunks(2) {
        match *option {
            ["--pairs", "any"] => options.pairs = Some(Pairs::Any),
            ["--pairs", "same-colour"] => options.pairs = Some(Pairs::SameColour),
            ["--pairs", "corner"] => options.pairs = Some(Pairs::Corner),
            ["--pairs", "rim"] => options.pairs = Some(Pairs::Rim),
            [name @ "--cases", n] => options.cases = Some(number(name, n, 1, chess::MAX_CASES)?),
            _ => return Err(bad_option(option)),
        }
    }
    Ok(options)
}

fn parse_seed(word: &str) -> Result<u64> {
    word.parse().map_err(|_| out_of_range("SEED", word, 0, u64::MAX))
}

fn parse_size(word: &str) -> Result<Size> {
    let size = word.parse().ok().and_then(Size::new);
    size.ok_or_else(|| out_of_range("SIZE", word, 1, Size::MAX))
}

fn number(name: &str, word: &str, min: usize, max: usize) -> Result<usize> {
    let number = word.parse().ok().filter(|n| (min..=max).contains(n));
    number.ok_or_else(|| out_of_range(name, word, min, max))
}

fn out_of_range<N: std::fmt::Display>(name: &str, word: &str, min: N, max: N) -> Error {
    Error::Usage(format!("{name} must be a number from {min} to {max}, not {word:?}"))
}

fn bad_option(option: &[&str]) -> Error {
    Error::Usage(format!("bad option {:?}\n\n{USAGE}", option.join(" ")))
}
