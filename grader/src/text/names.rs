//! Orders and matches names as people expect.

use std::cmp::Ordering;

/// Numbers count by value, so `2` comes before `10`. Only equal names are equal.
pub fn natural_order(left: &str, right: &str) -> Ordering {
    alphanumeric_sort::compare_str(left, right).then_with(|| left.cmp(right))
}

/// The candidate that `word` is most likely a slip for, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    let close = candidates.into_iter().filter_map(|candidate| {
        let lower = candidate.to_lowercase();
        let slips = strsim::osa_distance(&word, &lower);
        let is_short_form = length >= 3 && lower.starts_with(&word);
        (slips <= (length + 1) / 3 || is_short_form).then_some((slips, candidate))
    });
    close.min_by_key(|&(slips, _)| slips).map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn numbers_sort_by_value() {
        let mut names = ["10", "b1", "a10", "01", "2", "a2", "1"];
        names.sort_by(|left, right| natural_order(left, right));
        assert_eq!(names, ["1", "01", "2", "10", "a2", "a10", "b1"]);
    }

    #[test]
    fn only_close_names_are_suggested() {
        let keys = ["time_limit", "memory_limit", "title", "cpp"];
        for (typed, meant) in [("timelimit", "time_limit"), ("TITEL", "title"), ("mem", "memory_limit")] {
            assert_eq!(nearest(typed, keys), Some(meant));
        }
        assert_eq!(nearest("checker", keys), None);
        assert_eq!(nearest("", keys), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        /// Sorting may panic on an order that is not total.
        #[test]
        fn the_order_is_total(mut names in prop::collection::vec("[0019a/._é中-]{0,5}", 40)) {
            names.sort_by(|left, right| natural_order(left, right));
            for (index, left) in names.iter().enumerate() {
                for right in &names[index..] {
                    prop_assert!(natural_order(left, right).is_le(), "{left} {right}");
                }
            }
        }
    }
}
