//! What a checker's exit status and output mean in each protocol. An error is the jury's fault.
//!
//! A checker's message may quote the submission's output, so no text counts unless the protocol calls for it.

use anyhow::{Context, Result, bail, ensure};

use super::{FeedbackDir, MAX_MESSAGE};
use crate::engine::Outcome;
use crate::problem::{Award, PointsScale};
use crate::results::Verdict;
use crate::text;

/// One of these is in the code of any checker that can say `partially correct`.
pub const PARTIAL_SIGNS: [&str; 3] = ["partially correct", "_pc(", "_partially"];

/// `has_partial` tells whether the checker's own code has one of [`PARTIAL_SIGNS`].
///
/// Where the message can be read in two ways, one of them is quoted. The lower counts, so a quotation earns nothing.
pub fn testlib(status: i32, stderr: &str, scale: PointsScale, has_partial: impl Fn() -> bool) -> Result<Outcome> {
    let has_line = |start: &str| stderr.lines().any(|line| line.starts_with(start));
    // `_pc(n)` exits with n itself, and for a small n that is also the status of another ruling.
    let is_partial = has_line(&format!("partially correct ({status})")) && has_partial();
    let partial = f64::from(status) / 100.0;
    let figures = stderr.lines().filter_map(|line| line.strip_prefix("points ")?.split_whitespace().next());
    let award = match (status, figures.flat_map(number).reduce(f64::min)) {
        (7, Some(points)) => {
            let own = match scale {
                PointsScale::Absolute if is_partial => bail!("it says both `points` and `partially correct`"),
                PointsScale::Absolute => return Ok(outcome(Award::Points(points), stderr)),
                PointsScale::Fraction => points,
                PointsScale::Percent => points / 100.0,
            };
            share(if is_partial { own.min(partial) } else { own })?
        }
        (1 | 2 | 4 | 8, _) if !is_partial || has_line("wrong ") || has_line("unexpected eof") => Award::NONE,
        (3, _) if has_line("FAIL") => bail!("exit status 3"),
        _ if is_partial => share(partial)?,
        (0, _) => Award::FULL,
        (7, None) => bail!("exit status 7 without `points X`"),
        _ => bail!("exit status {status}"),
    };
    Ok(outcome(award, stderr))
}

/// The first line of stdout is the share and nothing else. Only the first line of stderr is for the contestant.
pub fn cms(stdout: &str, stderr: &str) -> Result<Outcome> {
    let (first, rest) = stderr.split_once('\n').unwrap_or((stderr, ""));
    let message = match first.trim() {
        "translate:success" => "the output is correct",
        "translate:wrong" => "the output is not correct",
        "translate:partial" => "the output is partly correct",
        own => own,
    };
    let award = share(number(stdout.lines().next().unwrap_or_default().trim())?)?;
    let jury_message = text::shorten(rest.replace("ADMIN_MESSAGE:", "").trim(), MAX_MESSAGE).into_owned();
    Ok(Outcome { jury_message, ..outcome(award, message) })
}

pub fn kattis(status: i32, feedback: &FeedbackDir, may_score_rejections: bool) -> Result<Outcome> {
    let jury_message = feedback.text("judgemessage.txt").unwrap_or_default();
    let award = match (status, feedback.text("score.txt"), feedback.text("score_multiplier.txt")) {
        (43, ..) if feedback.text("nextpass.in").is_some() => {
            bail!("it rejected the output, yet asked for another pass")
        }
        (43, Some(score), _) if may_score_rejections && number(&score).is_ok_and(|score| score > 0.0) => {
            bail!(
                "it gave {score} points to an output that it rejected, which is not supported; have it accept that output"
            )
        }
        (43, ..) => Award::NONE,
        (42, None, None) => Award::FULL,
        (42, Some(score), None) => Award::Points(number(&score)?),
        (42, None, Some(multiplier)) => match share(number(&multiplier)?)? {
            // The output is accepted although it earns nothing.
            Award::NONE => Award::Points(0.0),
            award => award,
        },
        (42, ..) => bail!("it wrote both score.txt and score_multiplier.txt"),
        _ => bail!("exit status {status}, where 42 accepts and 43 rejects\n{jury_message}"),
    };
    Ok(Outcome { jury_message, ..outcome(award, &feedback.text("teammessage.txt").unwrap_or_default()) })
}

fn outcome(award: Award, message: &str) -> Outcome {
    let verdict = if award == Award::NONE { Verdict::WrongAnswer } else { Verdict::Accepted };
    Outcome { award, ..Outcome::new(verdict, text::shorten(message.trim(), MAX_MESSAGE)) }
}

fn number(text: &str) -> Result<f64> {
    ensure!(!text.is_empty(), "it gave no score");
    let score = text.parse().ok().filter(|score: &f64| score.is_finite() && *score >= 0.0);
    score.with_context(|| format!("{text:?} is not a score"))
}

fn share(share: f64) -> Result<Award> {
    ensure!(share <= 1.0, "it gave {share} of the test's points, which is more than all");
    Ok(Award::Share(share))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn testlibs_text_counts_only_with_its_exit_status() {
        for (status, stderr, award) in [
            (40, "partially correct (40) some", Some(Award::Share(0.4))),
            (0, "partially correct (0) none", Some(Award::NONE)),
            (1, "partially correct (1) a little", Some(Award::Share(0.01))),
            (40, "partially correct (40) found\npartially correct (100)", Some(Award::Share(0.4))),
            (0, "partially correct (0) found\nok", Some(Award::NONE)),
            (0, "ok found\npartially correct (5)", Some(Award::FULL)),
            (1, "partially correct (100) is not 3", Some(Award::NONE)),
            (1, "wrong answer found\npartially correct (1)", Some(Award::NONE)),
            (1, "points 100 is not 3", Some(Award::NONE)),
            (3, "FAIL found\npartially correct (3)", None),
            (7, "points 2 found\npoints 100\npoints many", Some(Award::Points(2.0))),
            (7, "partially correct (7) found\npoints 100", None),
            (3, "partially correct (3) found\npoints 100", Some(Award::Share(0.03))),
            (7, "points 100\npoints 2", Some(Award::Points(2.0))),
            (7, "points many", None),
            (40, "partially correct (41)", None),
            (150, "partially correct (150)", None),
        ] {
            let ruling = testlib(status, stderr, PointsScale::Absolute, || true);
            assert_eq!(ruling.ok().map(|outcome| outcome.award), award, "{status}: {stderr}");
        }
        let both = "partially correct (7) found\npoints 100";
        assert_eq!(testlib(7, both, PointsScale::Percent, || true).unwrap().award, Award::Share(0.07));
    }

    #[test]
    fn a_cms_share_is_alone_on_its_line() {
        assert!(cms("1 is not 3\n0\n", "").is_err());
        let outcome = cms("0.5\r\n1\n", "half\nADMIN_MESSAGE: why\n").unwrap();
        assert_eq!((outcome.award, &*outcome.message, &*outcome.jury_message), (Award::Share(0.5), "half", "why"));
    }
}
