//! What the page shows of this game, beside all that it shows of the standard one.

use phalanx::prelude::*;
use phalanx::sim::view::{Bar, BarLength, Button, Figure, Look};

use crate::spells::{Chill, SLOW_TICKS};

pub fn register(game: GameBuilder) -> GameBuilder {
    let chill = Bar {
        label: "Chill".into(),
        component: "chill".into(),
        field: Some("ticks_left".into()),
        most: BarLength::Number(SLOW_TICKS),
        colour: [140, 200, 255],
    };
    let fell = Button {
        point: Some("at".into()),
        ..spell("Fell", 'V', "Clears a tile of forest near the druid")
    };
    game.look("druid", figure(Figure::Crystal))
        .look("woodsman", figure(Figure::Worker))
        .look("gate", figure(Figure::Gate))
        .counter("Woodsmen", woodsmen_of)
        .show::<Chill>(ShownTo::All)
        .bar(chill)
        .button(spell("Slow", 'Z', "Slows the enemies around the druid"))
        .button(spell("Gust", 'X', "Throws them back"))
        .button(spell("Convert", 'C', "Makes them yours"))
        .button(fell)
}

fn figure(figure: Figure) -> Look {
    Look {
        figure: Some(figure),
        image: None,
    }
}

fn spell(order: &str, key: char, hint: &str) -> Button {
    Button {
        label: order.into(),
        order: order.into(),
        hint: Some(hint.into()),
        key: Some(key),
        kinds: vec!["druid".into()],
        ..Button::default()
    }
}

fn woodsmen_of(context: &Context<'_>, player: PlayerId) -> i64 {
    let woodsman = context.setup().kind_named("woodsman");
    let is_own = |body: &&Body| body.player() == player && Some(body.kind()) == woodsman;
    context.bodies().filter(is_own).count() as i64
}
