//! The steps of a `migrate` hook, and renames by the builder.

use phalanx_sim::schema::{MigrationError, Part, Steps};
use phalanx_sim::{Entity, GameBuilder, RestoreError};

use crate::saves::{Save, all, assert_says, giving, version};
use crate::values::{ByHand, SHIELD, Shield};

fn shielded() -> Save {
    Save::of_game(giving(version(1), "shield", SHIELD))
}

#[test]
fn the_builder_renames_a_part_whose_type_has_no_attribute() {
    let new = version(2).component::<Shield>("ward");
    let loaded = shielded().load(new.renamed(Part::Component, "shield", "ward"));
    assert_eq!(all::<Shield>(&loaded.unwrap().world), [SHIELD; 3]);
    let mistaken = version(2).renamed(Part::Order, "Walk", "March").build();
    assert_says(&mistaken.unwrap_err(), &["no order \"March\""]);
}

#[test]
fn a_conversion_that_refuses_gives_its_reason_with_the_part() {
    let new = version(2).component::<u8>("shield").migrate(|steps| {
        let refuse = |old: Shield| Err::<u8, _>(format!("{} is too strong", old.charge));
        steps.convert(Part::Component, "shield", refuse);
    });
    let refusal = shielded().load(new).unwrap_err();
    assert_says(&refusal, &["the component \"shield\"", "300 is too strong"]);
}

#[test]
fn a_step_moves_the_values_of_dropped_parts_elsewhere_even_hand_written_ones() {
    let mut old = giving(version(1), "own", ByHand::<1>(500));
    old.declare_resource("bonus", 1, || 4_u8);
    let add = |steps: &mut Steps| {
        steps.for_each("own", |context, _, _, old: ByHand<1>| {
            *context.resource_mut::<u32>() += old.0;
        });
        steps.for_each("bonus", |context, _, entity, bonus: u32| {
            assert_eq!(entity, Entity::NONE);
            *context.resource_mut::<u32>() += bonus;
        });
    };
    let loaded = Save::of_game(old).load(version(2).resource::<u32>("total").migrate(add));
    let loaded = loaded.unwrap();
    assert_eq!(*loaded.world.view().resource::<u32>(), 1504);
    assert!(loaded.dropped.is_empty());
}

#[derive(Clone, phalanx_sim::State)]
struct Charge {
    charge: u16,
}

#[test]
fn the_fields_that_no_step_takes_of_a_dropped_part_are_reported() {
    let new = version(2).migrate(|steps| steps.for_each("shield", |_, _, _, _: Charge| {}));
    let dropped = shielded().load(new).unwrap().dropped;
    assert_eq!(dropped, [r#"Shield "ready": 3 values"#]);
}

#[test]
fn a_field_that_a_step_takes_from_one_part_is_still_reported_as_lost_from_another() {
    #[derive(Clone, phalanx_sim::State)]
    struct Ready {
        ready: phalanx_sim::Tick,
    }

    let old = giving(giving(version(1), "shield", SHIELD), "spares", vec![SHIELD]);
    let new = version(2)
        .component::<Ready>("shield")
        .component::<Vec<Ready>>("spares")
        .migrate(|steps| steps.for_each("shield", |_, _, _, _: Charge| {}));
    let dropped = Save::of_game(old).load(new).unwrap().dropped;
    assert_eq!(dropped, [r#"Shield "charge": 3 values"#]);
}

#[test]
fn a_type_that_raises_its_version_and_keeps_its_layout_needs_a_conversion() {
    #[derive(Clone, Debug, phalanx_sim::State)]
    #[state(version = 2)]
    struct Tenths {
        charge: u16,
    }

    let save = Save::of_game(giving(version(1), "it", Charge { charge: 3 }));
    let new = || version(2).component::<Tenths>("it");
    assert_says(
        &save.load(new()).unwrap_err(),
        &["\"it\"", "version 1", "hook"],
    );
    let converted = new().migrate(|steps| {
        steps.convert(Part::Component, "it", |old: Charge| {
            let charge = 10 * old.charge;
            Ok(Tenths { charge })
        });
    });
    assert_eq!(
        all::<Tenths>(&save.load(converted).unwrap().world)[0].charge,
        30
    );
}

#[test]
fn a_step_turns_a_component_into_a_resource_of_the_same_name() {
    let new = version(2).resource::<u16>("shield").migrate(|steps| {
        steps.for_each("shield", |context, _, _, old: Shield| {
            *context.resource_mut::<u16>() += old.charge;
        });
    });
    let world = shielded().load(new).unwrap().world;
    assert_eq!(*world.view().resource::<u16>(), 900);
}

/// A game that needs a resource to be 1, and whose hook sets it.
fn setting(value: u8) -> GameBuilder {
    version(2)
        .resource::<u8>("level")
        .check_restored(|context| match *context.resource::<u8>() {
            1 => Ok(()),
            _ => Err("levels"),
        })
        .migrate(move |steps| {
            steps.update_world(move |context, _| *context.resource_mut::<u8>() = value);
        })
}

#[test]
fn the_games_check_of_restored_state_runs_after_the_steps() {
    shielded().load(setting(1)).unwrap();
    let refusal = shielded().load(setting(2)).unwrap_err();
    assert_eq!(refusal, RestoreError::Impossible("levels").into());
}

#[test]
fn a_command_of_a_step_that_fails_refuses_the_save() {
    let new = version(2).component::<Shield>("shield").migrate(|steps| {
        steps.update_world(|context, commands| {
            for body in context.bodies() {
                commands.add(body.entity(), (SHIELD,));
            }
        });
    });
    let refusal = shielded().load(new).unwrap_err();
    assert!(matches!(refusal, MigrationError::Incompatible { .. }));
    assert_says(&refusal, &["`migrate` hook failed", "shield"]);
}

#[test]
fn a_step_changes_the_setup_which_is_then_checked() {
    let at_rate = |rate| {
        shielded().load(version(2).migrate(move |steps| {
            steps.update_setup(move |setup| {
                setup.tick_rate = rate;
                Ok(())
            });
        }))
    };
    assert_eq!(at_rate(60).unwrap().world.setup().tick_rate, 60);
    assert_says(&at_rate(0).unwrap_err(), &["tick_rate is 0"]);
}
