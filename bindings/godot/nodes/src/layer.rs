//! The resource `PhalanxLayer`, which chooses some of a match's units and writes them into a `MultiMesh`.

mod multimesh;
mod shares;

use godot::prelude::*;
use phalanx_embed::{EmbeddedMatch, Error, Json, Pose};

use crate::Result;
use crate::match_node::PhalanxMatch;
use crate::scene::{kind_named, kind_names, map_rect};
use multimesh::{Instance, MultiMesh};
use shares::{ShareSource, Shares};

/// Which units a `MultiMesh` shows, and how.
#[derive(GodotClass)]
#[class(init, base = Resource)]
pub(crate) struct PhalanxLayer {
    base: Base<Resource>,

    /// The names of the kinds to show. Without any, all are shown.
    #[export]
    kinds: PackedStringArray,
    /// Whether to show the units that are seen now, other than shots and sensors.
    #[export]
    #[init(val = true)]
    show_units: bool,
    /// Whether to show the buildings that the team only remembers.
    #[export]
    #[init(val = true)]
    show_remembered: bool,
    /// Whether to show projectiles.
    #[export]
    show_shots: bool,
    /// Whether to show the units that others pass through.
    #[export]
    show_sensors: bool,
    /// Whether to leave out all that is not selected.
    #[export]
    only_selected: bool,

    /// Whether an instance turns with its unit.
    #[export]
    #[init(val = true)]
    turn: bool,
    /// Whether an instance is scaled by its unit's radius.
    #[export]
    #[init(val = true)]
    scale_by_radius: bool,
    /// What the owner's colour is multiplied by for a remembered building.
    #[export]
    #[init(val = Color::from_rgb(0.55, 0.55, 0.55))]
    remembered_tint: Color,

    /// The component with the number that an instance gets as a share, such as `health`.
    #[export]
    share_component: GString,
    /// The field with that number, unless the component is itself one.
    #[export]
    share_field: GString,
    /// The component's field that has the number of a full share.
    #[export]
    full_field: GString,
    /// The number of a full share, without such a field. With 0 it is the kind's health for the
    /// component `health`, and 1 for any other.
    #[export]
    full_number: f32,

    /// These three are kept from frame to frame, to save allocating them.
    poses: Vec<Pose>,
    shares: Shares,
    buffer: PackedFloat32Array,
    /// The error of the last frame, so that one that lasts is reported once.
    failure: Option<Error>,
}

#[godot_api]
impl PhalanxLayer {
    /// Writes the match's present frame into a `MultiMesh`, and returns the number of instances.
    #[func]
    fn fill(&mut self, source: Gd<PhalanxMatch>, multimesh: Gd<Resource>) -> i64 {
        let source = source.bind();
        let outcome = MultiMesh::new(multimesh).and_then(|mut multimesh| {
            let outcome = self.write(&source, &mut multimesh);
            multimesh.show(*outcome.as_ref().unwrap_or(&0));
            outcome
        });
        if let Err(error) = &outcome
            && self.failure.as_ref() != Some(error)
        {
            source.report(error);
        }
        self.failure = outcome.clone().err();
        outcome.unwrap_or(0) as i64
    }
}

impl PhalanxLayer {
    fn write(&mut self, source: &PhalanxMatch, multimesh: &mut MultiMesh) -> Result<usize> {
        let Some(embedded) = source.embedded().ok().filter(|it| it.tick().is_some()) else {
            return Ok(0);
        };
        let scene = embedded.scene()?;
        self.choose(source, embedded, scene)?;
        let share_source = self.share_source();
        let shares = self.shares.of(embedded, &self.poses, share_source)?;

        let players = 0..embedded.status().seats.len() as i64;
        let colours = Vec::from_iter(players.map(|it| source.get_player_color(it)));
        let instances = self.poses.iter().zip(shares).map(|(pose, &share)| {
            let is_remembered = pose.flags & Pose::REMEMBERED != 0;
            let colour = colours.get(usize::from(pose.player)).copied();
            let colour = colour.unwrap_or_else(|| source.get_player_color(pose.player.into()));
            Instance {
                position: Vector2::new(pose.x, pose.y),
                facing: if self.turn { pose.facing } else { 0.0 },
                scale: if self.scale_by_radius {
                    pose.radius
                } else {
                    1.0
                },
                colour: if is_remembered {
                    colour * self.remembered_tint
                } else {
                    colour
                },
                custom: [
                    source.is_selected(pose.id).into(),
                    share,
                    is_remembered.into(),
                    pose.kind.into(),
                ],
            }
        });
        multimesh.write(instances, &mut self.buffer, map_rect(scene));
        Ok(self.poses.len())
    }

    fn choose(
        &mut self,
        source: &PhalanxMatch,
        embedded: &EmbeddedMatch,
        scene: &Json,
    ) -> Result<()> {
        let shows_all_kinds = self.kinds.is_empty();
        let mut shows_kind = vec![false; kind_names(scene).count()];
        for name in self.kinds.as_slice() {
            shows_kind[kind_named(scene, &name.to_string())?] = true;
        }
        let is_chosen = |pose: &Pose| {
            let shows_sort = if pose.flags & Pose::REMEMBERED != 0 {
                self.show_remembered
            } else if pose.flags & Pose::SHOT != 0 {
                self.show_shots
            } else if pose.flags & Pose::SENSOR != 0 {
                self.show_sensors
            } else {
                self.show_units
            };
            shows_sort
                && (shows_all_kinds || shows_kind.get(usize::from(pose.kind)) == Some(&true))
                && (!self.only_selected || source.is_selected(pose.id))
        };
        self.poses.clear();
        self.poses.extend(embedded.poses().filter(is_chosen));
        Ok(())
    }

    fn share_source(&self) -> ShareSource {
        ShareSource {
            component: self.share_component.to_string(),
            field: self.share_field.to_string(),
            full_field: self.full_field.to_string(),
            full_number: self.full_number.into(),
        }
    }
}
