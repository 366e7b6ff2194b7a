extends "suite.gd"
## Tests a game in Lua that lies in an exported pack. It must be run from one.


func test_a_packed_game_is_played_from_a_copy_that_goes_with_the_match() -> void:
	var game := await started()
	check_equal(_copies().size(), 1)
	check_equal(game.get_map_rect().size, Vector2(64, 16))
	check_equal(game.get_component(tank_of(game), "mana").now, 10)
	game.close()
	check_equal(_copies(), [])


func test_an_error_names_the_packed_file_and_not_its_copy() -> void:
	var game := new_match()
	game.print_errors = false
	game.start(GAME.path_join("game.lua"), {})
	check_contains((await next(game.failed))[0], "res://tests/game/game.lua")


func test_the_example_starts_from_the_pack() -> void:
	var example: Node = load("res://example/main.tscn").instantiate()
	add_child(example)
	example.get_node("%Play").pressed.emit()
	var game: PhalanxMatch = example.get_node("%Match")
	await next(game.loaded)
	check_contains(game.get_scene().presentation.goal, "three zones")


func _copies() -> Array:
	var folders := Array(DirAccess.get_directories_at("user://"))
	return folders.filter(func(folder: String) -> bool: return folder.begins_with("phalanx-cache-"))
