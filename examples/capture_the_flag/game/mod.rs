//! Lists the game's parts. Their order is part of its rules.

pub mod bot;
pub mod flags;
pub mod forts;
pub mod orders;
pub mod runners;
pub mod score;
pub mod snowballs;

use phalanx::prelude::*;

use flags::Flag;
use runners::{Benched, Cover, Runner};
use score::Score;
use snowballs::{Snowball, Splash};

pub fn rules() -> Game {
    Game::builder("capture-the-flag", 1)
        .component::<Runner>("runner")
        .component::<Benched>("benched")
        .component::<Cover>("cover")
        .component::<Flag>("flag")
        .component::<Snowball>("snowball")
        .resource::<Score>("score")
        .event::<Splash>("splash")
        .field::<score::Captures>(Scope::Scenario)
        .field::<forts::Forts>(Scope::Scenario)
        .field::<runners::Range>(Scope::Kind)
        .check(flags::check)
        .order::<orders::Run>()
        .order::<orders::Throw>()
        .on_added::<Unit>(runners::equip)
        .on_added::<Unit>(flags::plant)
        .on_added::<Benched>(runners::sit_out)
        .on_removed::<Benched>(runners::come_back)
        .on_contact(flags::lift)
        .on_contact(runners::take_cover)
        .system(System::new("recover", Phase::Early, runners::recover).reads::<Benched>())
        .system(
            System::new("referee", Phase::Script, score::referee)
                .writes::<Flag>()
                .writes::<Score>()
                .set_up(forts::build)
                .tear_down(score::announce),
        )
        // Neither of these two writes what the other uses, so they run at once.
        .system(
            System::new("throw", Phase::Late, snowballs::throw)
                .reads::<Score>()
                .writes::<Runner>(),
        )
        .system(System::new("fly", Phase::Late, snowballs::fly).writes::<Snowball>())
        .system(System::new("tag", Phase::Cleanup, snowballs::tag).reads::<Cover>())
        .verdict(score::verdict)
        .without_fog()
        .show::<Flag>(ShownTo::All)
        .show_event(|splash: &Splash, sight| sight.is_in_view(splash.at))
        .show_status(|context, _| context.resource::<Score>().clone())
        .bot("raider", |player| Box::new(bot::Raider(player)))
        .build()
        .expect("the game's parts fit together")
}

pub fn catalogue() -> Catalogue {
    Catalogue::default()
        .with_kinds(include_str!("kinds.ron"))
        .with_scenario("meadow", include_str!("meadow.ron"))
}
