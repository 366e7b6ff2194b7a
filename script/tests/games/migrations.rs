//! A stored world goes on under other scripts.

use phalanx_sim::schema::{Migration, StoredRules, bare_snapshot};
use phalanx_sim::{Runtime, World, state};

use crate::kit::{assert_says, dump, load, start, step};

const FIRST: &str = "game.component('purse', { gold = 'integer', note = 'text', loans = game.list({ sum = 'integer' }) })
    game.on_added('unit', function(unit) world.add(unit, 'purse', { gold = 7, note = 'old' }) end)";

fn migrated(version: u32, declarations: &str) -> Result<World, String> {
    let mut old = start(FIRST);
    step(&mut old, 2);
    let script = format!("game.define({{ name = 'test', version = {version} }})\n{declarations}");
    let stored = StoredRules::Schema(old.game().schema().clone());
    let setup = state::encode(&**old.setup());
    let snapshot = old.snapshot().encode();
    Migration::new(&load(&script).unwrap(), stored)
        .and_then(|mut it| it.world(&setup, bare_snapshot(&snapshot), &Runtime::default()))
        .map_err(|error| error.to_string())
}

#[test]
fn a_new_field_takes_its_default_and_the_new_rules_apply() {
    let second = "game.component('purse', { gold = 'integer', rate = game.default('integer', 5) })
        game.system('interest', function()
            world.each('purse', function(_, purse) purse.gold = purse.gold + purse.rate end)
        end)";
    let mut world = migrated(1, second).unwrap();
    step(&mut world, 1);
    assert_says(&dump(&world), r#"{"gold":12,"rate":5}"#);

    // Its setup carries the new scripts.
    let host = phalanx_script::standard();
    let snapshot = world.snapshot().encode();
    let restored = World::restore(&host, world.setup().clone(), &Runtime::default(), &snapshot);
    assert_eq!(restored.unwrap().hash(), world.hash());
}

#[test]
fn a_new_version_renames_and_converts_and_then_updates_the_world() {
    let second = "game.component('wallet', { cents = 'text' }, {
            renamed_from = 'purse',
            migrate = function(old, version) return { cents = old.gold * 100 .. old.note .. version } end,
        })
        game.resource('wallets', { count = 'integer' })
        game.on_upgrade(function() world.set_resource('wallets', { count = #world.all('wallet') }) end)";
    let state = dump(&migrated(2, second).unwrap());
    assert_says(&state, r#""cents":"700old1""#);
    assert_says(&state, r#""count":2"#);
}

#[test]
fn a_change_that_would_lose_a_value_is_refused() {
    let retyped = migrated(2, "game.component('purse', { gold = 'point' })");
    assert_says(&retyped.err().unwrap(), "gold");
    let blank = migrated(
        1,
        "game.component('purse', { inner = { thief = 'entity' } })",
    );
    assert_says(
        &blank.err().unwrap(),
        "the new field `inner.thief` needs a `?`",
    );
    let listed = migrated(
        1,
        "game.component('purse', { loans = game.list({ of = 'kind' }) })",
    );
    assert_says(&listed.err().unwrap(), "`loans.of`");
    let failing = "game.component('purse', {}, { migrate = function() error('no') end })";
    assert_says(&migrated(2, failing).err().unwrap(), "game.lua:2: no");
}
