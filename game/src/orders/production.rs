//! The orders for factories and builders.

use phalanx_sim::setup::Setup;
use phalanx_sim::{
    Body, Commands, Context, Entity, Issued, KindId, Order, OrderError, State, Vec2,
    limits::NAME_BYTES,
};
use serde::Deserialize;

use super::assign::assign;
use super::{able, refused};
use crate::economy::factory::exit;
use crate::ground::{looks_taken, on_map};
use crate::{Accounts, Construction, Factory, Rules, Stats, Task, limits};

fn kind_named(name: &str, setup: &Setup) -> Result<KindId, String> {
    let shown = &name[..name.floor_char_boundary(NAME_BYTES)];
    setup
        .kind_named(name)
        .ok_or_else(|| format!("there is no kind {shown:?}"))
}

fn stats_named<'a>(name: &str, context: &Context<'a>) -> Result<(KindId, &'a Stats), OrderError> {
    let kind = kind_named(name, context.setup()).map_err(refused)?;
    let stats = Rules::of(context).kind(kind);
    let stats = stats.expect("every kind of the setup has its numbers");
    Ok((kind, stats))
}

/// The finished factories among the named units that pass a test.
fn factories(
    issued: Issued<'_>,
    context: &Context<'_>,
    verb: &str,
    test: impl Fn(&Body, &Factory) -> bool,
) -> Result<Vec<Entity>, OrderError> {
    let factories = context.read::<Factory>();
    able(issued, verb, |unit| {
        let found = context.body(unit).zip(factories.get(unit));
        found.is_some_and(|(body, factory)| test(body, factory))
    })
}

/// Pay for units, and have the named factories make them. Each goes to the shortest queue.
#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Produce {
    /// The name of a kind.
    pub kind: String,
    /// How many to make. If the player can't have them all, the order is refused.
    #[serde(default = "one")]
    pub count: u16,
    /// Whether they join the end of the queue, as they do unless a scenario says otherwise, or come
    /// right after the unit being made.
    #[serde(default = "yes")]
    pub queue: bool,
}

fn one() -> u16 {
    1
}

fn yes() -> bool {
    true
}

impl Produce {
    /// An order for `count` of a kind, at the end of the queue.
    pub fn new(kind: &str, count: u16) -> Self {
        Self {
            kind: kind.into(),
            count,
            queue: true,
        }
    }
}

impl Order for Produce {
    const NAME: &'static str = "Produce";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        kind_named(&self.kind, setup)?;
        (self.count > 0)
            .then_some(())
            .ok_or_else(|| "count is 0, but must be at least 1".into())
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let rules = Rules::of(context);
        let (kind, stats) = stats_named(&self.kind, context)?;
        let makes = |body: &Body, _: &Factory| {
            let own = rules.kind(body.kind());
            own.is_some_and(|own| own.produces.contains(&kind))
        };
        let mut able = factories(issued, context, "produce that kind", makes)?;
        able.retain(|&unit| {
            let body = context.body(unit);
            body.is_some_and(|body| exit(context, body, stats, &[]).is_some())
        });
        if able.is_empty() {
            return Err(refused("no factory has ground for that kind beside it"));
        }
        let mut factories = context.write::<Factory>();
        let most = limits::QUEUED_UNITS;
        let mut places = Vec::new();
        for unit in able {
            let length = factories.get(unit).map_or(0, |factory| factory.queue.len());
            places.extend((length..most).map(|place| (place, unit)));
        }
        if places.len() < usize::from(self.count) {
            let reason = format!("a factory can't queue more than {most} units");
            return Err(refused(reason));
        }
        let mut accounts = context.resource_mut::<Accounts>();
        let account = accounts
            .of_mut(issued.player)
            .ok_or(OrderError::NoSuchPlayer(issued.player))?;
        account
            .can_afford(rules, stats, self.count.into())
            .map_err(refused)?;

        account.funds -= u64::from(stats.cost) * u64::from(self.count);
        account.queued += u32::from(self.count);
        places.sort_unstable();
        for &(_, unit) in &places[..usize::from(self.count)] {
            if let Some(factory) = factories.get_mut(unit) {
                let waiting = factory.queue.len();
                let place = if self.queue { waiting } else { waiting.min(1) };
                factory.queue.insert(place, kind);
                factory.owner = issued.player;
            }
        }
        Ok(())
    }
}

/// Take the last unit out of each named factory's queue, and get its cost back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
pub struct Cancel;

impl Order for Cancel {
    const NAME: &'static str = "Cancel";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let is_busy = |_: &Body, factory: &Factory| !factory.queue.is_empty();
        for unit in factories(issued, context, "cancel anything", is_busy)? {
            if let Some(factory) = context.write::<Factory>().get_mut(unit) {
                factory.cancel(context, factory.queue.len() - 1);
            }
        }
        Ok(())
    }
}

/// Take one unit out of each named factory's queue, and get its cost back.
#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CancelItem {
    /// The unit's place in the queue. That of the one being made is 0.
    pub index: u16,
    /// The name of the unit's kind. The queue may have moved up while the order was on its way, so the
    /// last of this kind up to the index is taken.
    pub kind: String,
}

impl Order for CancelItem {
    const NAME: &'static str = "CancelItem";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        kind_named(&self.kind, setup).map(drop)
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let (kind, _) = stats_named(&self.kind, context)?;
        let place_in = |factory: &Factory| {
            let mut up_to_index = factory.queue.iter().take(usize::from(self.index) + 1);
            up_to_index.rposition(|&it| it == kind)
        };
        let has_it = |_: &Body, factory: &Factory| place_in(factory).is_some();
        for unit in factories(issued, context, "cancel that item", has_it)? {
            if let Some(factory) = context.write::<Factory>().get_mut(unit)
                && let Some(place) = place_in(factory)
            {
                factory.cancel(context, place);
            }
        }
        Ok(())
    }
}

/// Pull down the named buildings that are not finished, and get their cost back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
pub struct CancelSite;

impl Order for CancelSite {
    const NAME: &'static str = "CancelSite";

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let is_site = |unit| context.read::<Construction>().contains(unit);
        for unit in able(issued, "be cancelled, as none is a building site", is_site)? {
            let stats = context
                .tag(unit)
                .and_then(|tag| Rules::of(context).kind(tag.kind));
            if let Some(account) = context.resource_mut::<Accounts>().of_mut(issued.player) {
                let cost = stats.map_or(0, |stats| stats.cost);
                account.funds = account.funds.saturating_add(cost.into());
            }
            commands.despawn(unit);
        }
        Ok(())
    }
}

/// Set where a factory's new units go. They fight on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rally {
    /// A point on the map.
    pub to: Vec2,
    /// Whether the point is one more waypoint after the earlier ones.
    #[serde(default)]
    pub queue: bool,
}

impl Order for Rally {
    const NAME: &'static str = "Rally";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        on_map("to", self.to, setup)
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        _: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let able = factories(issued, context, "have a rally point", |_, _| true)?;
        let mut factories = context.write::<Factory>();
        let most = limits::QUEUED_ORDERS;
        let is_full = |&unit| factories.get(unit).is_some_and(|it| it.rally.len() >= most);
        if self.queue && able.iter().any(is_full) {
            let reason = format!("a rally can't have more than {most} waypoints");
            return Err(refused(reason));
        }
        for unit in able {
            if let Some(factory) = factories.get_mut(unit) {
                factory.rally.retain(|_| self.queue);
                factory.rally.push(self.to);
            }
        }
        Ok(())
    }
}

/// Have the nearest of the named builders put up a building. It pays at the site, and waits there if it can't.
#[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Build {
    /// The name of a kind.
    pub kind: String,
    /// The building's centre.
    pub at: Vec2,
    /// Whether the order waits behind the builder's others. Then the funds needn't be there yet.
    #[serde(default)]
    pub queue: bool,
}

impl Build {
    fn no_room(&self) -> String {
        format!("there is no room for that kind at {}", self.at)
    }
}

impl Order for Build {
    const NAME: &'static str = "Build";

    fn check(&self, setup: &Setup) -> Result<(), String> {
        let radius = setup.kinds[usize::from(kind_named(&self.kind, setup)?.0)].radius;
        on_map("at", self.at, setup)?;
        let is_small = radius <= phalanx_sim::Fx::int(limits::BUILDING_RADIUS as i32);
        is_small.then_some(()).ok_or_else(|| self.no_room())
    }

    fn apply(
        &self,
        issued: Issued<'_>,
        context: &Context<'_>,
        commands: &mut Commands<'_>,
    ) -> Result<(), OrderError> {
        let rules = Rules::of(context);
        let (kind, stats) = stats_named(&self.kind, context)?;
        let builds = |body: &Body| {
            let own = rules.kind(body.kind());
            rules.can_move(body) && own.is_some_and(|own| own.builds.contains(&kind))
        };
        let is_builder = |unit| context.body(unit).is_some_and(builds);
        let builder = able(issued, "build that kind", is_builder)?
            .into_iter()
            .filter_map(|unit| context.body(unit))
            .min_by_key(|body| (body.position() - self.at).length_squared())
            .map(Body::entity);
        // A hidden building, or a hidden change of the ground, is found only at the site.
        let ground = context.terrain_known_to(issued.player).walls(stats.class);
        if !ground.fits(self.at, stats.radius) {
            return Err(refused(self.no_room()));
        }
        if looks_taken(context, issued.player, self.at, stats.radius) {
            return Err(refused("something stands on the site"));
        }
        if !self.queue {
            let account = context.resource::<Accounts>().of(issued.player);
            account.can_afford(rules, stats, 1).map_err(refused)?;
        }
        let task = Task::Build { kind, at: self.at };
        assign(context, commands, builder.as_slice(), task, self.queue)
    }
}
