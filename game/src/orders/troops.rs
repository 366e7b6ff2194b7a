//! The orders that move units and make them fight, and the one that gives up.

use phalanx_sim::setup::Setup;
use phalanx_sim::{Body, Commands, Context, Entity, Fx, Issued, Order, OrderError, State, Vec2};
use serde::Deserialize;

use super::assign::{assign, assign_march};
use super::legs::Style;
use super::{Formation, able, refused};
use crate::events::Resigned;
use crate::ground::on_map;
use crate::{Accounts, Agenda, Fighter, Rules, Stance, Task, Waypoint, sees};

macro_rules! march {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            /// A point on the map.
            pub to: Vec2,
            /// Whether the order waits behind the units' others.
            #[serde(default)]
            pub queue: bool,
            /// The shape that the group keeps. Any but `Loose` keeps it `together` too.
            #[serde(default)]
            #[state(default)]
            pub formation: Formation,
            /// Whether the group keeps to the pace of its slowest.
            #[serde(default)]
            #[state(default)]
            pub together: bool,
            /// Unless it is zero: from one end to the other of a line to stand on, whose middle is `to`.
            #[serde(default)]
            #[state(default)]
            pub span: Vec2,
        }

        impl $name {
            /// An order to a point that takes effect at once, with no formation.
            pub fn to(to: Vec2) -> Self {
                Self { to, queue: false, formation: Formation::Loose, together: false, span: Vec2::ZERO }
            }

            /// The same order behind the units' others.
            #[must_use]
            pub fn queued(self) -> Self {
                Self { queue: true, ..self }
            }

            /// The same order in a formation.
            #[must_use]
            pub fn in_formation(self, formation: Formation) -> Self {
                Self { formation, ..self }
            }
        }

        impl Order for $name {
            const NAME: &'static str = stringify!($name);

            fn check(&self, setup: &Setup) -> Result<(), String> {
                on_map("to", self.to, setup)?;
                check_span(self.span, self.formation, setup)
            }

            fn apply(&self, issued: Issued<'_>, context: &Context<'_>, commands: &mut Commands<'_>) -> Result<(), OrderError> {
                let rules = Rules::of(context);
                let units = able(issued, "move", |unit| context.tag(unit).is_some_and(|tag| tag.active && rules.moves(tag.kind)))?;
                let style = Style { formation: self.formation, together: self.together, span: self.span };
                assign_march(context, commands, &units, Task::$name(Waypoint::new(self.to)), style, self.queue)
            }
        }
    };
}

fn check_span(span: Vec2, formation: Formation, setup: &Setup) -> Result<(), String> {
    let size = setup.map.size();
    if span.clamp_to(-size, size) != span {
        Err(format!("span {span} is longer than the map"))
    } else if span != Vec2::ZERO && !matches!(formation, Formation::Loose | Formation::Line) {
        Err(format!(
            "a span is a line to stand on, and does not go with {formation:?}"
        ))
    } else {
        Ok(())
    }
}

march! {
    /// March to a point, or as near as the ground allows, and rest around it. Nobody fights on the way.
    Move
}
march! {
    /// March to a point, and fight whatever is met on the way.
    AttackMove
}
march! {
    /// Go to a point and back for ever, fighting whatever is met. Queued behind another, it adds a point to the round.
    Patrol
}

macro_rules! halt {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            /// Whether the order waits behind the units' others.
            pub queue: bool,
        }

        impl Order for $name {
            const NAME: &'static str = stringify!($name);

            fn apply(&self, issued: Issued<'_>, context: &Context<'_>, commands: &mut Commands<'_>) -> Result<(), OrderError> {
                assign(context, commands, &able(issued, "stop", |_| true)?, Task::$name, self.queue)
            }
        }
    };
}

halt! {
    /// Rest on the spot, and guard it.
    Stop
}
halt! {
    /// Stand on the spot: shoot what comes in range, chase nothing, and let no other unit shove.
    Hold
}

/// Chase and shoot an enemy that the team sees, until it is dead or out of reach, or moves out of sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    /// The enemy to attack.
    pub target: Entity,
    /// Whether the order waits behind the units' others.
    #[serde(default)]
    pub queue: bool,
}

impl Order for Attack {
    const NAME: &'static str = "Attack";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let target = in_sight(context, issued, self.target)?;
        let rules = Rules::of(context);
        let can_attack = |body| rules.can_attack(body, target);
        // A building that isn't finished has a weapon only on paper.
        let armed = able(issued, "attack that target", |unit| {
            context.read::<Fighter>().contains(unit) && context.body(unit).is_some_and(can_attack)
        })?;
        let task = Task::Attack(self.target);
        assign(context, commands, &armed, task, self.queue)
    }
}

/// The dead and the hidden get one answer, so that it tells nothing about either.
fn in_sight<'a>(
    context: &Context<'a>,
    issued: Issued<'_>,
    target: Entity,
) -> Result<&'a Body, OrderError> {
    let body = context.body(target);
    body.filter(|target| sees(context, issued.player, target))
        .ok_or_else(|| refused("the target is not in sight"))
}

/// Keep near a unit, friend or foe, until it is dead or out of sight. The followers shoot only while they stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Follow {
    /// The unit to follow.
    pub target: Entity,
    /// Whether the order waits behind the units' others.
    #[serde(default)]
    pub queue: bool,
}

impl Order for Follow {
    const NAME: &'static str = "Follow";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        in_sight(context, issued, self.target)?;
        let rules = Rules::of(context);
        let can_move = |body: &Body| body.is_active() && rules.can_move(body);
        let units = able(issued, "follow that unit", |unit| {
            unit != self.target && context.body(unit).is_some_and(can_move)
        })?;
        let task = Task::Follow {
            target: self.target,
            slack: Fx::ZERO,
        };
        assign(context, commands, &units, task, self.queue)
    }
}

/// Say what the units may do of their own accord. Their other orders stay as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetStance {
    /// The stance to take.
    pub stance: Stance,
}

impl Order for SetStance {
    const NAME: &'static str = "SetStance";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let mut stances = context.write::<Stance>();
        let mut fighters = context.write::<Fighter>();
        for unit in able(issued, "take a stance", |_| true)? {
            match (stances.get_mut(unit), self.stance) {
                (Some(_), Stance::Free) => commands.remove::<(Stance,)>(unit),
                (Some(old), stance) => *old = stance,
                (None, Stance::Free) => continue,
                (None, stance) => commands.add(unit, (stance,)),
            }
            // What it has begun of its own accord ends here.
            if !context.read::<Agenda>().contains(unit)
                && let Some(fighter) = fighters.get_mut(unit).filter(|it| !it.is_dormant())
            {
                if fighter.has_left_post() || fighter.is_braced() {
                    commands.stop(unit);
                }
                fighter.disengage();
            }
        }
        Ok(())
    }
}

/// Give up the match, and lose all units. It needs no units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resign {
    /// Whether the order waits until one of the named units has done its others.
    pub queue: bool,
}

impl Order for Resign {
    const NAME: &'static str = "Resign";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let player = issued.player;
        if context.resource::<Accounts>().of(player).out {
            return Err(refused("the player is out already"));
        }
        if self.queue {
            let units = able(issued, "queue it", |_| true)?;
            return assign(context, commands, &units, Task::Resign, true);
        }
        commands.emit(Resigned { player });
        Ok(())
    }
}
