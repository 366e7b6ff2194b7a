//! The node `PhalanxMatch`: its properties and signals, and its poll in each frame.

mod commands;
mod opening;
mod reading;

use std::cell::RefCell;
use std::time::Instant;

use godot::classes::notify::NodeNotification;
use godot::global::Error as Code;
use godot::prelude::*;
use phalanx_embed::{EmbeddedMatch, Error, ErrorKind};

use crate::Result;
use crate::events::{self, Emission};
use crate::files::{self, Files};

const PLAYER_COLOURS: [Color; 8] = [
    Color::from_rgb(0.29, 0.56, 0.94),
    Color::from_rgb(0.91, 0.31, 0.24),
    Color::from_rgb(0.94, 0.78, 0.22),
    Color::from_rgb(0.66, 0.41, 0.88),
    Color::from_rgb(0.25, 0.82, 0.78),
    Color::from_rgb(0.94, 0.55, 0.19),
    Color::from_rgb(0.94, 0.50, 0.72),
    Color::from_rgb(0.56, 0.88, 0.31),
];

struct OpenMatch {
    embedded: EmbeddedMatch,
    /// They are dropped after the match, which may be reading them.
    files: Files,
    is_online: bool,
    /// The time of the last poll, and the match's own then, which stands while it is held up.
    polled: Instant,
    clock: Instant,
}

/// A local match, one on a server, or a replay. It polls itself while it is in the tree.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub(crate) struct PhalanxMatch {
    base: Base<Node>,
    open: Option<OpenMatch>,
    /// How many matches have been closed, so that no signal of one comes after that.
    closings: u64,
    /// The selected units' ids, sorted.
    selected: Vec<u64>,
    error_message: RefCell<GString>,

    /// The colour of each player. The list repeats if there are more players.
    #[export]
    #[init(val = PLAYER_COLOURS.into())]
    pub player_colors: PackedColorArray,
    /// The colour of what has no owner.
    #[export]
    #[init(val = Color::from_rgb(0.75, 0.75, 0.7))]
    pub neutral_color: Color,
    /// Whether errors go to Godot's log too.
    #[export]
    #[init(val = true)]
    print_errors: bool,
}

#[godot_api]
impl INode for PhalanxMatch {
    /// The tree's signal comes before every `_process`, and no script on this node can override it.
    fn on_notification(&mut self, what: NodeNotification) {
        let frames = || Signal::from_object_signal(&self.base().get_tree(), "process_frame");
        let poll = || self.base().callable("poll");
        match what {
            NodeNotification::ENTER_TREE => _ = frames().connect(&poll()),
            NodeNotification::EXIT_TREE => frames().disconnect(&poll()),
            _ => {}
        }
    }
}

#[godot_api]
impl PhalanxMatch {
    /// The id of no unit.
    #[constant]
    const NO_UNIT: i32 = -1;
    /// The owner of a neutral unit.
    #[constant]
    const NEUTRAL: i32 = u16::MAX as i32;

    #[signal]
    fn loaded();
    #[signal]
    fn ticked(tick: i64);
    #[signal]
    fn terrain_changed();
    #[signal]
    fn seats_changed();
    #[signal]
    fn phase_changed(phase: GString);
    #[signal]
    fn order_applied(order: i64, tick: i64);
    #[signal]
    fn order_refused(order: i64, message: GString);
    #[signal]
    fn game_event(name: GString, value: Variant);
    #[signal]
    fn chat_received(chat: VarDictionary);
    #[signal]
    fn denied(message: GString);
    #[signal]
    fn saved(path: GString);
    #[signal]
    fn save_failed(path: GString, message: GString);
    #[signal]
    fn seat_invite_received(invite: GString);
    #[signal]
    fn ended(result: VarDictionary);
    #[signal]
    fn failed(message: GString);
    #[signal]
    fn event_received(event: VarDictionary);

    /// Moves to the present frame, and emits its signals. Only a node outside the tree needs the call.
    ///
    /// The node is not borrowed while a handler runs, since that may call it, or close its match.
    #[func(gd_self)]
    fn poll(mut this: Gd<Self>) {
        let is_held = this.is_inside_tree() && !this.can_process();
        let emissions = this.bind_mut().advance(is_held);
        let closings = this.bind().closings;
        for Emission(signal, arguments) in emissions {
            this.emit_signal(signal, &arguments);
            if !this.is_instance_valid() || this.bind().closings != closings {
                return;
            }
        }
    }

    /// The message of the last error.
    #[func]
    fn get_error_message(&self) -> GString {
        self.error_message.borrow().clone()
    }
}

impl PhalanxMatch {
    /// A paused tree holds a match up, unless it is online: a server drops a client that doesn't poll.
    /// It is still polled, since a pause menu saves and loads.
    fn advance(&mut self, is_held: bool) -> Vec<Emission> {
        let Some(open) = &mut self.open else {
            return Vec::new();
        };
        let now = Instant::now();
        if open.is_online || !is_held {
            open.clock += now - open.polled;
        }
        open.polled = now;
        let tick_before = open.embedded.tick();
        let outcome = open.embedded.poll(open.clock);
        let outcome = outcome.map_err(|error| open.files.name_originals(error));

        let mut emissions = Vec::new();
        for mut event in open.embedded.take_events() {
            if event["type"] == "loaded" {
                self.selected.clear();
            }
            if let Some(path) = event["path"].as_str() {
                event["path"] = files::localized(path).into();
            }
            emissions.extend(events::emissions(&event));
        }
        if let Some(tick) = open.embedded.tick().filter(|&it| Some(it) != tick_before) {
            emissions.push(Emission("ticked", vec![tick.to_variant()]));
        }
        if let Err(error) = outcome {
            self.report(&error);
            emissions.push(Emission("failed", vec![error.message.to_variant()]));
        }
        emissions
    }

    pub fn embedded(&self) -> Result<&EmbeddedMatch> {
        Ok(&self.open.as_ref().ok_or_else(not_open)?.embedded)
    }

    fn embedded_mut(&mut self) -> Result<&mut EmbeddedMatch> {
        Ok(&mut self.open.as_mut().ok_or_else(not_open)?.embedded)
    }

    pub fn is_selected(&self, id: u64) -> bool {
        self.selected.binary_search(&id).is_ok()
    }

    pub fn report(&self, error: &Error) {
        self.error_message.replace(GString::from(&error.message));
        if self.print_errors {
            godot::global::push_error(vslice![format!("Phalanx: {error}")]);
        }
    }

    /// Reports a failure, and gives the outcome as Godot's `Error`.
    fn code_of(&self, outcome: Result<()>) -> Code {
        let Err(error) = outcome else {
            return Code::OK;
        };
        self.report(&error);
        match error.kind {
            ErrorKind::Argument => Code::ERR_INVALID_PARAMETER,
            ErrorKind::Content => Code::ERR_INVALID_DATA,
            ErrorKind::Connection => Code::ERR_CONNECTION_ERROR,
            ErrorKind::Rules => Code::ERR_SCRIPT_FAILED,
            ErrorKind::NotNow => Code::ERR_UNAVAILABLE,
            ErrorKind::System => Code::ERR_CANT_CREATE,
        }
    }
}

fn not_open() -> Error {
    ErrorKind::NotNow.because("no match is open; call start, load, join or watch first")
}

/// An id has the same bits in Godot, where it is signed.
fn ids_of(units: &PackedInt64Array) -> Vec<u64> {
    Vec::from_iter(units.as_slice().iter().map(|id| id.cast_unsigned()))
}

/// Narrows one of Godot's integers.
fn in_range<T: TryFrom<i64>>(number: i64, what: &str) -> Result<T> {
    T::try_from(number)
        .map_err(|_| ErrorKind::Argument.because(format_args!("{number} is no {what}")))
}
