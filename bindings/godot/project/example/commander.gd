extends Node2D
## Turns clicks into selections and orders.

signal selection_changed

## How far a click may miss its unit, and how far the pointer must move to draw a box.
const SLACK_PIXELS := 6.0

var _box := Rect2()
var _is_dragging := false
## What the next left click does with its point, if it doesn't select.
var _aimed := Callable()

@onready var _game: PhalanxMatch = %Match


func _ready() -> void:
	_game.loaded.connect(_stop_aiming)


func _unhandled_input(event: InputEvent) -> void:
	if not _game.has_world() or _game.is_over() or event is not InputEventMouse:
		return
	var point := (make_input_local(event) as InputEventMouse).position
	_box.end = point
	queue_redraw()
	var button := event as InputEventMouseButton
	if button and button.button_index == MOUSE_BUTTON_LEFT:
		_on_left_button(button, point)
	elif button and button.button_index == MOUSE_BUTTON_RIGHT and button.pressed:
		_on_right_click(point, button.shift_pressed)


func _draw() -> void:
	if _is_dragging:
		draw_rect(_box.abs(), Color(1, 1, 1, 0.1))
		draw_rect(_box.abs(), Color.WHITE, false)


## Gives the selected units an order.
func command(order: String, fields := {}) -> void:
	_game.order(order, _game.get_selection(), fields)


## Has the next click give an order, with its point as the field `point_field`.
func aim(order: String, point_field: String, fields := {}) -> void:
	_aimed = func(point: Vector2) -> void: command(order, fields.merged({point_field: point}))
	Input.set_default_cursor_shape(Input.CURSOR_CROSS)


func _stop_aiming() -> void:
	_aimed = Callable()
	Input.set_default_cursor_shape(Input.CURSOR_ARROW)


func _on_left_button(button: InputEventMouseButton, point: Vector2) -> void:
	if button.pressed and _aimed.is_valid():
		_aimed.call(point)
		_stop_aiming()
	elif button.pressed:
		_box = Rect2(point, Vector2.ZERO)
		_is_dragging = true
	elif _is_dragging:
		_is_dragging = false
		var kept := _game.get_selection() if button.shift_pressed else PackedInt64Array()
		_game.set_selection(kept + _own_units_in_box())
		selection_changed.emit()


func _own_units_in_box() -> PackedInt64Array:
	if _box.size.length() > _slack():
		return _game.pick_box(_box, _game.get_player())
	var unit := _game.pick_point(_box.end, _slack())
	return [unit] if _owner_of(unit) == _game.get_player() else []


func _on_right_click(point: Vector2, queue: bool) -> void:
	var selection := _game.get_selection()
	var target := _game.pick_point(point, _slack())
	if _aimed.is_valid() or selection.is_empty():
		_stop_aiming()
	elif _owner_of(target) not in [_game.get_player(), PhalanxMatch.NEUTRAL]:
		command("Attack", {"target": target, "queue": queue})
	elif selection.size() == 1 and _game.get_pose(selection[0]).kind_name == "factory":
		command("Rally", {"to": point, "queue": queue})
	else:
		command("Move", {"to": point, "queue": queue})


func _owner_of(unit: int) -> int:
	return _game.get_pose(unit).get("player", PhalanxMatch.NEUTRAL)


func _slack() -> float:
	return SLACK_PIXELS / get_canvas_transform().get_scale().x
