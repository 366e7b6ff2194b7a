//! A script can neither remember, nor reach out, nor take without end.

use crate::kit::{
    FIELD, assert_says, load, load_files, mistake, mistake_in, play, start, start_game, step,
};

#[test]
fn state_in_a_variable_is_refused_at_loading_with_its_line() {
    for (script, words) in [
        (
            "local n = 0\ngame.system('s', function()\nn = n + 1 end)",
            "game.lua:3: `n`",
        ),
        (
            "n = 0\n\n\ngame.system('s', function() n = 1 end)",
            "game.lua:4: the global `n`",
        ),
        (
            "local function counter() local n = 0\nreturn function() n = 1 end end\n\
             game.system('s', counter())",
            "game.lua:2: `n`",
        ),
        (
            "local n\ngame.system('s', function() return function()\nn = 1 end end)",
            "game.lua:3: `n`",
        ),
    ] {
        assert_says(&load(script).unwrap_err(), words);
    }
}

#[test]
fn a_variable_of_one_call_may_change_in_its_closures() {
    let body = "local n = 0; local function add() n = n + 1 end; add(); add(); assert(n == 2)";
    play("", &[body]);
}

#[test]
fn no_table_from_loading_can_change_however_it_is_reached() {
    let tables = "local t = { list = { 2, 1 } }; local keyed = { [{}] = true }
        local object = setmetatable({}, { __index = { inner = {} } })";
    for body in [
        "t.x = 1",
        "t.list[1] = 1",
        "rawset(t, 'x', 1)",
        "table.insert(t.list, 1)",
        "table.remove(t.list)",
        "table.sort(t.list)",
        "table.move({ 1 }, 1, 1, 1, t.list)",
        "setmetatable(t, {})",
        "object.inner.x = 1",
        "getmetatable(object).x = 1",
        "_G.x = 1",
        "_ENV['x' .. 1] = 1",
        "math.pi = 3",
        "string.x = 1",
        "world.tick = nil",
    ] {
        let message = mistake_in(tables, body);
        assert_says(&message, "game.lua:2: ");
        assert_says(&message, "can't change");
    }
}

#[test]
fn state_in_a_modules_table_names_that_file() {
    let main =
        "game.define({ name = 't', version = 1 })\ngame.system('s', require('lib.count').add)";
    let module = "local M = { n = 0 }\nfunction M.add()\nM.n = M.n + 1\nend\nreturn M";
    let game = load_files(&[("game.lua", main), ("lib/count.lua", module)]).unwrap();
    let mut world = crate::kit::start_game(&game, crate::kit::FIELD);
    let message = crate::kit::fault(|| world.step(&[]));
    assert_says(&message, "lib/count.lua:3: `n` in a table");
}

#[test]
fn an_iterator_cannot_be_kept_from_loading() {
    for iterator in ["pairs({ 1, 2 })", "('ab'):gmatch('.')"] {
        assert_says(
            &mistake_in(&format!("local it = {iterator}"), "it()"),
            "iterator",
        );
    }
}

#[test]
fn what_reaches_outside_or_hides_an_error_is_absent() {
    for name in [
        "io",
        "os",
        "package",
        "load",
        "loadfile",
        "dofile",
        "debug",
        "pcall",
        "xpcall",
        "coroutine",
        "collectgarbage",
    ] {
        let words = format!("there is no `{name}`");
        assert_says(&mistake(&format!("local _ = {name}")), &words);
        assert_says(&mistake_in("", &format!("local _ = {name}")), &words);
        play("", &[&format!("assert(_G['{name}' .. ''] == nil)")]);
    }
    let absent = "assert(rawget(string, 'dump') == nil and rawget(math, 'randomseed') == nil)
        assert(getmetatable('') == nil and getmetatable(nil) == nil)";
    play("", &[absent]);
}

#[test]
fn require_stays_within_the_games_own_text_files() {
    assert_says(&mistake("require('../secret')"), "from the game's folder");
    assert_says(&mistake("require('secret')"), "unknown file");
    assert_says(&mistake("require('game')"), "requires itself");
    assert_says(&mistake_in("", "require('other')"), "at the top of a file");
    let bytecode = load_files(&[("game.lua", "\x1bLuaT\0")]);
    assert_says(&bytecode.unwrap_err(), "binary");
}

#[test]
fn a_metatable_cannot_show_when_the_collector_runs() {
    for event in ["__gc", "__mode", "__close"] {
        let body = format!("setmetatable({{}}, {{ {event} = 'k' }})");
        assert_says(&mistake_in("", &body), event);
    }
}

#[test]
fn endless_work_is_stopped() {
    assert_says(
        &mistake("\nwhile true do end"),
        "game.lua:2: the scripts have done more work",
    );
    for body in [
        "while true do end",
        "local function f() return f() end; f()",
        "('a'):rep(3000):find(('a*'):rep(12) .. 'b')",
        "table.move({}, 1, 1 << 40, 2)",
        "while true do world.stop(a) end",
    ] {
        assert_says(&mistake_in("", body), "more work");
    }
}

#[test]
fn the_calls_of_one_tick_share_its_budget_and_the_next_tick_has_a_new_one() {
    let system = |name| format!("game.system('{name}', function() for _ = 1, 26e6 do end end)");
    step(&mut start(&system("one")), 2);
    assert_says(&mistake(&(system("one") + &system("two"))), "more work");
}

#[test]
fn endless_memory_is_stopped() {
    for (body, words) in [
        (
            "local s = 'x'; while true do s = s .. s end",
            "a string would be longer",
        ),
        ("local _ = ('x'):rep(1 << 40)", "a string would be longer"),
        (
            "local s = ('x'):rep(9999); s:gsub('.', s)",
            "a string would be longer",
        ),
        (
            "local s = ('x'):rep(60000); table.concat({ s, s })",
            "a string would be longer",
        ),
        (
            "local t = {}; for i = 1, 1e9 do t[i] = ('x'):rep(60000) end",
            "more memory",
        ),
        ("local function f() return 1 + f() end; f()", "more memory"),
    ] {
        assert_says(&mistake_in("", body), words);
    }
}

#[test]
fn an_error_names_its_line_its_callers_its_function_and_its_tick() {
    let script = "local function inner(t)\nreturn t.x.y\nend\n\
        game.system('faulty', function()\ninner({})\nend)";
    let message = mistake(script);
    for words in [
        "game.lua:2: attempt to index",
        "game.lua:5",
        "\"faulty\"",
        "at tick 0",
    ] {
        assert_says(&message, words);
    }
}

#[test]
fn an_error_cannot_steer_a_terminal() {
    for thrown in ["'\\27[2J\\n'", "{}", "nil", "('x'):rep(60000)"] {
        let message = mistake_in("", &format!("error({thrown})"));
        assert!(
            !message.contains(char::is_control) && message.len() < 1000,
            "{message:?}"
        );
        assert!(!message.contains("0x"), "{message}");
    }
}

#[test]
fn a_misspelt_name_is_found_at_loading_though_it_never_runs() {
    for (body, words) in [
        ("world.spwan()", "did you mean `spawn`?"),
        ("wrold.spawn()", "did you mean `world`?"),
    ] {
        let script = format!("game.on_forfeit(function() {body} end)");
        assert_says(&load(&script).unwrap_err(), words);
    }
}

#[test]
fn replacing_the_library_hides_no_table_from_freezing() {
    let late = "local box, real = {}, getmetatable
        function getmetatable(t) if t == box then box.state = {} end return real(t) end";
    play(late, &["assert(box.state == nil)"]);
    let dropped = "local unpack, n = table.unpack, 0
        function table.move() n = n + 1 end
        table = nil";
    assert_says(&mistake_in(dropped, "unpack({})"), "`n` outlasts");
    let behind_strings = mistake_in("string.box = {}; string = nil", "('').box.n = 1");
    assert_says(&behind_strings, "can't change");
}

#[test]
fn no_native_function_works_or_keeps_memory_uncounted() {
    let chain = "local t = {}; for _ = 1, 1900 do t = setmetatable({}, { __index = t }) end";
    assert_says(
        &mistake_in(chain, "table.unpack(t, 1, 900000)"),
        "too many values",
    );
    let literal = format!("\nlocal s = '{}'", "x".repeat(70_000));
    assert_says(&mistake(&literal), "game.lua:2: a literal is longer");
    let keys = "local t = {}; for i = 1, 400 do t[('x'):rep(60000) .. i] = i end; pairs(t)";
    assert_says(&mistake_in("", keys), "more work");
    let button = "game.button({ label = ('x'):rep(5000), order = 'Go' })";
    assert_says(&mistake(button), "may take 4096 bytes");
    let defaults = "local text = game.default('text', ('x'):rep(60000))
        game.component('c', { a = text, b = text })";
    assert_says(&mistake(defaults), "defaults take more");
}

#[test]
fn hooks_or_orders_without_end_are_the_scripts_fault() {
    let order = "game.order('Again', {}, function() world.order(0, {}, 'Again') end)";
    let message = mistake_in(order, "world.order(0, {}, 'Again')");
    assert_says(&message, r#"in the order "Again" (game.lua:1)"#);
    let hook = "game.component('c', {})
        game.on_added('c', function(it) world.despawn(it); world.create({ c = {} }) end)";
    assert_says(
        &mistake_in(hook, "world.create({ c = {} })"),
        "(game.lua:2)",
    );
}

#[test]
fn a_module_cannot_get_a_table_of_the_hosts_through_its_eq() {
    let module = "return setmetatable({}, { __eq = function(_, box) error(type(box)) end })";
    let main = "game.define({ name = 'test', version = 1 }) require('m')
        game.system('s', function() require('m') end)";
    let game = load_files(&[("game.lua", main), ("m.lua", module)]).unwrap();
    let mut world = start_game(&game, FIELD);
    step(&mut world, 2);
    assert_eq!(world.tick().0, 2);
}

#[test]
fn no_single_instruction_works_without_end() {
    for (body, words) in [
        (
            "local t = {}; setmetatable(t, { __call = t }); t()",
            "__call must be a function",
        ),
        ("math.max('a', 'b')", "expected a number, got string"),
        ("math.floor('0x1.8p0')", "expected a number, got string"),
        ("math.sin('1')", "expected a number, got string"),
        ("math.min(1, 2, {})", "expected a number, got table"),
        (
            "local t = { ('x'):rep(65536):byte(1, -1) }; string.char(1, table.unpack(t))",
            "a string would be longer",
        ),
    ] {
        assert_says(&mistake_in("", body), words);
    }
    let long = format!("if a then {} end", "elseif a then ".repeat(20_000));
    assert_says(&mistake(&long), "larger than the limit of 256 KiB");
    play(
        "",
        &["assert(select('#', table.unpack({}, 1, math.mininteger)) == 0)"],
    );
}

#[test]
fn the_empty_slots_of_a_table_are_charged_when_the_engine_reads_it() {
    let body = "local hollow, list = {}, {}
        for i = 1, 1000000 do hollow[i] = 1 end
        for i = 1, 1000000 do hollow[i] = nil end
        for i = 1, 60000 do list[i] = hollow end
        world.set_resource('r', { list = list })";
    let resource = "game.resource('r', { list = 'integer[][]' })";
    assert_says(&mistake_in(resource, body), "more work");
}

#[test]
fn a_server_cannot_hold_more_between_two_looks_than_a_replica_may() {
    // Few instructions make much: a hundred times 1 MiB.
    let body = "local bytes, held = ('x'):rep(65000), {}
        for i = 1, 100 do held[i] = { bytes:byte(1, -1) } end";
    assert_says(&mistake_in("", body), "more memory");
}

#[test]
fn defaults_cannot_make_a_short_order_huge() {
    let item = "{ a = 'integer', text = game.default('text', ('x'):rep(60000)) }";
    let order = format!("game.order('Big', {{ list = game.list({item}) }}, function() end)");
    let game = load(&order).unwrap();
    let fields = format!(r#"{{"list": [{}]}}"#, [r#"{"a": 1}"#; 1000].join(","));
    let refusal = game.order_from_json([], "Big", &fields).unwrap_err();
    assert_says(&refusal.to_string(), "too large");
}

#[test]
fn a_metatable_is_the_same_in_the_match_as_while_loading() {
    let late = "local class = {}; local object = setmetatable({}, class)
        class.__index = { v = 5 }; assert(object.v == nil)";
    play(
        late,
        &["assert(object.v == nil and getmetatable(object) == class)"],
    );
}
