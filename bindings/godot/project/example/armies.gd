extends Node2D
## Has a node for each kind that draws all its units, and one for all shots.

## From the bottom to the top.
const KINDS: Array[String] = [
	"factory", "refinery", "turret", "engineer", "infantry", "artillery", "tank", "aircraft"
]


func _ready() -> void:
	for kind in KINDS:
		var units := PhalanxUnits2D.new()
		units.source = %Match
		units.layer.kinds = [kind]
		units.texture = load("res://example/art/%s.svg" % kind)
		add_child(units)

	var shots := PhalanxUnits2D.new()
	shots.source = %Match
	shots.layer.show_units = false
	shots.layer.show_remembered = false
	shots.layer.show_shots = true
	add_child(shots)
