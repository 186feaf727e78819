//! The default output validator's flags.

use anyhow::{Result, bail};

use crate::compare::{Comparison, Mode, Tolerance};

pub fn from_flags(flags: &[String]) -> Result<Comparison> {
    let mut comparison = Comparison { mode: Mode::Tokens, ignore_case: true, tolerance: None };
    let mut flags = flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        match flag {
            "case_sensitive" => comparison.ignore_case = false,
            "space_change_sensitive" => comparison.mode = Mode::Spacing,
            "float_tolerance" | "float_absolute_tolerance" | "float_relative_tolerance" => {
                let bound = flags.next().and_then(|bound| bound.parse().ok());
                let Some(bound @ 0.0..f64::INFINITY) = bound else {
                    bail!("`{flag}` must be followed by a number from 0 up")
                };
                let tolerance =
                    comparison.tolerance.get_or_insert(Tolerance { strict_kattis: true, ..Tolerance::default() });
                if flag != "float_relative_tolerance" {
                    tolerance.absolute = Some(bound);
                }
                if flag != "float_absolute_tolerance" {
                    tolerance.relative = Some(bound);
                }
            }
            _ => bail!("the default output validator has no flag `{flag}`"),
        }
    }
    Ok(comparison)
}
