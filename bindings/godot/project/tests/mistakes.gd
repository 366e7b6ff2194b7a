extends "suite.gd"
## Tests that a mistake gives an error that names it, and that Godot lives on.


func new_match() -> PhalanxMatch:
	var game := super()
	game.print_errors = false
	return game


func test_a_node_without_a_match_says_so() -> void:
	var game := new_match()
	check_equal(game.pause(), ERR_UNAVAILABLE)
	check_equal(game.order("Stop", [], {}), -1)
	check_equal(game.get_scene(), {})
	check_equal(game.get_terrain_image(), null)
	check_equal(game.pick_point(Vector2.ZERO), PhalanxMatch.NO_UNIT)
	check_contains(game.get_error_message(), "no match is open")
	check_equal([game.get_tick(), game.get_status().phase], [-1, "opening"])


func test_wrong_options_and_files_are_named() -> void:
	var game := new_match()
	check_equal(game.start("duel", {"bott": "rush"}), ERR_INVALID_PARAMETER)
	check_contains(game.get_error_message(), "bott")
	check_equal(game.start("duel", {"game": "res://nowhere"}), ERR_INVALID_DATA)
	check_contains(game.get_error_message(), "res://nowhere/game.lua")
	check_equal(game.start("duell", {"background": false}), ERR_INVALID_DATA)
	check_contains(game.get_error_message(), "duell")


func test_a_failure_to_open_in_the_background_is_a_signal() -> void:
	var game := new_match()
	check_equal(game.watch("user://none.replay", {}), OK)
	check_contains((await next(game.failed))[0], "none.replay")
	check(game.is_over(), "it is over")
	game.join("no invite", {})
	check_contains((await next(game.failed))[0], "invite")


func test_a_malformed_order_is_not_sent() -> void:
	var game := await started()
	var endless := []
	endless.append(endless)
	var mistakes := {
		"missing": {},
		"too": {"too": Vector2.ONE},
		"finite": {"to": Vector2(NAN, 1)},
		"OBJECT": {"to": self},
		"contains itself": {"to": endless},
	}
	for message: String in mistakes:
		check_equal(game.order("Move", [tank_of(game)], mistakes[message]), -1)
		check_contains(game.get_error_message(), message)
	endless.clear()
	check_equal(game.order("Mvoe", [], {}), -1)
	check_contains(game.get_error_message(), "Mvoe")


func test_arguments_out_of_range_are_refused() -> void:
	var game := await started()
	check_equal(game.set_speed(NAN), ERR_INVALID_PARAMETER)
	check_equal(game.set_team(-1), ERR_INVALID_PARAMETER)
	check_equal(game.chat("a".repeat(100_000)), ERR_INVALID_PARAMETER)
	check_equal(game.save("res://test.replay"), ERR_INVALID_PARAMETER)
	check_equal(game.seek(0), ERR_UNAVAILABLE)
	check_equal(game.get_fog_image(Rect2(), Vector2i(-1, 1 << 30)), null)
	check_equal(game.get_component(tank_of(game), "helth"), null)
	check_contains(game.get_error_message(), "health")
	game.save("user://no/such/folder.replay")
	check_equal((await next(game.save_failed))[0], "user://no/such/folder.replay")


func test_a_fault_in_lua_fails_only_its_match() -> void:
	for background: bool in [true, false]:
		var game := await started({"background": background})
		var layer := PhalanxLayer.new()
		layer.share_component = "health"
		game.order("Fail", [], {})
		check_contains((await next(game.failed))[0], "game.lua:26: as asked")
		check_equal(layer.fill(game, MultiMesh.new()), 2)
		check_equal(game.pause(), ERR_UNAVAILABLE)


func test_a_layer_names_its_unknown_kind() -> void:
	var game := await started()
	var layer := PhalanxLayer.new()
	check_equal(layer.fill(game, Resource.new()), 0)
	check_contains(game.get_error_message(), "MultiMesh")
	layer.kinds = ["tnak"]
	check_equal(layer.fill(game, MultiMesh.new()), 0)
	check_contains(game.get_error_message(), "tnak")


func test_a_handler_may_free_the_scene_with_the_match() -> void:
	var scene := Node.new()
	var game := PhalanxMatch.new()
	add_child(scene)
	scene.add_child(game)
	game.loaded.connect(scene.queue_free)
	game.start("duel", {})
	var id := game.get_instance_id()
	await until(func() -> bool: return not is_instance_id_valid(id), "it is freed")
