//! A script's components, resources and events lie in the engine.

use phalanx_script::{Permission, ScriptHost};
use phalanx_sim::{Game, Runtime, Scripts, State, World};

use crate::kit::{self, FIELD, assert_says, dump, load, mistake, mistake_in, play, step};

const BAG: &str = "game.component('bag', {
    coins = 'integer', weight = 'number', label = 'text', is_open = 'boolean', owner = 'entity?',
    home = 'point', sort = 'kind?', gems = 'integer[]', mood = game.choice('calm', 'wild'),
    debts = game.map('text', { sum = 'integer' }), size = game.default('integer', 4),
})";

#[test]
fn a_value_of_every_type_comes_back_as_it_was_stored() {
    let add = "world.add(a, 'bag', {
        coins = math.mininteger, weight = -1.25, label = 'é', is_open = true, owner = b,
        home = { x = 1, y = 2.5 }, sort = 'post', gems = { 3, 1 }, mood = 'wild',
        debts = { smith = { sum = 7 } },
    })
    world.add(b, 'bag')
    assert(not world.has(a, 'bag'))";
    let read = "local bag = world.get(a, 'bag')
        assert(bag.coins == math.mininteger and bag.weight == -1.25 and bag.label == 'é')
        assert(bag.is_open and bag.owner == b and bag.home.y == 2.5 and bag.sort == 'post')
        assert(bag.gems[2] == 1 and bag.mood == 'wild' and bag.debts.smith.sum == 7 and bag.size == 4)
        local blank = world.get(b, 'bag')
        assert(blank.coins == 0 and blank.owner == nil and #blank.gems == 0 and blank.mood == 'calm')";
    assert_says(&dump(&play(BAG, &[add, read])), r#""label":"é""#);
}

#[test]
fn a_value_that_does_not_fit_its_type_names_the_field() {
    for (fields, words) in [
        ("coins = 1.5", "coins"),
        ("coins = '1'", "coins"),
        ("weight = 1e9", "weight"),
        ("weight = 0 / 0", "weight"),
        ("label = '\\255'", "label"),
        ("gems = { 1, nil, 3 }", "gems"),
        ("mood = 'clam'", "did you mean `calm`?"),
        ("sort = 'pwan'", "did you mean `pawn`?"),
        ("conis = 1", "did you mean `coins`?"),
        ("debts = { smith = { sum = {} } }", "sum"),
    ] {
        let message = mistake_in(BAG, &format!("world.add(a, 'bag', {{ {fields} }})"));
        assert_says(&message, words);
        assert_says(&message, "game.lua:5: ");
    }
}

#[test]
fn each_way_of_writing_a_component_is_seen_at_once() {
    let add = "world.add(a, 'bag', { coins = 1 }); world.add(b, 'bag', { coins = 2 })";
    let write = "world.get(a, 'bag').coins = 99
        world.each('bag', function(entity, bag)
            bag.coins = bag.coins * 10
            world.set_field(entity, 'bag', 'label', 'kept')
        end)
        local coins = world.column('bag', 'coins')
        assert(coins[1] == 10 and coins[2] == 20 and world.all('bag')[2] == b)
        world.set_column('bag', 'coins', { 5, 1 << 40 })
        assert(world.get(b, 'bag').coins == 1 << 40 and world.column('bag')[2].label == 'kept')
        world.set_column('bag', 'weight', { 0.5, -2 })
        world.set_column('bag', 'owner', { [2] = a })
        assert(world.column('bag', 'weight')[2] == -2 and world.column('bag', 'owner')[2] == a)
        world.set(a, 'bag', { size = 1 })
        assert(world.get(a, 'bag').label == '')
        world.remove(a, 'bag')";
    play(
        BAG,
        &[
            add,
            write,
            "assert(world.get(a, 'bag') == nil and #world.all('bag') == 1)",
        ],
    );
}

#[test]
fn a_column_of_the_wrong_length_or_type_is_refused() {
    let declarations = "game.component('c', { n = 'integer' })
        game.on_start(function() world.create({ c = {} }) end)";
    for list in ["{}", "{ 1, 2 }", "{ 1.5 }", "{ '1' }"] {
        let body = format!("world.set_column('c', 'n', {list})");
        assert_says(&mistake_in(declarations, &body), "game.lua:2: ");
    }
}

#[test]
fn an_event_reaches_the_later_phases_of_its_tick_alone() {
    let declarations = "game.event('shout', { word = 'text' })
        game.resource('heard', { words = 'text' })
        game.system('listen', { phase = 'late' }, function()
            for _, shout in ipairs(world.events('shout')) do
                world.set_resource('heard', { words = world.resource('heard').words .. shout.word })
            end
        end)";
    let shout = "world.emit('shout', { word = 'a' }); world.emit('shout', { word = 'b' })";
    play(
        declarations,
        &[shout, "", "assert(world.resource('heard').words == 'ab')"],
    );
}

#[test]
fn a_world_that_is_restored_on_another_thread_without_the_files_keeps_in_step() {
    let script = "game.component('age', { ticks = 'integer' })
        game.on_added('unit', function(unit) world.add(unit, 'age') end)
        game.timer('birth', {}, function() world.spawn('pawn', 0, { x = math.random(39), y = 5 }) end)
        game.system('grow', function()
            world.each('age', function(_, age) age.ticks = age.ticks + math.random(3) end)
            world.after(0.2, 'birth')
        end)";
    let mut world = kit::start(script);
    step(&mut world, 10);
    let setup = world.setup().clone();
    let snapshot = world.snapshot().encode();
    let twin = std::thread::spawn(move || {
        let host = phalanx_script::standard();
        let mut twin = World::restore(&host, setup, &Runtime::default(), &snapshot).unwrap();
        step(&mut twin, 10);
        twin.hash()
    });
    step(&mut world, 10);
    assert_eq!(twin.join().unwrap(), world.hash());
    assert_eq!(world.unit_count(), 16);
}

#[test]
fn a_scripts_state_is_in_the_hash() {
    let script = "game.resource('r', { n = 'integer' })
        game.order('Set', { n = 'integer' }, function(order) world.set_resource('r', order) end)";
    let hash_after = |fields| {
        let mut world = kit::start(script);
        kit::order(&mut world, "Set", fields).unwrap();
        world.hash()
    };
    assert_eq!(hash_after(r#"{"n":1}"#), hash_after(r#"{"n":1}"#));
    assert_ne!(hash_after(r#"{"n":1}"#), hash_after(r#"{"n":2}"#));
}

#[test]
fn a_scenario_gives_the_scripts_fields_and_is_checked_against_them() {
    let fields = "game.scenario_field('goal', { at = 'point', prize = 'kind' })
        game.kind_field('worth', 'integer')";
    let text = FIELD.replace("speed: 6", "speed: 6, worth: 3");
    let text = text.replacen('(', r#"(goal: (at: (1, 2), prize: "post"),"#, 1);
    let read = "assert(world.scenario_field('goal').at.y == 2)
        assert(world.kind_field('pawn', 'worth') == 3 and world.kind_field('post', 'worth') == nil)";
    kit::play_on(&text, fields, &[read]);
    let game = load(fields).unwrap();
    for (right, wrong) in [
        ("worth: 3", "worth: true"),
        (r#"prize: "post""#, r#"prize: "pot""#),
    ] {
        let refusal = kit::scenario(&game, &text.replace(right, wrong))
            .err()
            .unwrap();
        assert_says(&refusal, "test.ron:");
    }
}

#[test]
fn a_bad_declaration_names_its_line() {
    for (declaration, words) in [
        (
            "game.component('c', { n = 'int' })",
            "did you mean `integer`?",
        ),
        (
            "game.component('c', {}) game.component('c', {})",
            "named c already",
        ),
        (
            "game.system('s', { evry = 2 }, print)",
            "did you mean `every`?",
        ),
        ("game.system('s', { every = 0 }, print)", "every"),
        ("local t = {}; t.t = t; game.component('c', t)", "deep"),
        ("game.on_added('nothing', print)", "nothing"),
    ] {
        let message = mistake(&format!("\n{declaration}"));
        assert_says(&message, words);
        assert_says(&message, "game.lua:2: ");
    }
    assert_says(&mistake_in("", "game.component('late', {})"), "load");
}

#[derive(Clone, Default, State)]
struct Tide(u8);

#[test]
fn a_rust_game_chooses_what_scripts_may_read_and_write() {
    let outcome = |permission, body: &str| {
        let parts = || {
            Game::builder("harbour", 1)
                .resource::<Tide>("tide")
                .resource::<u32>("vault")
        };
        let host = ScriptHost::new(parts)
            .offer::<Tide>("tide", permission)
            .build()
            .unwrap();
        let script = format!(
            "game.define({{ name = 't', version = 1, extends = true }})
            game.system('s', function() {body} end)"
        );
        let scripts = Scripts([("game.lua".into(), script.into())].into());
        let game = host.with_scripts(&scripts).unwrap();
        let catalogue = phalanx_config::Catalogue::default();
        let scenario = phalanx_config::Scenario::parse("f", FIELD.as_bytes(), &game, &catalogue);
        let mut world =
            World::new(&host, scenario.unwrap().setup.into(), &Runtime::default()).unwrap();
        world.step(&[]);
        world.view().resource::<Tide>().0
    };
    let raise = "world.set_resource('tide', world.resource('tide') + 7)";
    assert_eq!(outcome(Permission::Write, raise), 7);
    for (permission, body, words) in [
        (Permission::Read, raise, "may only read tide"),
        (Permission::Write, "world.set_resource('tide', 256)", "256"),
        (
            Permission::Write,
            "world.resource('vault')",
            "unknown resource `vault`",
        ),
    ] {
        assert_says(&kit::fault(|| _ = outcome(permission, body)), words);
    }
}
