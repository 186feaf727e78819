//! What a contest has besides an assignment's pages: its `scoreboard`, which the `publisher` works out once for all
//! viewers, the `thaw`, and `messages`.

mod messages;
mod publisher;
mod scoreboard;
mod thaw;

pub use self::messages::{Draft as MessageDraft, MAX_LETTERS, Messages, Post, Thread};
pub use self::publisher::{Published, Publisher};
pub use self::scoreboard::{Scoreboard, View, counts_in, own_row};
pub use self::thaw::ThawAction;
