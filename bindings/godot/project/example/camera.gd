extends Camera2D
## Pans by the arrow keys or the middle button, and zooms by the wheel. One pixel is one world unit.

const PAN_PIXELS_A_SECOND := 900.0
const ZOOM_STEP := 1.15
const LEAST_ZOOM := 6.0
const MOST_ZOOM := 48.0

var _map := Rect2()

@onready var _game: PhalanxMatch = %Match


func _ready() -> void:
	_game.loaded.connect(_on_loaded)


func _process(delta: float) -> void:
	var direction := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	_pan(direction * PAN_PIXELS_A_SECOND * delta)


func _unhandled_input(event: InputEvent) -> void:
	var motion := event as InputEventMouseMotion
	if motion and motion.button_mask & MOUSE_BUTTON_MASK_MIDDLE:
		_pan(-motion.relative)
	var button := event as InputEventMouseButton
	if button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_UP:
		_zoom_by(ZOOM_STEP)
	elif button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_DOWN:
		_zoom_by(1 / ZOOM_STEP)


func _on_loaded() -> void:
	_map = _game.get_map_rect()
	var own := _game.get_units(_game.get_player())
	position = _game.get_pose(own[0]).position if own else _map.get_center()


func _zoom_by(factor: float) -> void:
	zoom = (zoom * factor).clampf(LEAST_ZOOM, MOST_ZOOM)


# The view stays on the map, as far as it fits.
func _pan(pixels: Vector2) -> void:
	var margin := (get_viewport_rect().size / zoom).min(_map.size) / 2
	position = (position + pixels / zoom).clamp(margin, _map.end - margin)
