//! Turns the flags of `join` into a client's settings, and refuses those that could do nothing.

use std::path::Path;

use phalanx_client::{Address, Authorities, ClientSettings};
use phalanx_config::settings::read_text;
use phalanx_sim::limits::MAP_SIDE;
use phalanx_sim::{Game, Tick};

use super::{Arguments, Mode};
use crate::cli::Failure;

/// Parses `--viewport` into left, top, right and bottom.
pub(super) fn viewport(text: &str) -> Result<[i32; 4], String> {
    let is_length = |length: &i32| (0..=MAP_SIDE as i32).contains(length);
    let parts = text
        .split(',')
        .map(|part| part.trim().parse().ok().filter(is_length));
    match parts.collect::<Vec<_>>()[..] {
        [Some(x), Some(y), Some(width @ 1..), Some(height @ 1..)] => {
            Ok([x, y, x + width, y + height])
        }
        _ => Err(format!(
            "write it as X,Y,WIDTH,HEIGHT in whole units up to {MAP_SIDE}, with a width and a height above 0"
        )),
    }
}

impl Arguments {
    pub(super) fn settings(
        &self,
        game: &Game,
        address: &Address,
    ) -> Result<ClientSettings, Failure> {
        self.refuse_misplaced()?;
        let mut settings = self.network.client_settings();
        settings.authorities = self.authorities(address)?;
        settings.reconnect_time = self.reconnect_time;
        let replica = &mut settings.replica;
        let thin = &mut settings.thin;
        let name = self.name.clone().unwrap_or_default();
        replica.name = name.clone();
        thin.name = name;
        replica.team = self.team;
        thin.team = self.team;
        replica.ready = !self.no_ready;
        thin.ready = !self.no_ready;
        replica.bot = self.bot.clone();
        thin.bot = self.bot.clone();
        replica.corrupt = self.corrupt.map(Tick);
        thin.look.area = self.viewport;
        match self.mode {
            Mode::Replica => replica.check(game)?,
            Mode::Thin => thin.check(Some(game))?,
            Mode::Watch => {}
        }
        Ok(settings)
    }

    /// Refuses the first flag that does not apply to the mode.
    fn refuse_misplaced(&self) -> Result<(), Failure> {
        let given = |is_given: bool, flag| is_given.then_some(flag);
        let view_flag = given(self.viewport.is_some(), "--viewport");
        let world_flag = given(self.corrupt.is_some(), "--corrupt")
            .or(self.speed.first_given())
            .or(self.outputs.first_of_a_world());
        let seat_flag = given(self.bot.is_some(), "--bot")
            .or(given(self.team.is_some(), "--team"))
            .or(given(self.no_ready, "--no-ready"))
            .or(self.outputs.first_of_units());
        let (flag, mode) = match self.mode {
            Mode::Replica => (view_flag, "a replica, which has the whole world"),
            Mode::Thin => (world_flag, "a thin client, which simulates nothing"),
            Mode::Watch => (
                view_flag.or(world_flag).or(seat_flag),
                "a watcher, which has no seat and gets only hashes",
            ),
        };
        let refusal = |flag| format!("{flag} does not apply to {mode}; drop it or change --mode");
        flag.map_or(Ok(()), |flag| Err(Failure::Usage(refusal(flag))))
    }

    fn authorities(&self, address: &Address) -> Result<Authorities, Failure> {
        let link = match address {
            Address::Link(link) => Some(link),
            _ => None,
        };
        let refuse = |why: &str| Err(Failure::usage(why));
        if link.is_some() && !self.network.segmentation_offload() {
            return refuse("--no-segmentation-offload does not apply to a link, which uses no UDP");
        }
        match (&self.ca_file, link) {
            (Some(path), Some(link)) if link.is_secure() => return read_authorities(path),
            (Some(_), _) => return refuse("--ca-file applies only to an https link"),
            (None, Some(link)) if !link.is_secure() && !link.is_loopback() => {
                tracing::warn!(
                    "the link is not https, so its secret crosses the network unencrypted"
                );
            }
            (None, _) => {}
        }
        Ok(Authorities::default())
    }
}

fn read_authorities(path: &Path) -> Result<Authorities, Failure> {
    let unusable = |cause: String| Failure::Usage(format!("--ca-file {}: {cause}", path.display()));
    let pem = read_text(path).map_err(|error| unusable(error.to_string()))?;
    Authorities::from_pem(pem.as_bytes()).map_err(|error| unusable(error.to_string()))
}
