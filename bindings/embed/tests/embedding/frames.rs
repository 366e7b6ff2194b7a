//! A frame loop with a virtual clock.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use phalanx_embed::{EmbeddedMatch, Error, GameData, Json, Options, Origin, Pose};
use serde_json::json;
use tempfile::TempDir;

/// A quarter of a tick, and a little less, so that no rounding adds one.
pub const FRAME: Duration = Duration::from_nanos(8_333_333);

/// A pawn and a post of each player, out of the sight of the other.
const FIELD: &str = r#"(
    map: Open(width: 80, height: 20),
    players: 2,
    kinds: { "pawn": (radius: 0.5, speed: 6), "post": (radius: 2, domain: Static) },
    spawns: [
        (player: 0, kind: "pawn", at: (10, 10)),
        (player: 0, kind: "post", at: (4, 10)),
        (player: 1, kind: "pawn", at: (70, 10)),
        (player: 1, kind: "post", at: (40, 3)),
    ],
)"#;

const RULES: &str = r#"
game.define({ name = "field", version = 1 })
game.component("life", { now = "integer" })
game.resource("clock", { ticks = "integer" })
game.resource("scale", { fine = game.default("number", 1 / 1024), whole = game.default("number", 3) })
game.event("rang", { tick = "integer" })
game.counter("Ticks", function() return world.tick() end)
game.on_added("unit", function(unit)
    if world.kind(unit) == "pawn" then world.add(unit, "life", { now = 7 }) end
end)
game.system("count", function()
    world.set_resource("clock", { ticks = world.tick() })
    world.emit("rang", { tick = world.tick() })
end)
game.order("Go", { to = "point" }, function(order, _, units)
    for _, unit in ipairs(units) do world.move(unit, order.to) end
end)
game.order("Flood", {}, function() world.fill_terrain({ x = 12, y = 1 }, { x = 12.5, y = 1.5 }, "water") end)
game.order("Sulk", {}, function() return "no" end)
game.order("Recurse", {}, function()
    return setmetatable({}, { __index = function(t, key) return t[key] .. "" end }).x
end)
game.order("Fail", {}, function() error("it broke") end)
"#;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

pub fn open(origin: Origin, options: Json) -> Result<EmbeddedMatch, Error> {
    let options = Options::from_json(&options.to_string())?;
    EmbeddedMatch::open(&GameData::standard(), origin, options)
}

pub struct Frames {
    pub game: EmbeddedMatch,
    pub now: Instant,
    pub events: Vec<Json>,
    pub folder: TempDir,
}

impl Frames {
    /// It has its world.
    pub fn of(origin: Origin, options: Json) -> Self {
        Self::in_folder(tempfile::tempdir().unwrap(), origin, options)
    }

    /// A small game in Lua.
    pub fn field(mut options: Json) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scenario = folder.path().join("scenario.ron");
        std::fs::write(&scenario, FIELD).unwrap();
        std::fs::write(folder.path().join("game.lua"), RULES).unwrap();
        options["game"] = json!(folder.path());
        Self::in_folder(folder, Origin::Scenario(scenario), options)
    }

    fn in_folder(folder: TempDir, origin: Origin, options: Json) -> Self {
        let mut frames = Self {
            game: open(origin, options).unwrap(),
            now: Instant::now(),
            events: Vec::new(),
            folder,
        };
        frames.wait(|it| it.game.tick().is_some());
        frames
    }

    pub fn try_frame(&mut self, elapsed: Duration) -> Result<(), Error> {
        self.now += elapsed;
        let outcome = self.game.poll(self.now);
        self.events.extend(self.game.take_events());
        outcome
    }

    pub fn frame(&mut self, elapsed: Duration) {
        self.try_frame(elapsed).unwrap();
    }

    /// Polls without the clock moving, until another thread has done its part.
    #[track_caller]
    pub fn wait(&mut self, holds: impl Fn(&Self) -> bool) {
        self.poll_until(Duration::ZERO, holds);
    }

    #[track_caller]
    pub fn until(&mut self, holds: impl Fn(&Self) -> bool) {
        self.poll_until(FRAME, holds);
    }

    #[track_caller]
    fn poll_until(&mut self, frame: Duration, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !holds(self) {
            assert!(
                Instant::now() < deadline,
                "gave up at {:?}",
                self.game.tick()
            );
            self.frame(frame);
            std::thread::yield_now();
        }
    }

    pub fn events_of(&self, sort: &str) -> Vec<&Json> {
        Vec::from_iter(self.events.iter().filter(|it| it["type"] == sort))
    }

    /// The first player's pawn in the game in Lua.
    pub fn pawn(&self) -> Pose {
        self.game.pose(0).unwrap()
    }

    pub fn send_pawn(&mut self, x: u32) -> u32 {
        let fields = json!({ "to": [x, 10] }).to_string();
        self.game.order("Go", &[0], &fields).unwrap()
    }
}
