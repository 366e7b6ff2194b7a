extends Node2D
## Draws the terrain, the fog over it, and the zones in the colours of their holders.

const TICKS_BETWEEN_FOGS := 4

var _zones := []
var _fog_tick := 0

@onready var _game: PhalanxMatch = %Match
@onready var _terrain: Sprite2D = $Terrain
@onready var _fog: Sprite2D = $Fog


func _ready() -> void:
	_game.loaded.connect(_on_loaded)
	_game.terrain_changed.connect(_update_terrain)
	_game.ticked.connect(_on_ticked)


func _draw() -> void:
	if not _game.has_world():
		return
	var states: Array = _game.get_player_status().zones
	for index in _zones.size():
		var holder: Variant = states[index].holder
		var colour := Color.WHITE if holder == null else _game.get_player_color(holder)
		draw_circle(_zones[index].at, _zones[index].radius, Color(colour, 0.12))
		draw_arc(_zones[index].at, _zones[index].radius, 0, TAU, 64, Color(colour, 0.6), 0.15)


func _on_loaded() -> void:
	_zones = _game.get_scene().rules.zones
	_update_terrain()
	_update_fog()


func _on_ticked(tick: int) -> void:
	if tick >= _fog_tick + TICKS_BETWEEN_FOGS or _game.is_over():
		_update_fog()


func _update_terrain() -> void:
	_cover_map(_terrain, _game.get_terrain_image())


func _update_fog() -> void:
	var map := _game.get_map_rect()
	_cover_map(_fog, _game.get_fog_image(map, Vector2i(map.size)))
	_fog_tick = _game.get_tick()
	queue_redraw()


func _cover_map(sprite: Sprite2D, image: Image) -> void:
	sprite.texture = ImageTexture.create_from_image(image)
	sprite.scale = _game.get_map_rect().size / Vector2(image.get_size())
