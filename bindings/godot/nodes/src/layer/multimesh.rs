//! Writes instances in the layout of a `MultiMesh`'s buffer, and hands that to Godot in one call.

use godot::prelude::*;
use phalanx_embed::ErrorKind;

use crate::Result;

/// The value of `MultiMesh.TRANSFORM_3D`.
const TRANSFORM_3D: i32 = 1;

/// The floats of one instance: its transform's rows, its colour and its custom data.
const FLOATS_2D: usize = 8 + 4 + 4;
const FLOATS_3D: usize = 12 + 4 + 4;

/// Reallocating is slow, so the buffer has room for a quarter more, and for at least this many more.
const SPARE_INSTANCES: usize = 64;

/// How far a mesh may reach beyond the map, in world units, and still never be culled too early.
const BOUNDS_MARGIN: f32 = 256.0;

pub(super) struct Instance {
    pub position: Vector2,
    pub facing: f32,
    pub scale: f32,
    pub colour: Color,
    pub custom: [f32; 4],
}

impl Instance {
    /// The mesh faces +X.
    fn floats_2d(&self) -> [[f32; 4]; FLOATS_2D / 4] {
        let Vector2 { x: cos, y: sin } = self.heading();
        [
            [cos, -sin, 0.0, self.position.x],
            [sin, cos, 0.0, self.position.y],
            self.channels(),
            self.custom,
        ]
    }

    /// The map's y is Z, and the mesh faces -Z.
    fn floats_3d(&self) -> [[f32; 4]; FLOATS_3D / 4] {
        let Vector2 { x: cos, y: sin } = self.heading();
        [
            [-sin, 0.0, -cos, self.position.x],
            [0.0, self.scale, 0.0, 0.0],
            [cos, 0.0, -sin, self.position.y],
            self.channels(),
            self.custom,
        ]
    }

    fn heading(&self) -> Vector2 {
        let (sin, cos) = self.facing.sin_cos();
        Vector2::new(cos, sin) * self.scale
    }

    fn channels(&self) -> [f32; 4] {
        let Color { r, g, b, a } = self.colour;
        [r, g, b, a]
    }
}

/// A resource that is known to be a `MultiMesh`.
pub(super) struct MultiMesh {
    resource: Gd<Resource>,
    is_3d: bool,
}

impl MultiMesh {
    pub fn new(resource: Gd<Resource>) -> Result<Self> {
        if !resource.is_class("MultiMesh") {
            let cause = format_args!("a layer fills a MultiMesh, not a {}", resource.get_class());
            return Err(ErrorKind::Argument.because(cause));
        }
        let is_3d = resource.get("transform_format") == TRANSFORM_3D.to_variant();
        Ok(Self { resource, is_3d })
    }

    pub fn write(
        &mut self,
        instances: impl ExactSizeIterator<Item = Instance>,
        buffer: &mut PackedFloat32Array,
        map: Rect2,
    ) {
        let capacity = self.reserve(instances.len());
        let stride = if self.is_3d { FLOATS_3D } else { FLOATS_2D };
        buffer.resize(capacity * stride);
        let places = buffer.as_mut_slice().chunks_exact_mut(stride);
        for (place, instance) in places.zip(instances) {
            if self.is_3d {
                place.copy_from_slice(instance.floats_3d().as_flattened());
            } else {
                place.copy_from_slice(instance.floats_2d().as_flattened());
            }
        }
        self.bound(map);
        self.resource.set("buffer", &buffer.to_variant());
    }

    /// Shows the first instances, and hides the others.
    pub fn show(&mut self, count: usize) {
        self.set("visible_instance_count", count as i64);
    }

    /// Returns the number of instances that there is room for.
    fn reserve(&mut self, count: usize) -> usize {
        let capacity = self.resource.get("instance_count").to::<i64>() as usize;
        let wanted = count + count / 4 + SPARE_INSTANCES;
        let has_layout = ["use_colors", "use_custom_data"]
            .iter()
            .all(|&flag| self.resource.get(flag).booleanize());
        if has_layout && (count.max(1)..=2 * wanted).contains(&capacity) {
            return capacity;
        }
        // Godot changes the layout only of an empty one.
        self.show(0);
        self.set("instance_count", 0);
        self.set("use_colors", true);
        self.set("use_custom_data", true);
        self.set("instance_count", wanted as i64);
        wanted
    }

    /// Without bounds of its own, Godot would go through all instances in each frame to find them.
    fn bound(&mut self, map: Rect2) {
        let Vector2 { x, y } = map.size;
        let size = if self.is_3d {
            Vector3::new(x, 0.0, y)
        } else {
            Vector3::new(x, y, 0.0)
        };
        let bounds = Aabb::new(Vector3::ZERO, size).grow(BOUNDS_MARGIN);
        if self.resource.get("custom_aabb") != bounds.to_variant() {
            self.set("custom_aabb", bounds);
        }
    }

    fn set(&mut self, property: &str, value: impl ToGodot) {
        self.resource.set(property, &value.to_variant());
    }
}
