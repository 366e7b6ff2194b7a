extends Node
## Goes from the menu into a match, and back when that has ended.

const RULES := "res://example/rules"
## The game's events that the battlefield draws.
const EVENTS: Array[String] = ["fired", "burst"]

@onready var _game: PhalanxMatch = %Match
@onready var _menu: Control = %Menu
@onready var _headline: Label = %Headline
@onready var _detail: Label = %Detail
@onready var _invite: LineEdit = %Invite


func _ready() -> void:
	_game.loaded.connect(_menu.hide)
	_game.ended.connect(_on_ended)
	_game.failed.connect(_on_failed)
	(%Play as Button).pressed.connect(_play)
	(%Join as Button).pressed.connect(_join)


func _play() -> void:
	var options := {"game": RULES, "bot": "rush", "events": EVENTS}
	_enter(_game.start(RULES.path_join("scenario.ron"), options))


# The server sends the rules.
func _join() -> void:
	_enter(_game.join(_invite.text, {"events": EVENTS}))


func _enter(outcome: Error) -> void:
	if outcome == OK:
		_show_menu("Outpost", "Opening the match")
	else:
		_on_failed(_game.get_error_message())


func _on_ended(result: Dictionary) -> void:
	var winners: Array = result.winners
	var verdict := "Victory" if _game.get_player() in winners else "Defeat"
	if winners.is_empty() or _game.get_player() < 0:
		verdict = "The match is over"
	_show_menu(verdict, result.message)


func _on_failed(message: String) -> void:
	_show_menu("The match has failed", message)


func _show_menu(headline: String, detail: String) -> void:
	_headline.text = headline
	_detail.text = detail
	_menu.show()
