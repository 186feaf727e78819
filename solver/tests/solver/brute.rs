//! The rules of both games, played out move by move.

use std::collections::{HashMap, HashSet, VecDeque};

/// Row and column, from 0.
pub type Cell = (i32, i32);

#[derive(Clone, Copy)]
pub struct Grid(pub i32, pub i32);

impl Grid {
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.0).flat_map(move |row| (0..self.1).map(move |column| (row, column)))
    }

    fn jumps(self, from: Cell) -> impl Iterator<Item = Cell> {
        let jumps = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];
        (jumps.into_iter())
            .map(move |(up, right)| (from.0 + up, from.1 + right))
            .filter(move |to| 0 <= to.0 && to.0 < self.0 && 0 <= to.1 && to.1 < self.1)
    }

    fn steps(self, from: Cell) -> impl Iterator<Item = Cell> {
        self.cells().filter(move |&to| walk(from, to) == 1)
    }

    pub fn distances(self, start: Cell) -> HashMap<Cell, i32> {
        let mut distances = HashMap::from([(start, 0)]);
        let mut queue = VecDeque::from([(start, 0)]);
        while let Some((here, moves)) = queue.pop_front() {
            for there in self.jumps(here) {
                distances.entry(there).or_insert_with(|| {
                    queue.push_back((there, moves + 1));
                    moves + 1
                });
            }
        }
        distances
    }
}

pub fn walk(from: Cell, to: Cell) -> i32 {
    (from.0 - to.0).abs().max((from.1 - to.1).abs())
}

pub struct Camelot {
    pub grid: Grid,
    pub king: Cell,
    pub knights: Vec<Cell>,
}

impl Camelot {
    pub fn parse(input: &str) -> Self {
        let words: Vec<_> = input.split_whitespace().collect();
        let number = |word: &str| word.parse::<i32>().unwrap();
        let cell = |pair: &[&str]| (number(pair[1]) - 1, i32::from(pair[0].as_bytes()[0] - b'A'));
        Self {
            grid: Grid(number(words[0]), number(words[1])),
            king: cell(&words[2..]),
            knights: words[4..].chunks(2).map(cell).collect(),
        }
    }

    /// Searches the positions of all the pieces together. The king may even change knights.
    pub fn play(&self) -> Option<i32> {
        let mut seen = HashSet::from([(self.king, self.knights.clone())]);
        let mut queue = VecDeque::from([(self.king, self.knights.clone(), 0)]);
        while let Some((king, knights, moves)) = queue.pop_front() {
            if knights.iter().all(|&knight| knight == king) {
                return Some(moves);
            }
            let mut next: Vec<_> = self.grid.steps(king).map(|to| (to, knights.clone())).collect();
            for (i, &from) in knights.iter().enumerate() {
                for to in self.grid.jumps(from) {
                    let mut moved = knights.clone();
                    moved[i] = to;
                    if from == king {
                        next.push((to, moved.clone()));
                    }
                    next.push((king, moved));
                }
            }
            for (king, knights) in next {
                if seen.insert((king, knights.clone())) {
                    queue.push_back((king, knights, moves + 1));
                }
            }
        }
        None
    }

    /// Tries every meeting square, carrier and pick-up square within `reach` of the king.
    pub fn enumerate(&self, reach: i32) -> Option<i32> {
        let from_knights: Vec<_> = self.knights.iter().map(|&k| self.grid.distances(k)).collect();
        let gather_on = |goal| {
            let direct: Option<i32> = from_knights.iter().map(|table| table.get(&goal)).sum();
            let direct = direct?;
            let mut for_king = walk(self.king, goal);
            for (pickup, ride) in self.grid.distances(goal) {
                let on_foot = walk(self.king, pickup);
                for table in from_knights.iter().filter(|_| on_foot <= reach) {
                    for_king = for_king.min(on_foot + table[&pickup] + ride - table[&goal]);
                }
            }
            Some(direct + for_king)
        };
        self.grid.cells().filter_map(gather_on).min()
    }
}

/// Moves both knights until they may share a square, or their choices start to repeat.
pub fn chess(first: Cell, second: Cell) -> i32 {
    let grid = Grid(8, 8);
    let step = |cells: &Vec<Cell>| {
        let mut next: Vec<_> = cells.iter().flat_map(|&cell| grid.jumps(cell)).collect();
        next.sort_unstable();
        next.dedup();
        next
    };
    let mut history = Vec::new();
    let mut now = (vec![first], vec![second]);
    while !history.contains(&now) {
        if now.0.iter().any(|cell| now.1.contains(cell)) {
            return history.len() as i32;
        }
        let next = (step(&now.0), step(&now.1));
        history.push(std::mem::replace(&mut now, next));
    }
    -1
}
