//! A game's names go with the game, since a server may load any number of strangers' scripts.
//!
//! The allocator counts for the whole process, so this file has one test.

use std::alloc::System as Heap;
use std::sync::Arc;

use phalanx_sim::reflect::{RecordField, RecordType, ValueType};
use phalanx_sim::{Game, Phase, System};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static HEAP: &StatsAlloc<Heap> = &INSTRUMENTED_SYSTEM;

const NAME_BYTES: usize = 60;

/// Builds and uses a game in which all is named after this number.
fn use_a_game(number: u32) {
    let name = format!("{number:x>NAME_BYTES$}");
    let field = RecordField {
        name: name.as_str().into(),
        value_type: ValueType::Boolean,
        default: None,
    };
    let record = Arc::new(ValueType::Record(RecordType {
        name: name.as_str().into(),
        fields: vec![field],
    }));
    let mut builder = Game::builder(&name, 1);
    builder.declare_dynamic(&name, &record);
    let game = builder
        .system(System::new(&name, Phase::Late, |_, _| {}))
        .declare_dynamic_order(&name, &record, |_, _| Ok(()), |_, _, _, _| Ok(()))
        .build()
        .unwrap();
    let order = game.order_from_json([], &name, &format!(r#"{{"{name}": true}}"#));
    let described = game.describe_order(&order.unwrap()).unwrap();
    assert!(described.get("fields").unwrap().get(&name).is_some());
}

#[test]
fn games_that_are_dropped_leave_no_names_behind() {
    const GAMES: u32 = 1000;
    use_a_game(GAMES);
    let region = Region::new(HEAP);
    (0..GAMES).for_each(use_a_game);
    let change = region.change();
    // The test harness allocates a little meanwhile.
    let kept = change
        .bytes_allocated
        .saturating_sub(change.bytes_deallocated);
    assert!(
        kept < GAMES as usize * NAME_BYTES / 10,
        "{kept} bytes are kept"
    );
}
