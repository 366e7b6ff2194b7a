//! What the players of `drill.ron` do: every order, plain and queued, and a forfeit.

use phalanx_game::Stance;
use phalanx_game::orders::{
    Attack, AttackMove, Build, Cancel, CancelItem, CancelSite, Follow, Hold, Move, Patrol, Produce,
    Rally, Resign, SetStance, Stop,
};
use phalanx_protocol::Entry;
use phalanx_sim::{Body, Entity, Order, PlayerId, Vec2, World};

/// The entries of the turn that follows `world`.
pub fn entries(world: &World) -> Vec<Entry> {
    let mut turn = Gathered {
        world,
        entries: Vec::new(),
    };
    run_the_base(&mut turn);
    lead_the_army(&mut turn);
    leave(&mut turn);
    turn.entries
}

fn run_the_base(turn: &mut Gathered<'_>) {
    let rally = |x, y, queue| Rally {
        to: Vec2::int(x, y),
        queue,
    };
    let build = |kind: &str, x, y, queue| Build {
        kind: kind.into(),
        at: Vec2::int(x, y),
        queue,
    };
    turn.order(1, 0, "factory", rally(20, 22, false));
    turn.order(2, 0, "factory", rally(36, 28, true));
    turn.order(3, 0, "factory", Produce::new("infantry", 3));
    turn.order(4, 0, "factory", Produce::new("tank", 2));
    turn.order(5, 0, "factory", Produce::new("artillery", 1));
    turn.order(6, 0, "factory", Produce::new("aircraft", 2));
    let urgent = Produce {
        queue: false,
        ..Produce::new("engineer", 1)
    };
    turn.order(7, 0, "factory", urgent);
    turn.order(8, 0, "factory", Produce::new("infantry", 3));
    turn.order(9, 0, "factory", Cancel);
    // Refused, for lack of funds.
    turn.order(10, 0, "factory", Produce::new("artillery", 60));

    turn.order(11, 0, "engineer", build("factory", 20, 46, false));
    turn.order(12, 0, "engineer", build("turret", 21, 48, true));
    turn.order(13, 0, "engineer", build("refinery", 14, 49, true));
    let item = CancelItem {
        index: 2,
        kind: "tank".into(),
    };
    turn.order(14, 0, "factory", item);
    turn.order(150, 0, "refinery", CancelSite);
    turn.order(200, 0, "engineer", build("turret", 36, 40, false));
}

fn lead_the_army(turn: &mut Gathered<'_>) {
    let [walk, push, patrol] = [(36, 28), (66, 32), (56, 16)].map(|(x, y)| Vec2::int(x, y));
    let queue = true;
    let to = Vec2::int(40, 34);
    turn.order(0, 0, "infantry", Move::to(walk));
    turn.order(1, 0, "infantry", Move::to(to).queued());
    turn.order(2, 0, "infantry", Hold { queue });
    turn.order(0, 0, "tank", Move::to(to));
    turn.order(30, 0, "tank", Stop::default());
    turn.order(40, 0, "tank", Move::to(to));
    turn.order(41, 0, "tank", Stop { queue });
    turn.order(0, 0, "artillery", Move::to(walk));
    turn.order(50, 0, "artillery", Hold::default());
    turn.order(60, 0, "artillery", Move::to(walk));
    turn.order(61, 0, "artillery", AttackMove::to(push).queued());
    turn.order(0, 0, "aircraft", Patrol::to(Vec2::int(36, 8)));
    turn.order(1, 0, "aircraft", Patrol::to(patrol).queued());

    turn.follow(100, "tank", "artillery", false);
    turn.follow(110, "tank", "engineer", true);

    let stance = Stance::Stand;
    turn.order(120, 1, "tank", SetStance { stance });
    turn.order(170, 0, "infantry", AttackMove::to(push));
    turn.order(170, 0, "tank", AttackMove::to(push));
    turn.attack(320, "tank", "turret", false);
    turn.attack(321, "tank", "refinery", true);
    turn.attack(420, "artillery", "factory", false);
    turn.order(430, 0, "aircraft", AttackMove::to(push));
}

fn leave(turn: &mut Gathered<'_>) {
    turn.order(100, 2, "engineer", Move::to(Vec2::int(24, 8)));
    turn.order(101, 2, "engineer", Resign { queue: true });
    if turn.world.tick().0 == 250 {
        let player = PlayerId(3);
        turn.entries.push(Entry::Forfeit { player });
    }
    turn.order(640, 1, "engineer", Resign::default());
}

struct Gathered<'a> {
    world: &'a World,
    entries: Vec<Entry>,
}

impl Gathered<'_> {
    fn units(&self, player: u16, kind: &str) -> impl Iterator<Item = Entity> {
        let own = (PlayerId(player), self.world.setup().kind_named(kind));
        let bodies = self.world.bodies();
        bodies
            .filter(move |body| (body.player(), Some(body.kind())) == own)
            .map(Body::entity)
    }

    /// At this tick, the player gives the order to all its units of a kind.
    fn order(&mut self, tick: u32, player: u16, kind: &str, order: impl Order) {
        if self.world.tick().0 == tick {
            let bytes = self.world.game().order(self.units(player, kind), &order);
            self.entries.push(Entry::Order {
                player: PlayerId(player),
                sequence: 0,
                bytes,
            });
        }
    }

    /// Player 0 follows its own first unit of a kind.
    fn follow(&mut self, tick: u32, kind: &str, target: &str, queue: bool) {
        let target = self.units(0, target).next();
        if let Some(target) = target {
            self.order(tick, 0, kind, Follow { target, queue });
        }
    }

    /// Player 0 attacks the first unit of a kind that player 1 has.
    fn attack(&mut self, tick: u32, kind: &str, target: &str, queue: bool) {
        let target = self.units(1, target).next();
        if let Some(target) = target {
            self.order(tick, 0, kind, Attack { target, queue });
        }
    }
}
