extends Node
## Goes from the menu into a match, and back when that has ended.

const RULES := "res://example/rules"
## The game's events that the battlefield draws.
const EVENTS: Array[String] = ["fired", "burst"]

@onready var _game: PhalanxMatch = %Match
@onready var _menu: Control = %Menu
@onready var _headline: Label = %Headline
@onready var _invite: LineEdit = %Invite


func _ready() -> void:
	_game.ended.connect(_on_ended)
	_game.failed.connect(_show_menu)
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
		_menu.hide()
	else:
		_show_menu(_game.get_error_message())


func _on_ended(result: Dictionary) -> void:
	var winners: Array = result.winners
	var verdict := "Victory" if _game.get_player() in winners else "Defeat"
	if winners.is_empty() or _game.get_player() < 0:
		verdict = "The match is over"
	_show_menu("%s\n%s" % [verdict, result.message])


func _show_menu(headline: String) -> void:
	_headline.text = headline
	_menu.show()
