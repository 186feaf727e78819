//! Reading XML, with mistakes that name their line.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow};
use roxmltree::Node;

/// The elements at a path such as `assets/checker`.
pub fn all<'a, 'text>(node: Node<'a, 'text>, path: &str) -> Vec<Node<'a, 'text>> {
    path.split('/').fold(vec![node], |nodes, tag| {
        nodes.iter().flat_map(Node::children).filter(|child| child.has_tag_name(tag)).collect()
    })
}

pub fn first<'a, 'text>(node: Node<'a, 'text>, path: &str) -> Option<Node<'a, 'text>> {
    all(node, path).into_iter().next()
}

pub fn required<'a, 'text>(node: Node<'a, 'text>, path: &str) -> Result<Node<'a, 'text>> {
    first(node, path).ok_or_else(|| error_at(node, format!("it has no <{path}>")))
}

/// An attribute that is there and not empty.
pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

pub fn parse<T: FromStr<Err: Display>>(node: Node, text: &str) -> Result<T> {
    text.parse().map_err(|error| error_at(node, error))
}

pub fn error_at(node: Node, message: impl Display) -> Error {
    anyhow!("line {}, <{}>: {message}", node.document().text_pos_at(node.range().start).row, node.tag_name().name())
}
