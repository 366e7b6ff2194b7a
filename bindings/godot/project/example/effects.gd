extends Node2D
## Draws tracers and blasts from the game's events, and lets them fade.

const SECONDS := 0.3


class Effect:
	var from: Vector2
	var to: Vector2
	## A tracer has none.
	var radius := 0.0
	var age := 0.0


var _effects: Array[Effect] = []

@onready var _game: PhalanxMatch = %Match


func _ready() -> void:
	_game.game_event.connect(_on_game_event)


func _process(delta: float) -> void:
	for effect in _effects:
		effect.age += delta
	_effects = _effects.filter(func(effect: Effect) -> bool: return effect.age < SECONDS)
	queue_redraw()


func _draw() -> void:
	for effect in _effects:
		var strength := 1 - effect.age / SECONDS
		if effect.radius > 0:
			draw_circle(effect.to, effect.radius, Color(1, 0.6, 0.2, 0.6 * strength))
		else:
			draw_line(effect.from, effect.to, Color(1, 0.95, 0.6, 0.8 * strength), 0.08)


func _on_game_event(event: String, value: Dictionary) -> void:
	var effect := Effect.new()
	if event == "fired":
		effect.from = value.from
		effect.to = value.to
	else:
		effect.from = value.at
		effect.to = value.at
		effect.radius = maxf(value.splash, 0.4)
	# Events come from the whole map, also from under the fog.
	if _game.sees(effect.from) or _game.sees(effect.to):
		_effects.append(effect)
