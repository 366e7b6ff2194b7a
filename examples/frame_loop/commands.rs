//! Typed lines, which stand in for an engine's mouse and keys.

use std::path::Path;

use phalanx::LocalMatch;
use phalanx::game::orders::AttackMove;
use phalanx::protocol::Request;
use phalanx::sim::{Body, Vec2};

use crate::{App, Outcome};

pub const HELP: &str = "attack X Y | pause | resume | speed N | save NAME.replay | resign | quit";

impl App {
    /// Carries out one typed line.
    pub fn execute(&mut self, line: &str) -> Outcome {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["attack", x, y] => {
                let x: i16 = x.parse()?;
                let y: i16 = y.parse()?;
                self.attack(Vec2::int(x.into(), y.into()))?;
            }
            ["pause"] => self.session.request(Request::Pause),
            ["resume"] => self.session.request(Request::Resume),
            ["resign"] => self.session.request(Request::Resign),
            ["speed", speed] => self.local()?.set_speed(speed.parse()?),
            ["save", _, ..] => {
                // A path may have spaces in it.
                let path = line.trim()["save".len()..].trim();
                self.saving = Some(self.local()?.save(Path::new(path))?);
            }
            ["quit"] => self.has_quit = true,
            _ => return Err("There is no such command".into()),
        }
        Ok(())
    }

    fn attack(&mut self, to: Vec2) -> Outcome {
        let replica = self.session.replica().ok_or("It is not connected yet")?;
        let world = replica.world().ok_or("It is still loading")?;
        let own = world
            .bodies()
            .filter(|body| Some(body.player()) == replica.player());
        let order = world
            .game()
            .order(own.map(Body::entity), &AttackMove::to(to));
        self.session.order(order)?;
        Ok(())
    }

    fn local(&mut self) -> Outcome<&mut LocalMatch> {
        let local = self.session.source_mut();
        Ok(local.ok_or("Only a local match can do that")?)
    }
}
