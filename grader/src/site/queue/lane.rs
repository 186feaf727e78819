//! A queue in which accounts take turns.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

pub struct Lane<T> {
    /// Whoever is served goes to the back.
    waiting: VecDeque<(Arc<str>, VecDeque<T>)>,
    running: HashMap<Arc<str>, usize>,
    max_running: usize,
    max_for_each: usize,
}

impl<T> Lane<T> {
    pub fn new(max_running: usize, max_for_each: usize) -> Self {
        Self { waiting: VecDeque::new(), running: HashMap::new(), max_running, max_for_each }
    }

    /// What an account has waiting, for changing it.
    pub fn of(&mut self, account: &Arc<str>) -> &mut VecDeque<T> {
        let at = self.waiting.iter().position(|(known, _)| known == account).unwrap_or(self.waiting.len());
        if at == self.waiting.len() {
            self.waiting.push_back((account.clone(), VecDeque::new()));
        }
        &mut self.waiting[at].1
    }

    /// The next item that may start. It runs until [`Lane::finish`].
    pub fn start_next(&mut self) -> Option<(Arc<str>, T)> {
        self.waiting.retain(|(_, items)| !items.is_empty());
        if self.running.values().sum::<usize>() >= self.max_running {
            return None;
        }
        let has_room = |account: &Arc<str>| self.running.get(account).is_none_or(|number| *number < self.max_for_each);
        let at = self.waiting.iter().position(|(account, _)| has_room(account))?;
        let (account, mut items) = self.waiting.remove(at)?;
        let item = items.pop_front()?;
        if !items.is_empty() {
            self.waiting.push_back((account.clone(), items));
        }
        *self.running.entry(account.clone()).or_default() += 1;
        Some((account, item))
    }

    pub fn finish(&mut self, account: &str) {
        self.running.get_mut(account).into_iter().for_each(|number| *number -= 1);
        self.running.retain(|_, number| *number > 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lane(max_running: usize, max_for_each: usize, items: &[&'static str]) -> Lane<&'static str> {
        let mut lane = Lane::new(max_running, max_for_each);
        items.iter().for_each(|item| lane.of(&item[..1].into()).push_back(*item));
        lane
    }

    #[test]
    fn accounts_take_turns() {
        let (mut lane, mut order) = (lane(1, 1, &["a1", "a2", "a3", "b1", "c1", "b2"]), Vec::new());
        while let Some((account, item)) = lane.start_next() {
            assert!(lane.start_next().is_none());
            order.push(item);
            lane.finish(&account);
        }
        assert_eq!(order, ["a1", "b1", "c1", "a2", "b2", "a3"]);
    }

    #[test]
    fn one_account_leaves_room_for_others() {
        let mut lane = lane(9, 2, &["a1", "a2", "a3"]);
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| Some(lane.start_next()?.1))), ["a1", "a2"]);
        lane.of(&"b".into()).push_back("b1");
        assert_eq!(lane.start_next().unwrap().1, "b1");
        lane.finish("a");
        assert_eq!(lane.start_next().unwrap().1, "a3");
    }
}
