//! The orders that move units and make them fight, and the one that gives up.

use phalanx_sim::setup::Setup;
use phalanx_sim::{Commands, Context, Entity, Issued, Order, OrderError, State, Vec2};
use serde::Deserialize;

use super::assign::assign;
use super::{able, refused};
use crate::events::Resigned;
use crate::ground::on_map;
use crate::{Accounts, Fighter, Rules, Task, Waypoint, sees};

macro_rules! march {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            /// A point on the map.
            pub to: Vec2,
            /// Whether the order waits behind the units' others.
            #[serde(default)]
            pub queue: bool,
        }

        impl $name {
            /// An order to a point that takes effect at once.
            pub fn to(to: Vec2) -> Self {
                Self { to, queue: false }
            }
        }

        impl Order for $name {
            const NAME: &'static str = stringify!($name);

            fn check(&self, setup: &Setup) -> Result<(), String> {
                on_map("to", self.to, setup)
            }

            fn apply(&self, issued: Issued<'_>, context: &Context<'_>, commands: &mut Commands<'_>) -> Result<(), OrderError> {
                let rules = Rules::of(context);
                let units = able(issued, "move", |unit| context.tag(unit).is_some_and(|tag| tag.active && rules.moves(tag.kind)))?;
                assign(context, commands, &units, Task::$name(Waypoint::new(self.to)), self.queue)
            }
        }
    };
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

/// Chase and shoot an enemy that the team sees, until it is dead or out of sight.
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
        // The dead and the hidden get one answer, so that it tells nothing about either.
        let target = context
            .body(self.target)
            .filter(|target| sees(context, issued.player, target))
            .ok_or_else(|| refused("the target is not in sight"))?;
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
