//! Migrates a setup, with the game's values in it, and orders.

use std::collections::BTreeMap;

use super::error::{Fault, Source};
use super::pass::Pass;
use super::plan::{PlanId, Plans};
use super::route::Route;
use super::steps::Step;
use super::transcode::Transcoder;
use super::{Migration, MigrationError, kinds};
use crate::game::selection;
use crate::schema::{GameSchema, Part};
use crate::setup::Setup;
use crate::state::{Reader, encode};
use crate::{Action, Game, Scripts, State, limits};

const SETUP: &str = "the setup";

/// A setup in today's form.
pub(super) struct MigratedSetup {
    /// As the match was played.
    pub played: Setup,
    /// As it goes on, if the hook or today's kinds have changed it.
    pub updated: Option<Setup>,
}

impl Game {
    /// The game that plays on with a stored setup, whose bytes have this schema: that of the scripts
    /// in it, or else this one's host.
    ///
    /// # Errors
    /// If the bytes are damaged, or the scripts can't be loaded.
    pub fn for_stored_setup(
        &self,
        schema: &GameSchema,
        old: &[u8],
    ) -> Result<Self, MigrationError> {
        let mut plans = Plans::default();
        let today = Setup::layout(&mut plans.layouts);
        let stored = plans.layouts.import(&schema.0.layouts)(schema.0.setup);
        let plan = plans.plan(stored, today);
        let setup = engines_part(&mut Transcoder::new(&plans, old.len()), plan, old)?;
        Ok(self.host().for_setup(&setup)?)
    }
}

fn engines_part(
    transcoder: &mut Transcoder<'_>,
    plan: PlanId,
    old: &[u8],
) -> Result<Setup, MigrationError> {
    let mut read = || -> Result<Setup, Fault> {
        let reader = &mut Reader::new(old);
        let mut bytes = Vec::new();
        transcoder.carry(plan, reader, &mut bytes)?;
        reader.finish()?;
        Ok(Setup::decode(&bytes)?)
    };
    read().map_err(|fault| fault.into_error(Source::Setup, SETUP.into()))
}

impl Migration {
    /// Today's form of a setup, from the bytes that [`encode`] gave at the time.
    ///
    /// # Errors
    /// If the bytes are damaged, a value can't be migrated, or the result fails its check.
    pub fn setup(&mut self, old_setup: &[u8]) -> Result<Setup, MigrationError> {
        let MigratedSetup { played, updated } = self.migrate_setup(old_setup)?;
        let setup = updated.unwrap_or(played);
        setup.check(&self.game)?;
        Ok(setup)
    }

    /// Today's bytes of a player's order, found by its name.
    ///
    /// # Errors
    /// If the bytes are damaged, a field can't be migrated, or the game no longer has the order.
    pub fn order(&mut self, old_order: &[u8]) -> Result<Vec<u8>, MigrationError> {
        let damaged = |cause| Fault::Damaged(cause).into_error(Source::Order, String::new());
        let reader = &mut Reader::new(old_order);
        let is_small = old_order.len() <= limits::ORDER_BYTES;
        let size = reader.require(is_small, "an order beyond its limit");
        let order = size.and_then(|()| u16::read(reader)).map_err(damaged)?;
        let units_onward = reader.rest();
        selection::read(reader, drop).map_err(damaged)?;
        let units = &units_onward[..units_onward.len() - reader.rest().len()];

        let mut pass = Pass::new(&self.plans, &self.steps, Source::Order, old_order.len());
        let orders = self.routes_of(Part::Order);
        let route = self.order_route(&orders, order, Source::Order)?;
        let action = self.action(&mut pass, route, reader.rest())?;
        let action = action.ok_or_else(|| MigrationError::DroppedOrder(route.stored.name.clone()));
        let losses = pass.losses();
        self.report.record(Source::Order, losses);
        action.map(|action| [&encode(&action.order), units, &action.fields].concat())
    }

    pub(super) fn migrate_setup(&mut self, old: &[u8]) -> Result<MigratedSetup, MigrationError> {
        let mut pass = Pass::new(&self.plans, &self.steps, Source::Setup, old.len());
        let mut played = engines_part(&mut pass.transcoder, self.setup_plan, old)?;
        // The scripts are the rules, so those of today's game take their place.
        played.sections.remove::<Scripts>();
        self.games_part_of_setup(&mut pass, &mut played)?;
        self.game.add_scripts_to(&mut played);
        let losses = pass.losses();
        self.report.record(Source::Setup, losses);

        let mut updated = played.clone();
        for step in &self.steps {
            if let Step::UpdateSetup(update) = step {
                let refused = |why| Fault::refused(why).into_error(Source::Setup, SETUP.into());
                update(&mut updated).map_err(refused)?;
            }
        }
        if let Some(todays) = &self.todays_kinds {
            kinds::adopt(&self.game, &mut updated, todays)?;
        }
        let updated = (updated != played).then_some(updated);
        Ok(MigratedSetup { played, updated })
    }

    fn games_part_of_setup<'a>(
        &'a self,
        pass: &mut Pass<'a>,
        setup: &mut Setup,
    ) -> Result<(), MigrationError> {
        self.values(pass, Part::ScenarioField, [&mut setup.fields.0])?;
        self.values(pass, Part::Section, [&mut setup.sections.0])?;
        let kinds = setup.kinds.iter_mut();
        self.values(pass, Part::KindField, kinds.map(|kind| &mut kind.fields.0))?;
        let orders = self.routes_of(Part::Order);
        for mut order in std::mem::take(&mut setup.orders) {
            let route = self.order_route(&orders, order.action.order, Source::Setup)?;
            if let Some(action) = self.action(pass, route, &order.action.fields)? {
                order.action = action;
                setup.orders.push(order);
            }
        }
        Ok(())
    }

    /// Migrates values that are kept encoded, by name.
    fn values<'a, 'b>(
        &'a self,
        pass: &mut Pass<'a>,
        part: Part,
        maps: impl IntoIterator<Item = &'b mut BTreeMap<String, Vec<u8>>>,
    ) -> Result<(), MigrationError> {
        let routes = self.routes_of(part).into_iter();
        let routes = BTreeMap::from_iter(routes.map(|route| (&route.stored.name, route)));
        for values in maps {
            for (name, bytes) in std::mem::take(values) {
                let route = routes.get(&name);
                let route = route.ok_or_else(|| self.unlisted(part, &name))?;
                let bytes = pass.carry_whole(route, &bytes)?;
                if let Some(heir) = route.heir {
                    values.insert(self.today[heir].described.name.clone(), bytes);
                }
            }
        }
        Ok(())
    }

    fn unlisted(&self, part: Part, name: &str) -> MigrationError {
        let name = &name[..name.floor_char_boundary(limits::NAME_BYTES)];
        MigrationError::Incompatible {
            place: format!("the {part} {name:?}"),
            reason: "the stored schema does not have it".into(),
        }
    }

    /// An order as today's game numbers it, unless that has dropped it.
    fn action<'a>(
        &self,
        pass: &mut Pass<'a>,
        route: &'a Route,
        fields: &[u8],
    ) -> Result<Option<Action>, MigrationError> {
        let fields = pass.carry_whole(route, fields)?;
        Ok(route.heir.map(|heir| Action {
            order: self.order_number(heir) as u16,
            fields,
        }))
    }

    /// The number of the order that has this position among today's parts.
    fn order_number(&self, position: usize) -> usize {
        let earlier = self.today[..position].iter();
        earlier
            .filter(|it| it.described.part == Part::Order)
            .count()
    }

    fn routes_of(&self, part: Part) -> Vec<&Route> {
        self.routes.iter().filter(|route| route.is(part)).collect()
    }

    fn order_route<'a>(
        &self,
        orders: &[&'a Route],
        number: u16,
        source: Source,
    ) -> Result<&'a Route, MigrationError> {
        orders.get(usize::from(number)).copied().ok_or_else(|| {
            let place = format!("the order number {number}");
            if self.is_release {
                return self.needs_schema(place, "today's game has fewer orders".into());
            }
            let cause = Reader::new(&[]).error("an unknown order");
            Fault::Damaged(cause).into_error(source, place)
        })
    }

    /// Whether every stored setup has the same bytes today, and so the same hash.
    pub(super) fn keeps_setups(&self) -> bool {
        let is_kept = |route: &Route| {
            let heir = route.heir.map(|heir| &self.today[heir].described.name);
            route.is_unchanged && heir == Some(&route.stored.name)
        };
        let mut values = self.routes.iter().filter(|it| !it.stored.part.is_table());
        let mut orders = self.routes_of(Part::Order).into_iter().enumerate();
        let is_updated = |step: &Step| matches!(step, Step::UpdateSetup(_));
        self.plans.is_copy(self.setup_plan)
            && !self.steps.iter().any(is_updated)
            && values.all(is_kept)
            && orders.all(|(number, it)| it.heir.map(|it| self.order_number(it)) == Some(number))
    }
}
