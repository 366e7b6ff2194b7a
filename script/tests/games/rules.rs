//! When a script's systems, orders, timers, hooks, verdicts and bots are called.

use phalanx_sim::{Input, OrderError, PlayerId};

use crate::kit::{self, assert_says, dump, mistake, order, play, start, step};

/// `note` adds a word to the state.
const LOG: &str = "game.resource('log', { text = 'text' })
    local function note(word) world.set_resource('log', { text = world.resource('log').text .. word .. ' ' }) end ";

#[track_caller]
fn assert_noted(world: &phalanx_sim::World, words: &str) {
    assert_says(&dump(world), &format!(r#""text":"{words} ""#));
}

#[test]
fn systems_run_by_phase_then_as_declared_and_at_their_periods() {
    let mut world = start(&format!(
        "{LOG}
        game.system('d', {{ phase = 'late' }}, function() note('d') end)
        game.system('b', function() note('b') end)
        game.system('c', {{ every = 2 }}, function() note('c') end)
        game.system('a', {{ before = 'b' }}, function() note('a') end)
        game.on_start(function() note('start') end)"
    ));
    step(&mut world, 3);
    assert_noted(&world, "start a b c d a b d a b c d");
}

#[test]
fn an_order_gets_only_its_players_units_and_can_be_refused() {
    let mut world = start(&format!(
        "{LOG} game.order('Say', {{ word = 'text', times = game.default('integer', 1) }},
            function(order, player, units)
                if order.word == '' then return 'say something' end
                note(order.word:rep(order.times) .. player .. #units)
            end)"
    ));
    order(&mut world, "Say", r#"{"word":"hi"}"#).unwrap();
    let refusal = OrderError::Refused("say something".into());
    assert_eq!(order(&mut world, "Say", r#"{"word":""}"#), Err(refusal));
    assert!(order(&mut world, "Say", r#"{"times":2}"#).is_err());
    assert_noted(&world, "hi01");
}

#[test]
fn a_timer_rings_once_at_its_tick_unless_it_is_despawned() {
    let mut world = start(&format!(
        "{LOG} game.timer('bell', {{ word = 'text' }}, function(bell) note(bell.word .. world.tick()) end)
        game.on_start(function()
            world.after(0.2, 'bell', {{ word = 'late' }})
            world.after(0, 'bell', {{ word = 'soon' }})
            world.despawn(world.after(0.1, 'bell', {{ word = 'never' }}))
        end)"
    ));
    step(&mut world, 10);
    assert_noted(&world, "soon1 late6");
}

#[test]
fn hooks_hear_of_what_comes_changes_and_goes() {
    let hooks = format!(
        "{LOG} game.component('mark', {{ n = 'integer' }})
        game.on_added('mark', function(it) note('marked' .. world.get(it, 'mark').n) end)
        game.on_removed('mark', function(_, mark) note('lost' .. mark.n) end)
        game.on_altered(function(unit, was) note(was.owner .. 'to' .. world.owner(unit)) end)
        game.on_removed('unit', function(_, was) note(was.kind) end)
        game.on_forfeit(function(player) note('quit' .. player) end)"
    );
    let ticks = [
        "world.add(a, 'mark', { n = 4 })",
        "world.remove(a, 'mark')",
        "world.set_owner(b, 0)",
        "world.despawn(a)",
    ];
    let mut world = play(&hooks, &ticks);
    world.step(&[Input::Forfeit {
        player: PlayerId(1),
    }]);
    assert_noted(&world, "marked4 lost4 1to0 pawn quit1");
}

#[test]
fn a_sensor_hears_of_a_unit_that_enters_stays_and_leaves() {
    let callbacks = format!(
        "{LOG} game.on_enter(function(_, other) note('enter' .. world.owner(other)) end)
        game.on_stay(function() note('stay') end)
        game.on_leave(function() note('leave') end)"
    );
    let ticks = [
        "world.set_collider(a, { sensor = true, shapes = { { size = { x = 6, y = 6 } } } })",
        "world.place(b, { x = 12, y = 12 })",
        "",
        "world.place(b, { x = 30, y = 12 })",
        "",
    ];
    assert_noted(&play(&callbacks, &ticks), "enter1 stay leave");
}

#[test]
fn the_last_collider_that_a_unit_is_given_in_a_phase_counts() {
    let callbacks = format!("{LOG} game.on_enter(function() note('enter') end)");
    let sensor = |radius| format!("{{ sensor = true, shapes = {{ {{ radius = {radius} }} }} }}");
    let set = |collider: &str| format!("world.set_collider(a, {collider}) ");
    let [near, far] = [1, 8].map(|radius| set(&sensor(radius)));
    let none = set("nil");
    let noted = |calls: [&str; 2], expected| {
        let ticks = [
            "note('set') world.place(b, { x = 16, y = 10 })",
            &calls.concat(),
            "",
        ];
        assert_noted(&play(&callbacks, &ticks), expected);
    };
    noted([&near, &far], "set enter");
    noted([&far, &near], "set");
    noted([&far, &none], "set");
    noted([&none, &far], "set enter");
}

#[test]
fn a_script_can_give_its_own_orders_whatever_their_shape() {
    let orders = format!(
        "{LOG} game.order('Pair', {{ x = 'integer', y = 'integer' }}, function(it) note(it.x .. it.y) end)
        game.order('Map', {{ of = game.map('integer', 'integer') }}, function(it) note(#it.of) end)"
    );
    let given = "world.order(0, {}, 'Pair', { x = 1, y = 2 })
        world.order(0, {}, 'Map', { of = { 7 } })
        world.order(0, {}, 'Map', { of = {} })";
    assert_noted(&play(&orders, &[given, ""]), "12 1 0");
}

#[test]
fn the_verdict_has_winners_a_reason_and_scores() {
    let mut world = start(
        "game.verdict(function()
            return world.tick() >= 2 and { winners = { 1 }, reason = 'luck', scores = { [1] = 9 } } or nil
        end)",
    );
    step(&mut world, 1);
    assert!(world.verdict().is_none());
    step(&mut world, 1);
    let expected = phalanx_sim::Verdict::new(vec![PlayerId(1)], "luck").with_scores(vec![0, 9]);
    assert_eq!(world.verdict(), Some(expected));
}

#[test]
fn a_function_that_not_every_replica_calls_cannot_write() {
    let world = start(&format!("{LOG} game.verdict(function() note('x') end)"));
    assert_says(&kit::fault(|| _ = world.verdict()), "may only read");
    let world = start(&format!(
        "{LOG} game.bot('cheat', function() note('x') end)"
    ));
    let mut bot = world.game().bot("cheat", PlayerId(0)).unwrap();
    assert_says(
        &kit::fault(|| bot.think(&world, &mut Vec::new())),
        "only by `world.order`",
    );
}

#[test]
fn a_bot_gives_orders_and_remembers_between_its_calls() {
    let mut world = start(&format!(
        "{LOG} game.order('Say', {{ n = 'integer' }}, function(order, player) note(player .. order.n) end)
        game.bot('counter', {{ every = 2, memory = {{ n = 'integer' }} }}, function(player, memory)
            memory.n = memory.n + 1
            world.order(player, {{}}, 'Say', memory)
        end)"
    ));
    let player = PlayerId(1);
    let mut bot = world.game().bot("counter", player).unwrap();
    for _ in 0..4 {
        let mut orders = Vec::new();
        bot.think(&world, &mut orders);
        world.step(&Vec::from_iter(
            orders.iter().map(|bytes| Input::Order { player, bytes }),
        ));
    }
    assert_noted(&world, "11 12");
}

#[test]
fn a_script_that_extends_the_standard_game_uses_and_replaces_its_parts() {
    let declarations = "game.define({ name = 'mod', version = 1, extends = true })
        game.without_order('Hold')";
    let scenario = kit::FIELD.replace(r#"kind: "pawn""#, r#"kind: "tank""#);
    let ticks = [
        "world.set_player_value(0, 'funds', 77)
        world.order(0, { a }, 'Move', { to = { x = 2, y = 2 } })
        world.emit('hit', { target = b, by = a, player = 0, damage = 1 << 20 })",
        "",
        "assert(world.player_value(0, 'funds') >= 77 and world.is_marching(a) and b == nil)
        assert(world.get(a, 'health') ~= nil)",
    ];
    let mut world = kit::play_on(&scenario, declarations, &ticks);
    assert!(order(&mut world, "Hold", "{}").is_err());
    order(&mut world, "Stop", "{}").unwrap();
    assert_says(&mistake("game.without_order('Hold')"), "Hold");
}

#[test]
fn each_functions_time_is_kept_under_its_name_and_line() {
    let mut world = start("\ngame.system('slow', { every = 2 }, function() end)");
    step(&mut world, 4);
    let times = world.script_times();
    assert_eq!(
        (times[0].name.clone(), times[0].calls),
        (r#"the system "slow" (game.lua:2)"#.into(), 2)
    );
}

#[test]
fn a_name_of_the_extended_game_is_refused_with_the_way_to_free_it() {
    let script = "game.define({ name = 'mod', version = 1, extends = true })
        game.order('Move', {}, print)";
    assert_says(
        &mistake(script),
        r#"game.lua:2: the order "Move" is the extended game's"#,
    );
}

#[test]
fn a_game_without_a_bot_can_be_played_against_an_idle_one() {
    for script in ["", "game.bot('idle', print)"] {
        assert_eq!(Vec::from_iter(start(script).game().bot_names()), ["idle"]);
    }
}
