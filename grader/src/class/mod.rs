//! Finds who submitted what.
