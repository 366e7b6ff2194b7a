//! The settings of one match.
//!
//! Each is declared once, below. One that has an `#[option]` is also a key of a server's settings
//! file, a flag, a variable and a field of the API, which all come from [`MatchSettings::options`].

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::time::Duration;

use phalanx_protocol::{MatchId, Name};
use phalanx_replay::Spacing;
use phalanx_sim::Tick;
use serde::{Deserialize, Serialize};

use crate::limits::{SNAPSHOT_BYTES, SPECTATOR_DELAY, UNITS_PER_ORDER};

/// Declares [`MatchSettings`], its defaults and its options from one list of fields.
macro_rules! match_settings {
    ($(
        $(#[doc = $doc:literal])+
        $(#[serde($($serde:tt)*)])?
        $(#[option($($option:tt)*)])?
        $field:ident: $type:ty = $default:expr,
    )*) => {
        /// How a match is joined, paused and ended. It is stored with the match.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct MatchSettings {$(
            $(#[doc = $doc])+
            #[doc = concat!("\n By default `", stringify!($default), "`.")]
            $(#[serde($($serde)*)])?
            pub $field: $type,
        )*}

        impl Default for MatchSettings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl MatchSettings {
            /// The settings that an operator chooses by name, for a server or for one match.
            pub fn options() -> impl Iterator<Item = MatchOption> {
                [$(match_option!($field, concat!($($doc),+) $(, $($option)*)?)),*]
                    .into_iter()
                    .flatten()
            }
        }
    };
}

/// Gives a field's [`MatchOption`], if it has an `#[option]`. Its name is by default the field's.
macro_rules! match_option {
    ($field:ident, $doc:expr) => {
        None
    };
    ($field:ident, $doc:expr, kind $($rest:tt)*) => {
        match_option!($field, $doc, name = stringify!($field), kind $($rest)*)
    };
    ($field:ident, $doc:expr, name = $name:expr, kind = $kind:ident,
     limit = $limit:expr, allow_zero = $allow_zero:literal) => {{
        use RequestLimit::*;
        Some(MatchOption {
            name: $name,
            description: $doc.trim_start(),
            limit: $limit,
            allow_zero: $allow_zero,
            field: |settings| OptionField::$kind(&mut settings.$field),
        })
    }};
}

// The fields' names and their order are the stored form. An option's doc comment is also its help.
match_settings! {
    /// End an undecided match at this tick.
    #[option(name = "ticks", kind = Tick, limit = ServerValue, allow_zero = true)]
    tick_limit: Option<Tick> = None,
    /// By player, the bots that the server plays.
    bots: BTreeMap<u16, String> = BTreeMap::new(),
    /// By player, the names that the seats start with.
    names: BTreeMap<u16, Name> = BTreeMap::new(),
    /// The players who were out before the match's first tick. Their seats have no invite, are not
    /// waited for, and no turn tells the simulation of their forfeit.
    out: BTreeSet<u16> = BTreeSet::new(),
    /// Also make one invite that takes any free seat.
    #[option(kind = Bool, limit = Unlimited, allow_zero = true)]
    open_invite: bool = false,
    /// Let players choose their teams in the lobby.
    #[option(kind = Bool, limit = Unlimited, allow_zero = true)]
    free_teams: bool = false,
    /// Give players only what their team sees. They get no turns, snapshots or hashes before the
    /// end, and the match draws a secret seed unless one is given.
    #[option(kind = Bool, limit = Unlimited, allow_zero = true)]
    thin_only: bool = false,
    /// No clock: take this many ticks whenever every seat has asked, on a core at full speed. In a
    /// request, 0 asks for a clock.
    #[option(kind = NonZero, limit = Unlimited, allow_zero = true)]
    step: Option<NonZero<u32>> = None,
    /// How long a stepped match waits for a seat to ask.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = Longest, allow_zero = false)]
    step_timeout: Duration = Duration::from_secs(10),
    /// The most spectators of a match at a time.
    #[option(kind = U16, limit = ServerValue, allow_zero = true)]
    spectators: u16 = 256,
    /// How far spectators are kept behind, in match time.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = LongestAnd(SPECTATOR_DELAY), allow_zero = true)]
    spectator_delay: Duration = Duration::ZERO,
    /// How long each player may pause in all.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = Longest, allow_zero = true)]
    pause_budget: Duration = Duration::from_secs(60),
    /// How long a player may be away before forfeiting. Only time in which others play on counts.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = Longest, allow_zero = true)]
    grace: Duration = Duration::from_secs(120),
    /// How long a lobby waits to be filled.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = ServerValue, allow_zero = false)]
    lobby_time: Duration = Duration::from_mins(30),
    /// How long a match goes on while every player is away.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = ServerValue, allow_zero = false)]
    deserted_time: Duration = Duration::from_secs(120),
    /// A match's longest duration, pauses included. Of the time before a restart, only played
    /// ticks count.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = ServerValue, allow_zero = false)]
    longest: Duration = Duration::from_hours(6),
    /// How long clients may take to acknowledge the end.
    #[serde(with = "humantime_serde")]
    #[option(kind = Duration, limit = ServerValue, allow_zero = true)]
    end_grace: Duration = Duration::from_secs(30),
    /// The most units that one order may name.
    #[option(kind = U32, limit = ServerValue, allow_zero = false)]
    units_per_order: u32 = UNITS_PER_ORDER,
    /// The bytes of snapshots that are kept for the clients that are loading them.
    snapshot_bytes: usize = SNAPSHOT_BYTES,
    /// A checkpoint is saved when resuming would simulate this many units times ticks, but at most
    /// every 10 s. The default takes up to a second.
    checkpoint_work: u64 = 3_000_000,
    /// The least distance between the journal's keyframes, of which one is packed at a time.
    /// Suspending the match stores one in any case.
    keyframes: Spacing = Spacing::Auto,
}

/// A field of [`MatchSettings`] that an operator chooses by name.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MatchOption {
    /// Its key under `[match]` and its field in the API. With dashes, this is its flag.
    pub name: &'static str,
    /// The field's doc comment, whose first sentence stands alone.
    pub description: &'static str,
    /// The most that a request for one match may ask for.
    pub limit: RequestLimit,
    /// Whether it may be zero.
    pub allow_zero: bool,
    /// Borrows the field.
    pub field: fn(&mut MatchSettings) -> OptionField<'_>,
}

/// The field of a [`MatchOption`], by its type.
#[derive(Debug)]
pub enum OptionField<'a> {
    /// A switch.
    Bool(&'a mut bool),
    /// A duration, which people write like `90s`.
    Duration(&'a mut Duration),
    /// A count of up to 65,535.
    U16(&'a mut u16),
    /// A larger count.
    U32(&'a mut u32),
    /// A count that may be unset, which a request asks for with 0.
    NonZero(&'a mut Option<NonZero<u32>>),
    /// A tick that may be unset.
    Tick(&'a mut Option<Tick>),
}

/// The most that a request for one match may ask of a [`MatchOption`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestLimit {
    /// A request may ask for any value.
    Unlimited,
    /// A request may only lower the server's value, since it costs the server memory or time.
    ServerValue,
    /// A request may ask for any duration up to the server's [`longest`](MatchSettings::longest).
    Longest,
    /// A request may exceed neither the server's `longest` nor this duration.
    LongestAnd(Duration),
}

/// The random values of a new match. The driver draws them, since logic cannot.
#[derive(Clone, Copy)]
pub struct MatchSecrets {
    /// The match's id.
    pub id: MatchId,
    /// The key from which its tokens are made.
    pub key: [u8; 32],
    /// A number that differs each time the match is opened or resumed.
    pub epoch: u64,
}

impl MatchSecrets {
    /// The secrets with these fields.
    pub const fn new(id: MatchId, key: [u8; 32], epoch: u64) -> Self {
        Self { id, key, epoch }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_are_stored_as_in_earlier_data_folders() {
        let stored = concat!(
            r#"{"tick_limit":null,"bots":{},"names":{},"out":[],"open_invite":false,"#,
            r#""free_teams":false,"thin_only":false,"step":null,"step_timeout":"10s","#,
            r#""spectators":256,"spectator_delay":"0s","pause_budget":"1m","grace":"2m","#,
            r#""lobby_time":"30m","deserted_time":"2m","longest":"6h","end_grace":"30s","#,
            r#""units_per_order":10000000,"snapshot_bytes":536870912,"checkpoint_work":3000000,"#,
            r#""keyframes":"Auto"}"#,
        );
        let defaults = MatchSettings::default();
        assert_eq!(serde_json::to_string(&defaults).unwrap(), stored);
        assert_eq!(serde_json::from_str(stored).ok(), Some(defaults));
    }
}
