//! A small game in three versions, whose hook is the one in `docs/migrating-saves.md`.

pub mod v1 {
    use phalanx_sim::{Game, GameBuilder, Phase, State, System};

    use crate::saves::giving;
    use crate::support::Go;

    #[derive(Clone, State)]
    pub struct Fuel {
        pub tenths: u16,
    }

    #[derive(Clone, State)]
    pub struct Cargo {
        pub crates: u8,
        pub label: String,
        pub armour: u8,
    }

    #[derive(Clone, Default, State)]
    pub struct Trips(pub u32);

    #[derive(Clone, State)]
    pub struct Honk;

    pub fn game() -> GameBuilder {
        let burn = System::new("burn", Phase::Late, |context, commands| {
            commands.for_each_mut(&mut context.write::<Fuel>(), |_, _, fuel| fuel.tenths -= 1);
            context.resource_mut::<Trips>().0 += 1;
        });
        let cargo = Cargo {
            crates: 200,
            label: "tea".into(),
            armour: 7,
        };
        let game = Game::builder("convoy", 1).event::<Honk>("honk");
        let game = giving(game, "fuel", Fuel { tenths: 5000 });
        giving(game, "cargo", cargo)
            .resource::<Trips>("trips")
            .order::<Go>()
            .system(burn.writes::<Fuel>().writes::<Trips>())
    }
}

pub mod v2 {
    use phalanx_sim::schema::{Part, Steps};
    use phalanx_sim::{Fx, Game, GameBuilder, Phase, State, System};

    use super::v1;
    use crate::support::Go;

    #[derive(Clone, Debug, PartialEq, State)]
    pub struct Fuel {
        pub litres: Fx,
    }

    #[derive(Clone, Debug, PartialEq, State)]
    pub struct Cargo {
        pub label: String,
        #[state(renamed_from = "crates")]
        pub load: u32,
        #[state(default = 3)]
        pub seals: u8,
        pub armour: u8,
    }

    pub fn migrate(steps: &mut Steps) {
        if steps.stored_version() < 2 {
            steps.convert(Part::Component, "fuel", |old: v1::Fuel| {
                let litres = Fx::ratio(old.tenths.into(), 10);
                Ok(Fuel { litres })
            });
        }
    }

    pub fn game() -> GameBuilder {
        let burn = System::new("burn", Phase::Late, |context, commands| {
            let burn = |fuel: &mut Fuel| fuel.litres -= Fx::ratio(1, 4);
            commands.for_each_mut(&mut context.write::<Fuel>(), |_, _, fuel| burn(fuel));
        });
        Game::builder("convoy", 2)
            .resource::<v1::Trips>("trips")
            .component::<Cargo>("cargo")
            .component::<Fuel>("fuel")
            .order::<Go>()
            .system(burn.writes::<Fuel>())
            .migrate(migrate)
    }
}

pub mod v3 {
    use phalanx_sim::schema::{Part, Steps};
    use phalanx_sim::{Fx, Game, GameBuilder, State};

    use super::v2;
    use crate::support::Go;

    #[derive(Clone, Debug, PartialEq, State)]
    #[state(renamed_from = "fuel")]
    pub enum Tank {
        Electric,
        Diesel(Fx),
    }

    #[derive(Clone, Debug, PartialEq, State)]
    pub struct Cargo {
        #[state(renamed_from = "crates")]
        pub load: u32,
        #[state(default = 3)]
        pub seals: u8,
    }

    #[derive(Clone, Debug, PartialEq, State)]
    pub struct Armour(pub u8);

    #[derive(Clone, Debug, PartialEq, State)]
    pub struct Insured;

    /// As much of the old cargo as the hook needs.
    #[derive(Clone, State)]
    struct ArmouredCargo {
        armour: u8,
    }

    fn migrate(steps: &mut Steps) {
        v2::migrate(steps);
        if steps.stored_version() < 3 {
            steps.convert(Part::Component, "tank", |old: v2::Fuel| {
                Ok(Tank::Diesel(old.litres))
            });
            steps.for_each("cargo", |_, commands, truck, old: ArmouredCargo| {
                commands.add(truck, (Armour(old.armour),));
            });
            steps.update_world(|context, commands| {
                for body in context.bodies() {
                    commands.add(body.entity(), (Insured,));
                }
            });
        }
    }

    pub fn game() -> GameBuilder {
        Game::builder("convoy", 3)
            .component::<Armour>("armour")
            .component::<Tank>("tank")
            .component::<Insured>("insured")
            .component::<Cargo>("cargo")
            .order::<Go>()
            .migrate(migrate)
    }
}
