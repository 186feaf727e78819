//! The order that the model promises.

use crate::problem::Group;

/// Moves each group after those that it requires. The error is a group that requires itself.
pub fn put_requirements_first(groups: &mut Vec<Group>) -> Result<(), usize> {
    let mut places: Vec<Option<usize>> = vec![None; groups.len()];
    for place in 0..groups.len() {
        let unmet = |group: usize| groups[group].requires.iter().copied().find(|&required| places[required].is_none());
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
