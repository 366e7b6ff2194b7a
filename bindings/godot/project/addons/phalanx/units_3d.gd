class_name PhalanxUnits3D
extends MultiMeshInstance3D
## Draws the units that a [PhalanxLayer] chooses, on the plane Y = 0 with the map's y as Z.
##
## A material shows the owner's colour if it uses the vertex colour as its albedo.

## The match to draw.
@export var source: PhalanxMatch
## Which of its units to draw, and how.
@export var layer := PhalanxLayer.new()
## The mesh of a unit of radius 1 that stands at the origin and faces -Z. By default it is a drum.
@export var mesh: Mesh


func _ready() -> void:
	multimesh = MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.mesh = mesh if mesh else _default_mesh()
	if source == null:
		push_error("Phalanx: %s has no source; set that to a PhalanxMatch" % get_path())


func _process(_delta: float) -> void:
	if is_instance_valid(source) and is_visible_in_tree():
		layer.fill(source, multimesh)


func _default_mesh() -> Mesh:
	var drum := CylinderMesh.new()
	drum.top_radius = 0.75
	drum.bottom_radius = 1
	drum.height = 1
	drum.radial_segments = 12
	drum.rings = 0
	var nose := BoxMesh.new()
	nose.size = Vector3(0.3, 0.3, 1.2)
	var paint := StandardMaterial3D.new()
	paint.vertex_color_use_as_albedo = true
	paint.vertex_color_is_srgb = true

	var surface := SurfaceTool.new()
	surface.append_from(drum, 0, Transform3D(Basis.IDENTITY, Vector3(0, 0.5, 0)))
	surface.append_from(nose, 0, Transform3D(Basis.IDENTITY, Vector3(0, 1.1, -0.5)))
	surface.set_material(paint)
	return surface.commit()
