//! What a kind takes, sees, costs, earns and makes.

use phalanx_sim::setup::{Domain, Field, Kind, Setup};
use phalanx_sim::{Fx, State, limits::KINDS};
use serde::Deserialize;

use super::{amount, up_to, within};
use crate::limits;

macro_rules! field {
    ($(#[$doc:meta])* $type:ident($inner:ty), $name:literal, $default:expr, |$value:ident, $setup:pat_param| $check:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, State, Deserialize)]
        #[serde(transparent)]
        pub struct $type(pub $inner);

        impl Default for $type {
            fn default() -> Self {
                Self($default)
            }
        }

        impl Field for $type {
            const NAME: &'static str = $name;

            fn check(&self, $setup: &Setup) -> Result<(), String> {
                let $value = &self.0;
                $check
            }
        }
    };
}

field! {
    /// `health`: what a unit starts with.
    MaxHealth(u32), "health", 100, |health, _| within("health", *health, 1, limits::AMOUNT)
}
field! {
    /// `sight`: how far a unit sees for its team, from its centre to the other's outline.
    Sight(Fx), "sight", Fx::int(12), |sight, _| up_to("sight", *sight, limits::RANGE)
}
field! {
    /// `cost`: the funds that one takes, and the score for destroying one.
    Cost(u32), "cost", 0, |cost, _| amount("cost", *cost)
}
field! {
    /// `build_time`: how long one takes to produce or build.
    BuildTime(Fx), "build_time", Fx::ONE, |time, _| up_to("build_time", *time, limits::SECONDS)
}
field! {
    /// `income`: the funds that a finished one earns each second.
    Income(u32), "income", 0, |income, _| amount("income", *income)
}
field! {
    /// `produces`: the names of the moving kinds that it makes as a factory.
    Produces(Vec<String>), "produces", Vec::new(), |names, setup| each_named("produces", names, setup, can_be_produced)
}
field! {
    /// `builds`: the names of the static kinds that it can put up.
    Builds(Vec<String>), "builds", Vec::new(), |names, setup| each_named("builds", names, setup, can_be_built)
}

fn each_named(
    field: &str,
    names: &[String],
    setup: &Setup,
    fits: fn(&Kind) -> Result<(), String>,
) -> Result<(), String> {
    within(&format!("the length of {field}"), names.len(), 0, KINDS)?;
    names.iter().try_for_each(|name| {
        let kind = setup.kinds.iter().find(|kind| kind.name == *name);
        let checked = kind.ok_or_else(|| "is no kind".to_owned()).and_then(fits);
        checked.map_err(|fault| format!("{field} names {name:?}, which {fault}"))
    })
}

fn can_be_produced(kind: &Kind) -> Result<(), String> {
    match kind.domain {
        Domain::Static => Err("is Static; list it in a builder's `builds`".into()),
        _ => Ok(()),
    }
}

fn can_be_built(kind: &Kind) -> Result<(), String> {
    let most = limits::BUILDING_RADIUS;
    if kind.domain != Domain::Static {
        Err("is not Static; list it in a factory's `produces`".into())
    } else if kind.radius > Fx::int(most as i32) {
        Err(format!("has a radius over {most}"))
    } else {
        Ok(())
    }
}

pub(super) fn check_builders(setup: &Setup) -> Result<(), String> {
    for kind in &setup.kinds {
        let Builds(builds) = kind.fields.get().unwrap_or_default();
        if kind.domain == Domain::Static && !builds.is_empty() {
            return Err(format!(
                "the kind {:?} has `builds`, but is Static and can't walk to a site",
                kind.name
            ));
        }
    }
    Ok(())
}
