//! What the formats have in common about groups and their points.

use crate::problem::{Group, Scoring};

/// Reads a number of points, which is from 0 to 1e9.
pub fn parse_points(text: &str) -> Option<f64> {
    text.parse().ok().filter(|points| (0.0..=1e9).contains(points))
}

/// Every test must be in a group, so those that are in none get one that is worth nothing.
pub fn add_unscored(groups: &mut Vec<Group>, test_count: usize) {
    let mut is_scored = vec![false; test_count];
    for member in groups.iter().flat_map(|group| &group.members) {
        is_scored[member.test] = true;
    }
    if is_scored.contains(&false) {
        groups.push(Group::even("unscored", 0.0, Scoring::Each, (0..test_count).filter(|&test| !is_scored[test])));
    }
}

/// Moves each group after those that it requires. The error is a group that requires itself.
pub fn put_requirements_first(groups: &mut Vec<Group>) -> Result<(), usize> {
    let mut places: Vec<Option<usize>> = vec![None; groups.len()];
    for place in 0..groups.len() {
        let unmet = |group: usize| groups[group].requires.iter().copied().find(|&required| places[required].is_none());
        // Follow unmet requirements from the first group that has no place. More steps than groups mean a cycle.
        let mut group = places.iter().position(Option::is_none).unwrap_or_default();
        for steps in 0.. {
            match unmet(group) {
                None => break,
                Some(_) if steps > groups.len() => return Err(group),
                Some(required) => group = required,
            }
        }
        places[group] = Some(place);
    }
    let mut placed: Vec<_> = places.iter().zip(groups.drain(..)).collect();
    placed.sort_by_key(|(place, _)| **place);
    groups.extend(placed.into_iter().map(|(_, group)| Group {
        requires: group.requires.iter().filter_map(|&required| places[required]).collect(),
        ..group
    }));
    Ok(())
}
