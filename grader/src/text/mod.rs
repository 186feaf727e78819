//! Text as programs and people should get it.
