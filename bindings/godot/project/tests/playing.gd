extends "suite.gd"
## Tests a local match: orders, signals, reading, saves and replays.

const SAVE := "user://test.replay"


func test_a_unit_walks_to_the_point_of_its_order() -> void:
	for background: bool in [true, false]:
		var game := await started({"background": background})
		var tank := tank_of(game)
		var goal := Vector2(14.5, 6.25)
		game.set_speed(8)
		await apply(game, "Move", [tank], {"to": goal})
		var is_there := func() -> bool: return goal.distance_to(game.get_pose(tank).position) < 1
		await until(is_there, "the tank arrives")


func test_values_come_back_as_they_were_sent() -> void:
	var game := await started({"events": PackedStringArray(["echoed"])})
	var way: Array[Vector2] = [Vector2(1, 2), Vector2(3.5, 4)]
	var fields := {
		"whole": (1 << 62) + 1,
		"part": 0.25,
		"at": Vector2(1.5, -2),
		"unit": tank_of(game),
		"way": way,
		"word": "größe",
	}
	game.order("Echo", [], fields)
	check_equal(await next(game.game_event), ["echoed", fields])
	check_equal(game.get_resource("last"), fields)

	var others := {&"whole": 3.0, "at": Vector3(1, 9, 2), "way": PackedVector2Array(way)}
	await apply(game, "Echo", [], others.merged(fields))
	check_equal(game.get_resource("last"), {"whole": 3, "at": Vector2(1, 2)}.merged(fields))


func test_a_refusal_has_the_orders_number_and_the_reason() -> void:
	var game := await started()
	game.order("Stop", [tank_of(game)], {})
	var number := game.order("Refuse", [], {})
	var refusal := await next(game.order_refused)
	check_equal(refusal[0], number)
	check_contains(refusal[1], "as asked")


func test_units_are_picked_and_read() -> void:
	var game := await started()
	var tank := tank_of(game)
	check_equal(game.pick_point(Vector2(8.5, 4)), tank)
	check_equal(game.pick_point(Vector2(10, 4)), PhalanxMatch.NO_UNIT)
	check_equal(game.pick_point(Vector2(10, 4), 1.5), tank)
	check_equal(game.pick_box(Rect2(20, 8, -20, -8)), PackedInt64Array([tank]))
	check_equal(game.pick_box(game.get_map_rect(), 1), PackedInt64Array())
	check_equal(game.get_pose(tank).kind_name, "tank")
	check_equal(game.get_pose(PhalanxMatch.NO_UNIT), {})
	check_equal(game.get_component(tank, "mana"), {"now": 10, "most": 40})
	check_equal(game.get_component(tank, "factory"), null)
	check_equal(game.get_numbers([tank], "health"), PackedFloat64Array([600]))
	check_equal(game.get_player_status().accounts[0].units, 2)
	check_equal(game.get_status().seats.size(), 2)


func test_the_selection_loses_its_dead() -> void:
	var game := await started()
	var engineer := game.get_units(0, "engineer")
	var tank := tank_of(game)
	game.set_selection([tank, engineer[0], tank])
	check_equal(game.get_selection().size(), 2)
	await apply(game, "Kill", [tank])
	check_equal(game.get_selection(), engineer)


func test_the_images_show_the_terrain_and_the_fog() -> void:
	var game := await started()
	check_equal(game.get_map_rect(), Rect2(0, 0, 64, 16))
	var before: Image = game.get_terrain_image()
	check_equal(before.get_size(), Vector2i(64, 16))
	check(before.get_pixel(0, 0) != before.get_pixel(1, 0), "rock has a colour of its own")

	game.order("Flood", [], {"at": Vector2(12.5, 8.5)})
	await next(game.terrain_changed)
	check_equal(game.get_scene().terrains[game.get_terrain()[8 * 64 + 12]].name, "water")
	check(game.get_terrain_image().get_pixel(12, 8) != before.get_pixel(12, 8), "water shows")

	var fog: Image = game.get_fog_image(game.get_map_rect(), Vector2i(16, 4))
	check_equal([fog.get_pixel(2, 1), fog.get_pixel(14, 1)], [Color.WHITE, Color.BLACK])
	check_equal([game.sees(Vector2(9, 5)), game.sees(Vector2(58, 8))], [true, false])


func test_a_save_is_loaded_and_watched_with_its_hash() -> void:
	var game := await started()
	await apply(game, "Move", [tank_of(game)], {"to": Vector2(30, 8)})
	game.pause()
	check_equal(await next(game.phase_changed), ["paused"])
	game.save(SAVE)
	check_equal(await next(game.saved), [SAVE])
	var saved := [game.get_tick(), game.get_hash()]

	for open: Callable in [game.load, game.watch]:
		check_equal(open.call(SAVE, {"background": false}), OK)
		await next(game.loaded)
		check_equal([game.get_tick(), game.get_hash()], saved)
	DirAccess.remove_absolute(SAVE)


func test_resigning_ends_the_match() -> void:
	var game := await started()
	var events := record(game.event_received)
	game.resign()
	var result: Dictionary = (await next(game.ended))[0]
	check_equal(result.winners, [1])
	check(game.is_over(), "it is over")
	check([result] in events, "the end is among all events")


func test_a_paused_tree_holds_a_local_match_up() -> void:
	var game := await started({"background": false})
	var other := await started({"background": false})
	other.process_mode = PROCESS_MODE_ALWAYS
	get_tree().paused = true
	var tick := game.get_tick()
	var later := other.get_tick() + 3
	await until(func() -> bool: return other.get_tick() >= later, "the other goes on")
	check_equal(game.get_tick(), tick)
	get_tree().paused = false
	await next(game.ticked)


func test_a_pause_menu_saves_and_loads() -> void:
	var game := await started()
	await until(func() -> bool: return game.get_tick() > 3, "the match runs")
	get_tree().paused = true
	game.save(SAVE)
	check_equal(await next(game.saved), [SAVE])
	game.load(SAVE, {})
	await next(game.loaded)
	check(game.get_tick() > 3, "the save has its tick")
	get_tree().paused = false


func test_no_signal_follows_a_handler_that_closes_the_match() -> void:
	var game := new_match()
	var ticks := record(game.ticked)
	game.loaded.connect(game.close)
	game.start("duel", {})
	await next(game.loaded)
	check_equal([ticks.size(), game.has_world()], [0, false])
