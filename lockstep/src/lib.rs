//! The logic of one match, without I/O. The server's clock rules, and no client is waited for.
//!
//! A [`Match`] is made of parts, each of which owns its state. It lends them what they read, and
//! with it the queue for what they want stored or sent.
//!
//! | Part | Owns |
//! |---|---|
//! | `authority` | The server's world, the sealed turn and the recent history |
//! | `roster` | Seats, connected clients and tokens |
//! | `lifecycle` | The stage, from the lobby through pauses to the end |
//! | `clock` | When the next turn is due: at the tick rate, or when the seats ask for a step |
//! | `orders` | Each seat's waiting orders and receipts, and the bots |
//! | `replicas` | The snapshots and turns that replicas are sent, and their desyncs |
//! | `views` | What thin clients and watchers are sent, squads, and the delayed world |
//! | `chat` | The recent lines of chat |
//! | `quotas` | How often a client may ask for something costly |
//! | `log` | The journal, the session log, keyframes and checkpoints |
//!
//! The first four form the `core`, which the others read and never change. `orchestration` has
//! `Match` itself, and its tick.

mod authority;
mod by_seat;
mod chat;
pub mod chat_log;
mod clock;
mod core;
mod job;
mod lifecycle;
pub mod limits;
mod log;
mod orchestration;
mod orders;
mod output;
mod post_game;
mod quotas;
pub mod rate_limiter;
mod replicas;
mod roster;
mod settings;
mod views;

pub use job::{Done, Job};
pub use log::EarlyEnd;
pub use orchestration::{
    Cause, ClientStatus, Command, CommandError, Match, MatchError, ResumeError, Resumed,
    SeatStatus, Status, Stored, Upgraded,
};
pub use output::{ClientId, Event, Output, Store};
pub use post_game::PostGame;
pub use replicas::DesyncReport;
pub use roster::Tokens;
pub use settings::{MatchOption, MatchSecrets, MatchSettings, OptionField, RequestLimit};
pub use views::{SharedView, ViewPacer};
