class_name PhalanxUnits2D
extends MultiMeshInstance2D
## Draws the units that a [PhalanxLayer] chooses, at one pixel for each world unit.
##
## A [member texture] faces right, and is tinted with the owner's colour. Without a texture or a
## material, each unit is a disc.

## The match to draw.
@export var source: PhalanxMatch
## Which of its units to draw, and how.
@export var layer := PhalanxLayer.new()
## The mesh of a unit of radius 1. By default it is the square around that unit's disc.
@export var mesh: Mesh


func _ready() -> void:
	multimesh = MultiMesh.new()
	multimesh.mesh = mesh if mesh else _square()
	if texture == null and material == null:
		material = _default_material()
	if source == null:
		push_error("Phalanx: %s has no source; set that to a PhalanxMatch" % get_path())


func _process(_delta: float) -> void:
	if is_instance_valid(source) and is_visible_in_tree():
		layer.fill(source, multimesh)
		# Godot takes the bounds of a canvas item only when that is drawn anew.
		queue_redraw()


func _default_material() -> Material:
	var disc := ShaderMaterial.new()
	disc.shader = preload("disc_2d.gdshader")
	return disc


# A QuadMesh would show a texture upside down in 2D.
func _square() -> Mesh:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	var corners := PackedVector2Array([Vector2.ZERO, Vector2.RIGHT, Vector2.ONE, Vector2.DOWN])
	arrays[Mesh.ARRAY_TEX_UV] = corners
	arrays[Mesh.ARRAY_VERTEX] = Transform2D(0, Vector2(2, 2), 0, -Vector2.ONE) * corners
	arrays[Mesh.ARRAY_INDEX] = PackedInt32Array([0, 1, 2, 0, 2, 3])
	var square := ArrayMesh.new()
	square.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return square
