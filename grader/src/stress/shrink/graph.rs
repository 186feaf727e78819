//! Removes and merges the vertices of what looks like a list of edges, and numbers the rest again.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::structure::Count;
use super::text::{Position, Text};
use super::{Edit, cut};

const MAX_VERTICES: usize = 1 << 20;

pub struct Graph {
    vertex_count: Position,
    /// A tree states only one count, so there this equals `vertex_count`.
    edge_count: Position,
    vertices: usize,
    /// The first vertex's number: 0 or 1.
    base: usize,
    /// With vertices counted from 0.
    edges: Vec<[usize; 2]>,
    lines: Range<usize>,
    /// The line at which the test case that holds this graph ends.
    end: usize,
}

/// For each vertex, itself, the one that it becomes, or none if it goes.
type Mapping = Vec<Option<usize>>;

impl Graph {
    /// The graphs whose edges may be these lines, which this count announces.
    pub fn guesses(text: &Text, count: &Count, lines: &Range<usize>) -> Vec<Self> {
        let ends = |line| Some([text.natural((line, 0))?, text.natural((line, 1))?]);
        let Some(edges) = lines.clone().map(ends).collect::<Option<Vec<_>>>() else { return Vec::new() };
        let base = usize::from(!edges.as_flattened().contains(&0));
        let edges: Vec<_> = edges.into_iter().map(|edge| edge.map(|vertex| vertex - base)).collect();
        let graph = |position: Position| {
            let vertices = text.natural(position).filter(|vertices| *vertices <= MAX_VERTICES)?;
            let fits = edges.as_flattened().iter().all(|vertex| *vertex < vertices);
            (fits && (position == count.position) == (lines.len() < count.value)).then(|| Self {
                vertex_count: position,
                edge_count: count.position,
                vertices,
                base,
                edges: edges.clone(),
                lines: lines.clone(),
                end: count.scope.end,
            })
        };
        let header = count.position.0;
        let alone_above = (header > 0 && text.lines[header].len() == 1).then(|| (header - 1, 0));
        [(header, 0)].into_iter().chain(alone_above).filter_map(graph).collect()
    }

    pub fn removals(self, text: &Text, pieces: usize) -> Vec<Edit<'_>> {
        let graph = Arc::new(self);
        let edit = |mapping: fn(&Self, Range<usize>) -> Mapping, range| {
            let graph = graph.clone();
            Box::new(move || graph.rewritten(text, &mapping(&graph, range))) as Edit
        };
        let mut edits = vec![edit(Self::without_isolated, 0..graph.vertices)];
        edits.extend(cut(graph.vertices, pieces).map(|vertices| edit(Self::without, vertices)));
        edits.extend(cut(graph.edges.len(), pieces).map(|edges| edit(Self::contracted, edges)));
        edits
    }

    fn without_isolated(&self, vertices: Range<usize>) -> Mapping {
        let used: HashSet<_> = self.edges.as_flattened().iter().collect();
        vertices.map(|vertex| used.contains(&vertex).then_some(vertex)).collect()
    }

    fn without(&self, vertices: Range<usize>) -> Mapping {
        (0..self.vertices).map(|vertex| (!vertices.contains(&vertex)).then_some(vertex)).collect()
    }

    /// The ends of each of these edges become one vertex, so what was connected stays so.
    fn contracted(&self, edges: Range<usize>) -> Mapping {
        let mut parents: Vec<_> = (0..self.vertices).collect();
        let root = |parents: &mut [usize], mut vertex: usize| {
            while parents[vertex] != vertex {
                parents[vertex] = parents[parents[vertex]];
                vertex = parents[vertex];
            }
            vertex
        };
        for edge in &self.edges[edges] {
            let [one, other] = edge.map(|vertex| root(&mut parents, vertex));
            parents[one.max(other)] = one.min(other);
        }
        (0..self.vertices).map(|vertex| Some(root(&mut parents, vertex))).collect()
    }

    fn rewritten(&self, original: &Text, mapping: &Mapping) -> Text {
        let mut text = original.clone();
        let kept: Vec<_> = (0..self.vertices).filter(|vertex| mapping[*vertex] == Some(*vertex)).collect();
        let number = |vertex: usize| Some(kept.binary_search(&(*mapping.get(vertex)?)?).ok()? + self.base);

        // Before the edges, lines with a value for each vertex. After them, questions about vertices.
        for words in &mut text.lines[self.edge_count.0 + 1..self.lines.start] {
            if words.len() == self.vertices {
                *words = kept.iter().map(|vertex| words[*vertex].clone()).collect();
            }
        }
        for position in original.positions((self.lines.end..self.end).filter(|line| original.lines[*line].len() == 2)) {
            if let Some(new) = original.natural(position).and_then(|old| number(old.checked_sub(self.base)?)) {
                text.set(position, new);
            }
        }

        let (mut seen, mut edges) = (HashSet::new(), Vec::new());
        for (words, edge) in original.lines[self.lines.clone()].iter().zip(&self.edges) {
            let [Some(from), Some(to)] = edge.map(number) else { continue };
            let is_needless = from == to || !seen.insert((from.min(to), from.max(to)));
            if !is_needless || edge.iter().all(|vertex| mapping[*vertex] == Some(*vertex)) {
                edges.push([&[from.to_string(), to.to_string()], &words[2..]].concat());
            }
        }
        text.set(self.edge_count, edges.len());
        text.set(self.vertex_count, kept.len());
        text.lines.splice(self.lines.clone(), edges);
        text
    }
}
