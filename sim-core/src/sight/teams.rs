//! Who shares sight with whom, and how far each kind sees. It follows from the game and the setup.

use crate::setup::Setup;
use crate::{Fx, Game, KindId, PlayerId, Players, State};

/// A team's number, in the order of the teams' first players. The neutral owner is the last team.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, State)]
pub(crate) struct Team(pub u16);

#[derive(Clone, Debug)]
pub(crate) struct Teams {
    /// By player, and last for the neutral owner.
    by_player: Vec<Team>,
    /// By team: its first player, and all of them.
    members: Vec<(PlayerId, Players)>,
    /// By team. The neutral owner has none.
    enemies: Vec<Players>,
    /// All who have a seat.
    pub seated: Players,
    /// Whether a team knows only what it has seen. The neutral owner always knows all.
    pub has_fog: bool,
    /// By kind.
    sights: Vec<Fx>,
    pub longest_sight: Fx,
}

impl Teams {
    /// The teams, whose units are all blind until they are [given sights](Self::set_sights).
    pub fn new(game: &Game, setup: &Setup) -> Self {
        let seated = || (0..setup.players).map(PlayerId);
        let numbers = game.teams(setup).into_iter().map(Some);
        let mut known = Vec::new();
        let mut by_player = Vec::new();
        let mut members = Vec::new();
        for (player, number) in seated().zip(numbers).chain([(PlayerId::NEUTRAL, None)]) {
            let team = known.iter().position(|&other| other == number);
            let team = team.unwrap_or_else(|| {
                known.push(number);
                members.push((player, Players::default()));
                members.len() - 1
            });
            members[team].1 = members[team].1.with(player);
            by_player.push(Team(team as u16));
        }
        let seated = Players::from_iter(seated());
        let enemies_of = |&(first, allies): &(PlayerId, Players)| match first {
            PlayerId::NEUTRAL => Players::default(),
            _ => seated.without(allies),
        };
        Self {
            by_player,
            enemies: members.iter().map(enemies_of).collect(),
            members,
            seated,
            has_fog: !game.0.view_rules.is_clear,
            sights: Vec::new(),
            longest_sight: Fx::ZERO,
        }
    }

    pub fn set_sights(&mut self, sights: Vec<Fx>) {
        self.longest_sight = sights.iter().copied().max().unwrap_or_default();
        self.sights = sights;
    }

    /// Whoever has no seat is neutral.
    #[inline(always)]
    pub fn of(&self, player: PlayerId) -> Team {
        self.by_player[usize::from(player.0).min(self.by_player.len() - 1)]
    }

    /// The neutral owner is nobody's enemy.
    #[inline]
    pub fn are_hostile(&self, a: Team, b: Team) -> bool {
        a != b && usize::from(a.max(b).0) < self.members.len() - 1
    }

    /// The enemies of a player's team.
    #[inline]
    pub fn enemies_of(&self, player: PlayerId) -> &Players {
        &self.enemies[usize::from(self.of(player).0)]
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn has(&self, team: Team) -> bool {
        usize::from(team.0) < self.members.len()
    }

    /// How many teams have a memory of their own. They come first.
    pub fn remembering(&self) -> usize {
        if self.has_fog {
            self.members.len() - 1
        } else {
            0
        }
    }

    /// The player who stands for a team, since a set of players holds all of a team or none.
    #[inline]
    pub fn first_of(&self, team: Team) -> PlayerId {
        self.members[usize::from(team.0)].0
    }

    #[inline]
    pub fn players(&self, team: Team) -> &Players {
        &self.members[usize::from(team.0)].1
    }

    /// The players of a player's team.
    #[inline]
    pub fn allies_of(&self, player: PlayerId) -> Players {
        *self.players(self.of(player))
    }

    /// An obstacle sees nothing.
    #[inline]
    pub fn sight_of(&self, kind: KindId) -> Fx {
        let sight = self.sights.get(usize::from(kind.0));
        sight.copied().unwrap_or_default()
    }
}
