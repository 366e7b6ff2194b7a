//! The standard library that scripts get: Lua's own results, and one result where Lua has several.

use mlua::Lua;
use proptest::prelude::*;

use crate::kit::{assert_says, load, mistake_in, play};

/// Raises its arguments as an error, which is how a value leaves a script that only loads.
const SHOW: &str = "local function show(...)
    local all = table.pack(...)
    for index = 1, all.n do all[index] = tostring(all[index]) end
    error('<<' .. table.concat(all, '|') .. '>>')
end
local function list(iterator)
    local all = {}
    for a, b in iterator do all[#all + 1] = tostring(a) .. ':' .. tostring(b) end
    return table.concat(all, ',')
end
";

fn shown(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("<<")?;
    Some(rest.rsplit_once(">>")?.0.to_owned())
}

/// What an expression gives in a script and in plain Lua, or nothing where it fails.
fn both(expression: &str) -> [Option<String>; 2] {
    let code = format!("{SHOW}show({expression})");
    let plain = Lua::new().load(&code).set_name("plain").exec().unwrap_err();
    [load(&code).unwrap_err(), plain.to_string()].map(|message| shown(&message))
}

#[test]
fn operators_and_functions_give_what_plain_lua_does() {
    for expression in [
        "2 ^ 3 ^ 2, -2 ^ 2, 2 ^ -1, 2 * 3 ^ 2, 4 ^ 0.5, not nil == true",
        "1 .. 2 .. 'x', 'a' .. 1 + 2, 1.5 .. '', 'a' .. 'b' == 'ab', 'a' .. 2 ^ 2",
        "#'abc', -#{ 1, 2 }, #'ab' * 2, #{ 1 } .. 'x', 2 ^ #'abc', #'a' + #'bc', #{ #'' }",
        "#('a' .. 'b'), ~#'a', #'abc' // 2, #{} == 0",
        "('%5.2f %d %s %x %g %%'):format(1 / 3, 7, true, 255, 1e20)",
        "('ab'):rep(3, '-'), ('x'):rep(0), ('Ab'):upper(), ('abc'):sub(-2), ('abc'):byte(1, -1)",
        "('a.b'):find('.', 1, true), ('abc'):find('', 10), ('abc'):find('b', -2)",
        "('hello world'):gsub('(%w+) (%w+)', '%2 %1 %0 %%')",
        "('abc'):gsub('%w', { a = 1, b = false }), ('abc'):gsub('', '-')",
        "('abc'):gsub('%w', function(it) return it:upper() end, 2)",
        "('f(a(b)c)d'):match('%b()'), ('THE (quick) fox'):find('%f[%a]%a+', 2)",
        "table.concat({ 1, 'a', 2.5 }, ', '), table.unpack({ 1, 2, 3 }, 2)",
        "table.remove({ 1, 2, 3 }, 1), table.remove({}), table.unpack(table.move({ 1, 2, 3 }, 1, 2, 2))",
        "math.floor(-0.5), 7 // 2, -7 % 3, 1 / 0, math.tointeger(3.0), tonumber('0x10'), math.log(8, 2)",
    ] {
        let [ours, plain] = both(expression);
        assert!(plain.is_some(), "{expression}");
        assert_eq!(ours, plain, "{expression}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(150))]

    #[test]
    fn patterns_match_as_in_plain_lua(
        subject in "[ab1 ()]{0,8}",
        pattern in r"\^?((a|b|\.|%a|%D|%(\(|\))|\[ab\]|\[\^a-b\])[*+?-]?|\(a*\)|\(\.-\)|\(\)|%b\(\)|%f\[a\]){0,4}\$?",
    ) {
        let arguments = format!("'{subject}', '{pattern}'");
        let [ours, plain] = both(&format!(
            "list(string.gmatch({arguments})), string.gsub({arguments}, '[%0]'), \
             string.match({arguments}, 2), string.find({arguments})"
        ));
        prop_assert_eq!(ours, plain);
    }
}

#[test]
fn pairs_and_next_go_by_numbers_then_strings_then_booleans() {
    let table = "local FROZEN = { z = 1, [2] = 1, a = 1, [true] = 1, [-1.5] = 1 }";
    let body = "local fresh = {}
        for key in pairs(FROZEN) do fresh[key] = 1 end
        for _, t in ipairs({ FROZEN, fresh }) do
            local by_pairs, by_next = '', ''
            for key in pairs(t) do by_pairs = by_pairs .. tostring(key) .. ' ' end
            for key in next, t do by_next = by_next .. tostring(key) .. ' ' end
            assert(by_pairs == '-1.5 2 a z true ' and by_next == by_pairs, by_next)
        end";
    play(table, &[body]);
    assert_says(&mistake_in("", "pairs({ [{}] = 1 })"), "no order");
}

#[test]
fn the_length_of_a_table_with_holes_follows_from_its_entries_alone() {
    let body = "local built, shrunk = {}, { 1, 2, 3, 4, 5, 6, 7 }
        built[1], built[7] = 1, 7
        for index = 2, 6 do shrunk[index] = nil end
        assert(#built == #shrunk and #built == #{ 1, nil, nil, nil, nil, nil, 7 })";
    play("", &[body]);
}

/// Plain Lua gives something else for each of these on Windows.
#[test]
fn numbers_are_read_written_and_rooted_as_on_linux() {
    let body = "assert(math.sqrt(0x1.fffffffffffffp1023) == 0x1.fffffffffffffp511)
        assert(0x20db4.8000f00811f000100p846 == 0x1.06da400078041p863)
        assert(tonumber(' -0x20db4.8000f00811f000100p846 ') == -0x1.06da400078041p863)
        assert(tonumber('0x1p4294967296') == math.huge)
        assert(('%%%4G|%-+9.9g|%#3.0o'):format(100, 1e6, 0) == '% 100|+1000000 |  0')";
    play("", &[body]);
}

#[cfg(unix)]
proptest! {
    #![proptest_config(ProptestConfig::with_cases(150))]

    #[test]
    fn hexadecimal_floats_are_read_as_c_reads_them(
        numeral in "0x[0-9a-f]{1,3}\\.[008f1]{0,24}p(-10[2-8][0-9]|10[12][0-9]|[-+]?[0-9])",
    ) {
        let [ours, plain] = both(&format!("('%.17g %.17g'):format({numeral}, tonumber('-{numeral}'))"));
        prop_assert!(plain.is_some());
        prop_assert_eq!(ours, plain);
    }

    #[test]
    fn the_formats_that_are_replaced_give_what_c_gives(
        format in "-?\\+?0?[1-9]?(\\.[0-9]?)?[gG]|-?#0?[1-9]?(\\.[02]?)?o",
        number in "-?(0|[1-9]{1,3}0{0,6})(\\.[059]{1,2})?",
    ) {
        let [ours, plain] = both(&format!("('%{format}'):format({number})"));
        prop_assert_eq!(ours, plain);
    }
}

#[test]
fn no_string_tells_an_address_or_the_sign_of_a_nan() {
    let body = "assert(tostring({}) == 'table' and tostring(print) == 'function')
        assert(('%s'):format({}) == 'table')
        for _, nan in ipairs({ 0 / 0, -(0 / 0) }) do
            assert(tostring(nan) .. nan .. ('%f'):format(nan) == 'nannannan')
        end";
    play("", &[body]);
    assert_says(
        &mistake_in("", "local _ = ('%p'):format({})"),
        "no format %p",
    );
}

#[test]
fn sorting_is_stable() {
    let body = "local list = {}
        for index = 1, 300 do list[index] = { key = index * 7 % 5, index = index } end
        table.sort(list, function(x, y) return x.key < y.key end)
        for index = 2, 300 do
            local x, y = list[index - 1], list[index]
            assert(x.key < y.key or x.key == y.key and x.index < y.index)
        end";
    play("", &[body]);
}

#[test]
fn a_class_works_after_its_table_is_frozen() {
    let class = "local Base = {}; Base.__index = Base
        function Base.twice(self) return 2 * self.n end
        function Base.__add(x, y) return setmetatable({ n = x.n + y.n }, Base) end
        local Child = setmetatable({}, Base); Child.__index = Child
        local ONE = setmetatable({ n = 1 }, Base)";
    let body = "assert((ONE + ONE):twice() == 4 and setmetatable({ n = 3 }, Child):twice() == 6)
        assert(getmetatable(ONE) == Base)";
    play(class, &[body]);
}

#[test]
fn random_numbers_follow_from_the_seed_and_the_tick() {
    let rolls = "game.resource('rolls', { all = 'integer[]' })";
    let roll = "local all = world.resource('rolls').all
        for _ = 1, 2 do
            local roll = math.random(1 << 40)
            for _, earlier in ipairs(all) do assert(roll ~= earlier) end
            all[#all + 1] = roll
        end
        assert(math.random(5, 5) == 5 and math.random() < 1)
        world.set_resource('rolls', { all = all })";
    let rolled = |seed: u32| {
        let scenario = crate::kit::FIELD.replacen('(', &format!("(seed: {seed},"), 1);
        crate::kit::dump(&crate::kit::play_on(&scenario, rolls, &[roll, roll]))
    };
    assert_eq!(rolled(1), rolled(1));
    assert_ne!(rolled(1), rolled(2));
}

#[test]
fn equal_orders_in_one_tick_roll_other_numbers() {
    let order = "game.resource('last', { roll = 'integer' })
        game.order('Roll', {}, function()
            local roll = math.random(1 << 40)
            assert(roll ~= world.resource('last').roll)
            world.set_resource('last', { roll = roll })
        end)";
    let twice = "world.order(0, {}, 'Roll'); world.order(0, {}, 'Roll')";
    play(order, &[twice, "assert(world.resource('last').roll > 0)"]);
}

#[test]
fn the_setup_and_the_first_tick_roll_other_numbers() {
    let declarations = "game.component('roll', { n = 'integer' })
        game.on_added('roll', function(it) world.set(it, 'roll', { n = math.random(1 << 40) }) end)
        game.on_start(function() world.create({ roll = {} }) end)";
    let compare = "local rolls = world.column('roll', 'n'); assert(rolls[1] ~= assert(rolls[2]))";
    play(declarations, &["world.create({ roll = {} })", compare]);
}
