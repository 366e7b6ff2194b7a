//! Capture zones: sensors that a team takes by being alone in them.

use phalanx_sim::setup::{Filter, Layers};
use phalanx_sim::{
    Collider, Commands, Context, Entity, KindId, Phase, PlayerId, State, System, Tick, Touch, Unit,
};

use crate::events::Captured;
use crate::{Rules, TeamId, ticks};

/// A capture zone. Its entity is a neutral, static sensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Zone {
    /// The zone's index among the scenario's zones.
    pub number: u16,
    /// The team that holds the zone.
    pub owner: Option<TeamId>,
    /// Another team that is alone in the zone, and the tick at which it will have captured it.
    pub taking: Option<(TeamId, Tick)>,
}

pub(crate) fn system() -> System {
    System::new("zones", Phase::Collision, contest)
        .set_up(lay_out)
        .writes::<Zone>()
}

fn lay_out(context: &Context<'_>, commands: &mut Commands<'_>) {
    let senses = Filter {
        category: Layers::ALL,
        mask: Layers::GROUND,
    };
    commands.spawn_batch((0..).zip(&Rules::of(context).zones).map(|(number, site)| {
        let sensor = Collider::default().sensor().without_map();
        let disc = Unit::new(KindId::OBSTACLE, PlayerId::NEUTRAL, site.at).with_radius(site.radius);
        let zone = Zone {
            number,
            owner: None,
            taking: None,
        };
        (sensor.with_layers(senses), disc, zone)
    }));
}

/// The one team that has units in a zone, if there is just one.
fn alone_in(context: &Context<'_>, zone: Entity) -> Option<TeamId> {
    let rules = Rules::of(context);
    let contacts = context.contacts();
    let own = contacts[contacts.partition_point(|contact| contact.entity < zone)..].iter();
    let present = own
        .take_while(|contact| contact.entity == zone)
        .filter(|contact| contact.touch != Touch::Leave);
    let mut teams = present
        .filter_map(|contact| Some(rules.side(context.body(contact.other?)?.player())?.team));
    teams
        .next()
        .filter(|&first| teams.all(|team| team == first))
}

fn contest(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    let now = context.tick();
    commands.for_each_mut(&mut context.write::<Zone>(), |commands, entity, zone| {
        let Some((team, site)) = alone_in(context, entity)
            .filter(|&team| zone.owner != Some(team))
            .zip(rules.zones.get(usize::from(zone.number)))
        else {
            return zone.taking = None;
        };
        let done = match zone.taking {
            Some((taker, done)) if taker == team => done,
            _ => now.after(ticks(site.capture_time, context.setup())),
        };
        zone.taking = Some((team, done));
        if done <= now.after(1) {
            zone.owner = Some(team);
            zone.taking = None;
            commands.emit(Captured {
                zone: zone.number,
                team,
            });
        }
    });
}
