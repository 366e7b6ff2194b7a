//! Draws a frame as text. It stands in for an engine's renderer.

use std::collections::VecDeque;

use phalanx::sim::{Fx, Tick, Vec2};
use phalanx::{Frame, Session};

use crate::commands::HELP;

const COLUMNS: usize = 80;
const ROWS: usize = 20;
/// For so many ticks a dead unit's position is marked.
const WRECK_TICKS: u32 = 45;

/// Empties the terminal, and puts the cursor below the picture and its three lines of text.
pub const CLEAR: &str = "\x1b[2J\x1b[24;1H> ";

#[derive(Default)]
pub struct Screen {
    /// The last message to the player.
    news: String,
    /// When and where units have died lately.
    wrecks: VecDeque<(Tick, Vec2)>,
}

impl Screen {
    pub fn say(&mut self, news: impl ToString) {
        self.news = news.to_string();
    }

    pub fn add_wreck(&mut self, tick: Tick, at: Vec2) {
        self.wrecks.push_back((tick, at));
    }

    pub fn draw(&mut self, session: &Session) -> String {
        let (Some(frame), Some(replica)) = (session.frame(), session.replica()) else {
            return "Connecting".to_owned();
        };
        let tick = frame.world().tick();
        let delay = session.delay().as_millis();
        self.wrecks
            .retain(|(died, _)| tick < died.after(WRECK_TICKS));
        let state = match (session.outage(), replica.phase()) {
            (Some(outage), _) => &outage.cause,
            (None, phase) => phase.map_or("", |phase| phase.name()),
        };
        let map = self.map(frame);
        let news = &self.news;
        format!("{map}Tick {tick}, {delay} ms buffered, {state}\n{news}\n{HELP}")
    }

    /// Walls are `#`, wrecks are `x`, and each unit is the last digit of its player.
    fn map(&self, frame: Frame<'_>) -> String {
        let map = &frame.world().setup().map;
        let mut rows = [['.'; COLUMNS]; ROWS];
        for (row, cells) in rows.iter_mut().enumerate() {
            for (column, cell) in cells.iter_mut().enumerate() {
                let tile = |at, of, tiles| (2 * at as u32 + 1) * tiles / (2 * of as u32);
                if map.is_blocked(
                    tile(column, COLUMNS, map.width()),
                    tile(row, ROWS, map.height()),
                ) {
                    *cell = '#';
                }
            }
        }
        let [width, height] = floats(map.size());
        let mut plot = |[x, y]: [f32; 2], mark| {
            let cell = |share: f32, of: usize| ((share * of as f32) as usize).min(of - 1);
            rows[cell(y / height, ROWS)][cell(x / width, COLUMNS)] = mark;
        };
        for &(_, at) in &self.wrecks {
            plot(floats(at), 'x');
        }
        for unit in frame.units() {
            plot(
                unit.position,
                char::from(b'0' + (unit.body.player().0 % 10) as u8),
            );
        }
        rows.iter()
            .flat_map(|row| row.iter().chain(&['\n']))
            .collect()
    }
}

fn floats(point: Vec2) -> [f32; 2] {
    [point.x, point.y].map(|value| value.to_bits() as f32 / Fx::ONE.to_bits() as f32)
}

/// Draws over the last picture, and leaves the cursor in what is being typed.
pub fn above_the_prompt(picture: &str) -> String {
    format!(
        "\x1b7\x1b[H{}\x1b[K\x1b8",
        picture.replace('\n', "\x1b[K\n")
    )
}
