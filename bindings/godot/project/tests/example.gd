extends "suite.gd"
## Plays the example by input events. With a screen, it saves pictures to the folder SCREENSHOTS.

const Server := preload("server.gd")

var _example: Node = preload("res://example/main.tscn").instantiate()
var _game: PhalanxMatch = _example.get_node("%Match")
var _camera: Camera2D = _example.get_node("%Camera")


func _ready() -> void:
	add_child(_example)
	_game.order_refused.connect(func(_order: int, message: String) -> void: push_error(message))


func test_a_match_against_the_bot_is_played_to_its_verdict() -> void:
	await _photograph("menu")
	await _press("Play against the bot")
	await until(_game.has_world, "it loads")
	_game.set_speed(4)
	await _produce_a_tank()
	await _build_a_turret()
	await _attack_the_centre()
	await _shell_the_enemy()
	await _press("Resign")
	await until(_game.is_over, "it ends")
	check_contains(_example.get_node("%Headline").text, "Defeat")
	await _photograph("verdict")
	await _press("Play against the bot")
	await until(func() -> bool: return _game.has_world() and not _game.is_over(), "another starts")


func test_a_match_on_a_server_is_joined_by_its_invite() -> void:
	var rules := ProjectSettings.globalize_path("res://example/rules")
	var server := Server.new([rules.path_join("scenario.ron"), "--game", rules, "--bot", "1=rush"])
	add_child(server)
	_example.get_node("%Invite").text = server.listening.invite
	await _press("Join")
	await until(func() -> bool: return _game.get_tick() > 0, "it starts")
	await _select(_game.get_units(0, "tank")[0])
	_click(_on_screen(Vector2(30, 56)), MOUSE_BUTTON_RIGHT)
	await next(_game.order_applied)
	await _press("Resign")
	await until(_game.is_over, "it ends")
	var last_hash := _game.get_hash()
	_game.close()
	check_equal(server.read("finished").hash, last_hash)


func _produce_a_tank() -> void:
	await _select(_game.get_units(0, "factory")[0])
	_click(_on_screen(Vector2(28, 48)), MOUSE_BUTTON_RIGHT)
	await _press("Tank 250")
	await _photograph("base")
	await until(func() -> bool: return _game.get_units(0, "tank").size() == 3, "a tank is made")


func _build_a_turret() -> void:
	await _select(_game.get_units(0, "engineer")[0])
	await _press("Turret 200")
	_click(_on_screen(Vector2(14, 58)))
	await until(func() -> bool: return _game.get_units(0, "turret").size() == 2, "it is built")


func _attack_the_centre() -> void:
	_drag(_on_screen(Vector2(20, 45)), _on_screen(Vector2(36, 60)))
	check(_game.get_selection().size() >= 18, "the box selects the army")
	var zoom := _camera.zoom
	_click(Vector2(600, 300), MOUSE_BUTTON_WHEEL_UP)
	check(_camera.zoom > zoom, "the wheel zooms in")
	await _look_at(Vector2(64, 48))
	_type(KEY_A)
	_click(_on_screen(Vector2(72, 48)))
	await until(func() -> bool: return _strongest_enemy() != PhalanxMatch.NO_UNIT, "they meet")


# In a pause, the target can't get away between the look and the click.
func _shell_the_enemy() -> void:
	_game.pause()
	await next(_game.phase_changed)
	var enemy := _strongest_enemy()
	var spot: Vector2 = _game.get_pose(enemy).position
	await _look_at(spot)
	var receipts := record(_game.order_applied)
	var events := record(_game.game_event)
	_click(_on_screen(spot), MOUSE_BUTTON_RIGHT)
	_type(KEY_B)
	_click(_on_screen(spot))
	_game.set_speed(1)
	_game.resume()
	await until(func() -> bool: return receipts.size() == 2, "both orders apply")
	var agenda: Dictionary = _game.get_component(_game.get_selection()[0], "agenda")
	check_contains(str(agenda.current), '"Attack"')
	var is_barrage := func(event: Array) -> bool: return event[1].get("splash", 0) == 4
	await until(func() -> bool: return events.any(is_barrage), "the barrage lands")
	await _photograph("battle")


# Only those count that are well inside the team's sight.
func _strongest_enemy() -> int:
	var strongest := PhalanxMatch.NO_UNIT
	var most_health := 0
	for enemy in _game.get_units(1):
		var around := Rect2(_game.get_pose(enemy).position, Vector2.ZERO).grow(6)
		var health: int = _game.get_component(enemy, "health")
		if health > most_health and _game.pick_box(around, 0) and _game.sees(around.get_center()):
			strongest = enemy
			most_health = health
	return strongest


func _select(unit: int) -> void:
	await _settle()
	_click(_on_screen(_game.get_pose(unit).position))
	check_equal(_game.get_selection(), PackedInt64Array([unit]))


func _press(text: String) -> void:
	await _settle()
	for button: Button in _example.find_children("*", "Button", true, false):
		if button.text == text and button.is_visible_in_tree():
			_click(button.get_global_rect().get_center())
			return
	check(false, "there is a button " + text)


func _look_at(point: Vector2) -> void:
	var motion := InputEventMouseMotion.new()
	motion.position = Vector2(600, 300)
	motion.button_mask = MOUSE_BUTTON_MASK_MIDDLE
	motion.relative = (_camera.position - point) * _camera.zoom
	get_viewport().push_input(motion, true)
	await _settle()


# Containers and the camera take up a change at the end of a frame.
func _settle() -> void:
	await get_tree().process_frame
	await get_tree().process_frame


func _on_screen(point: Vector2) -> Vector2:
	return get_viewport().canvas_transform * point


func _click(at: Vector2, button := MOUSE_BUTTON_LEFT) -> void:
	_drag(at, at, button)


func _drag(from: Vector2, to: Vector2, button := MOUSE_BUTTON_LEFT) -> void:
	for is_pressed: bool in [true, false]:
		var motion := InputEventMouseMotion.new()
		motion.position = from if is_pressed else to
		get_viewport().push_input(motion, true)
		var event := InputEventMouseButton.new()
		event.position = motion.position
		event.button_index = button
		event.pressed = is_pressed
		get_viewport().push_input(event, true)


func _type(key: Key) -> void:
	for is_pressed: bool in [true, false]:
		var event := InputEventKey.new()
		event.keycode = key
		event.pressed = is_pressed
		get_viewport().push_input(event)


func _photograph(title: String) -> void:
	if OS.has_environment("SCREENSHOTS"):
		await RenderingServer.frame_post_draw
		var path := OS.get_environment("SCREENSHOTS").path_join(title + ".png")
		check_equal(get_viewport().get_texture().get_image().save_png(path), OK)
