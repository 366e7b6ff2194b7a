extends Control
## Shows the player's account, the match's news, and the buttons of the selection's orders.

const Commander := preload("commander.gd")
const NEWS_SECONDS := 5.0

var _scene := {}
var _fading: Tween

@onready var _game: PhalanxMatch = %Match
@onready var _commander: Commander = %Commander
@onready var _account: Label = %Account
@onready var _news: Label = %News
@onready var _buttons: Container = %Buttons


func _ready() -> void:
	_game.loaded.connect(_on_loaded)
	_game.ended.connect(hide.unbind(1))
	_game.failed.connect(hide.unbind(1))
	_game.ticked.connect(_update_account.unbind(1))
	_game.phase_changed.connect(_on_phase_changed)
	_game.order_refused.connect(func(_order: int, message: String) -> void: _tell(message))
	_commander.selection_changed.connect(_update_buttons)


func _on_loaded() -> void:
	_scene = _game.get_scene()
	show()
	_update_buttons()
	_on_phase_changed(_game.get_status().phase)


func _on_phase_changed(phase: String) -> void:
	if phase == "lobby":
		_tell("Waiting for the other player")
	elif phase == "running" and _scene.get("presentation"):
		_tell(_scene.presentation.goal)


func _tell(news: String) -> void:
	_news.text = news
	_news.modulate.a = 1
	if _fading:
		_fading.kill()
	_fading = create_tween()
	_fading.tween_property(_news, "modulate:a", 0, 1).set_delay(NEWS_SECONDS)


func _update_account() -> void:
	for account: Dictionary in _game.get_player_status().accounts:
		if account.player == _game.get_player():
			var text := "Funds {funds}     Units {units}     Queued {queued}     Score {score}"
			_account.text = text.format(account)


func _update_buttons() -> void:
	for button in _buttons.get_children():
		button.free()
	var selected_kinds: Dictionary[int, bool] = {}
	for unit in _game.get_selection():
		selected_kinds[_game.get_pose(unit).kind] = true
	if selected_kinds:
		_add_button("Attack (A)", _commander.aim.bind("AttackMove", "to"), KEY_A)
		_add_button("Stop (S)", _commander.command.bind("Stop"), KEY_S)
	for kind in selected_kinds:
		for product: int in _scene.rules.kinds[kind].produces:
			var fields := {"kind": _scene.kinds[product].name}
			_add_button(_price_of(product), _commander.command.bind("Produce", fields))
		for building: int in _scene.rules.kinds[kind].builds:
			var fields := {"kind": _scene.kinds[building].name}
			_add_button(_price_of(building), _commander.aim.bind("Build", "at", fields))
	_add_button("Barrage 200 (B)", _commander.aim.bind("Barrage", "at"), KEY_B)
	_add_button("Resign", _game.resign)


func _price_of(kind: int) -> String:
	return "%s %d" % [_scene.kinds[kind].name.capitalize(), _scene.rules.kinds[kind].cost]


func _add_button(text: String, action: Callable, key := KEY_NONE) -> void:
	var button := Button.new()
	button.text = text
	button.focus_mode = FOCUS_NONE
	button.custom_minimum_size = Vector2(100, 40)
	button.pressed.connect(action)
	if key != KEY_NONE:
		var press := InputEventKey.new()
		press.keycode = key
		button.shortcut = Shortcut.new()
		button.shortcut.events = [press]
	_buttons.add_child(button)
