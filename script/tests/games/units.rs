//! What a script asks about units and ground, and what it commands.

use crate::kit::{assert_says, mistake_in, play};

#[test]
fn a_new_units_id_can_be_stored_and_commanded_at_once() {
    let spawn = "local id = world.spawn('pawn', nil, { x = 20, y = 5 }, { link = { to = a } })
        world.add(a, 'link', { to = id })
        world.move(id, { x = 25, y = 5 })";
    let check = "local id = world.get(a, 'link').to
        local unit = world.unit(id)
        assert(unit.kind == 'pawn' and unit.owner == nil and unit.is_marching)
        assert(unit.destination.x == 25 and world.get(id, 'link').to == a)";
    play("game.component('link', { to = 'entity' })", &[spawn, check]);
}

#[test]
fn searches_find_units_by_place_and_filter() {
    let post = "world.spawn('post', nil, { x = 20, y = 10 }, { mark = {} })";
    let search = "local post, centre = world.units({ with = 'mark' })[1], { x = 12, y = 10 }
        assert(#world.in_radius(centre, 7.5) == 2 and #world.in_radius(centre, 6.5) == 1)
        assert(#world.in_rect({ x = 40, y = 20 }, { x = 15, y = 0 }, { kind = 'pawn' }) == 1)
        assert(world.nearest(centre, 99) == a and world.nearest(centre, 99, { enemies_of = 0 }) == b)
        assert(world.nearest(centre, 99, { except = a }) == post and not world.nearest(centre, 1))
        assert(world.nearest_k(centre, 99, 2)[2] == post and world.units({ allies_of = 1 })[1] == b)
        local first, distance = world.cast(centre, { x = 39, y = 10 })
        assert(first == post and math.abs(distance - 7) < 0.01)
        assert(world.distance(a, b) == 20 and world.gap(a, b) == 19 and world.distance(a, centre) == 2)
        assert(world.are_enemies(0, 1) and not world.are_enemies(0, nil) and world.are_allies(1, 1))";
    play("game.component('mark', {})", &[post, "", search]);
}

#[test]
fn questions_about_a_dead_unit_give_nil() {
    let keep = "world.set_resource('r', { id = b }); world.despawn(b)";
    let ask = "local id = world.resource('r').id
        assert(not world.is_alive(id) and not world.is_alive(nil) and not world.is_marching(id))
        assert(not (world.position(id) or world.kind(id) or world.unit(id) or world.distance(a, id)))";
    play("game.resource('r', { id = 'entity?' })", &[keep, ask]);
}

#[test]
fn commands_alter_a_unit() {
    let alter =
        "world.set_radius(a, 1.5); world.set_speed(a, 3); world.set_sight(a, 30); world.hold(a)
        world.set_active(b, false)";
    let check = "local unit = world.unit(a)
        assert(unit.radius == 1.5 and math.abs(unit.speed - 3) < 0.01 and unit.sight == 30)
        assert(unit.is_holding and not world.unit(b).is_active)
        world.set_kind(a, 'post')";
    play("", &[alter, check, "assert(world.kind(a) == 'post')"]);
}

#[test]
fn a_script_decides_who_sees_what() {
    let sight = "game.sight(function(kind) return kind == 'pawn' and 25 or nil end)";
    let hide = "assert(world.sees(0, b) and not world.sees(0, { x = 39, y = 19 }))
        world.set_visibility(b, 'hidden')";
    play(
        sight,
        &[
            "",
            hide,
            "",
            "assert(not world.sees(0, b) and world.sees(1, a))",
        ],
    );
    play("", &["", "assert(not world.sees(0, b))"]);
}

#[test]
fn a_wall_that_a_script_raises_bars_the_way() {
    let raise = "local there = world.position(b)
        assert(world.size().x == 40 and world.terrain_at({ x = 41, y = 0 }) == nil)
        assert(world.can_reach(a, there) and math.abs(world.time_to(a, there) - 20 / 6) < 0.3)
        assert(#world.way_to(a, there) > 0 and world.is_sight_clear(world.position(a), there))
        world.fill_terrain({ x = 20, y = 0 }, { x = 22, y = 20 }, 'rock')";
    let check = "local wall, there = { x = 21, y = 3 }, world.position(b)
        assert(world.terrain_at(wall) == 'rock' and not world.fits('pawn', wall))
        assert(not world.can_reach(a, there) and not world.is_shot_clear(world.position(a), there))";
    play("game.without_fog()", &[raise, "", "", check]);
}

#[test]
fn a_bad_argument_is_named_with_its_line() {
    for (body, words) in [
        (
            "world.spawn('pwan', 0, { x = 1, y = 1 })",
            "did you mean `pawn`?",
        ),
        (
            "world.spawn('pawn', 2, { x = 1, y = 1 })",
            "there is no player 2",
        ),
        ("world.move(a, { x = 1 })", "argument 2"),
        ("world.move(nil, { x = 1, y = 1 })", "argument 1"),
        ("world.move(a, { x = 0 / 0, y = 1 })", "argument 2"),
        ("world.units({ onwer = 0 })", "did you mean `owner`?"),
        ("world.set_terrain({ x = 1, y = 1 }, 'lava')", "lava"),
    ] {
        let message = mistake_in("", body);
        assert_says(&message, words);
        assert_says(&message, "game.lua:1: ");
    }
}
