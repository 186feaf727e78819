//! A workspace: judge.toml, and the problems that stand beside it.
