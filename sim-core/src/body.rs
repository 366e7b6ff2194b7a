//! A unit's disc and its motion: the hot state that the crowd step reads and writes.

use crate::crowd::Progress;
use crate::goals::GoalId;
use crate::state::{DecodeError, LayoutId, Layouts, Reader, Visitor, hash_of};
use crate::{Entity, Fx, KindId, PlayerId, Rect, State, Vec2, limits};

/// The component that gives an entity a [`Body`]. Once added, look at it with
/// [`Context::body`](crate::Context::body).
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Unit {
    /// Its kind.
    pub kind: KindId,
    /// Its owner.
    pub player: PlayerId,
    /// Where it appears. A ground unit that would be on a tile that it can't enter appears on the nearest one
    /// that it can.
    pub at: Vec2,
    /// Its radius, if not its kind's.
    pub radius: Option<Fx>,
}

impl Unit {
    /// A unit with its kind's radius.
    pub fn new(kind: KindId, player: PlayerId, at: Vec2) -> Self {
        Self {
            kind,
            player,
            at,
            radius: None,
        }
    }

    /// With a radius of its own, which is kept within the limits.
    #[must_use]
    pub fn with_radius(mut self, radius: Fx) -> Self {
        self.radius = Some(radius);
        self
    }
}

/// What a body is doing. The kernels rely on the two marching modes coming first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(u8)]
pub(crate) enum Mode {
    /// Marching, and the straight line to the goal was clear when last tried.
    Direct,
    /// Marching along a path.
    Routed,
    /// At rest, and part of the blob around its goal.
    Arrived,
    Resting,
    /// Out of play where it stands.
    Inactive,
    /// At rest, and no other disc moves it.
    Holding,
}

/// The kind of outline that a body has, which follows from its collider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(u8)]
pub(crate) enum Form {
    Disc,
    Shaped,
    Sensor,
}

/// A [`Form`], and above it whether the unit has a [`Drive`](crate::traits::Drive). That follows
/// from the drives, so only the form is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::NoUninit)]
#[repr(transparent)]
pub(crate) struct FormByte(u8);

impl FormByte {
    pub const FORM_BITS: i32 = 2;
    const DRIVEN: u8 = 1 << Self::FORM_BITS;

    #[inline(always)]
    fn form(self) -> Form {
        match self.0 % Self::DRIVEN {
            0 => Form::Disc,
            1 => Form::Shaped,
            _ => Form::Sensor,
        }
    }
}

impl State for FormByte {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        self.form().visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Form::read(reader).map(|form| Self(form as u8))
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        Form::layout(layouts)
    }
}

/// How a march ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State)]
#[non_exhaustive]
pub enum MarchEnd {
    /// The unit stands at its goal, or in the blob of those who went there with it.
    Arrived,
    /// There is a way to the goal, but the unit was held up for too long.
    GaveUp,
    /// No way leads to the goal, as far as its team knows. The unit came as near as it could.
    OutOfReach,
}

/// A direction, with 1 as 2¹⁴.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, State, bytemuck::NoUninit)]
#[repr(C)]
pub(crate) struct Heading {
    pub x: i16,
    pub y: i16,
}

impl Heading {
    #[inline(always)]
    pub fn of([x, y]: [i64; 2]) -> Self {
        Self {
            x: x as i16,
            y: y as i16,
        }
    }

    /// Whether it is no longer than a direction comes out. The speed limit and the widths of the
    /// lanes rely on that.
    pub fn is_direction(self) -> bool {
        let [x, y] = self.wide();
        x * x + y * y <= ((1 << 14) + (1 << 8)) * ((1 << 14) + (1 << 8))
    }

    #[inline(always)]
    pub fn wide(self) -> [i64; 2] {
        [self.x.into(), self.y.into()]
    }
}

/// Where a unit is and how it moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, State, bytemuck::NoUninit)]
// The kernels load its words in this order: see `crowd/words.rs`.
#[repr(C)]
pub struct Body {
    pub(crate) entity: Entity,
    pub(crate) velocity: Vec2,
    pub(crate) position: Vec2,
    pub(crate) radius: Fx,
    pub(crate) goal: GoalId,
    /// The direction to walk in, as of the last replan. It is shorter for less than full speed.
    /// `crowd/idle.rs` says what this, `review` and `stalled` hold while the unit is at rest.
    pub(crate) heading: Heading,
    pub(crate) kind: KindId,
    pub(crate) mode: Mode,
    pub(crate) form: FormByte,
    pub(crate) player: PlayerId,
    /// Ticks until the next replan. A marching unit never sleeps, so it may count down. The name is
    /// shown in diffs.
    pub(crate) review: u8,
    /// Ticks since it last came nearer to its goal than before.
    pub(crate) stalled: u8,
    pub(crate) progress: Progress,
}

const _: () = assert!(size_of::<Body>() == 48);
const _: () = assert!(
    cfg!(target_endian = "little"),
    "a body's words are hashed as they lie in memory"
);

impl Body {
    pub(crate) const SMALLEST: Fx =
        Fx::from_bits(Fx::ratio(1, limits::RADIUS_DIVISOR as i32).to_bits() + 1);
    pub(crate) const LARGEST: Fx = Fx::int(limits::RADIUS as i32);

    /// Fills the unused slots of an arena.
    pub(crate) const VACANT: Self = Self::new(
        Entity::NONE,
        KindId::OBSTACLE,
        PlayerId::NEUTRAL,
        Vec2::ZERO,
        Fx::ZERO,
    );

    pub(crate) const fn new(
        entity: Entity,
        kind: KindId,
        player: PlayerId,
        position: Vec2,
        radius: Fx,
    ) -> Self {
        Self {
            entity,
            position,
            velocity: Vec2::ZERO,
            radius,
            goal: GoalId::NONE,
            heading: Heading { x: 0, y: 0 },
            progress: Progress::NONE,
            kind,
            player,
            mode: Mode::Resting,
            review: 0,
            stalled: 0,
            form: FormByte(Form::Disc as u8),
        }
    }

    /// The same body standing still, without a goal.
    pub(crate) const fn resting(self) -> Self {
        Self {
            form: self.form,
            ..Self::new(
                self.entity,
                self.kind,
                self.player,
                self.position,
                self.radius,
            )
        }
    }

    /// The same body at the start of a march to this goal.
    pub(crate) const fn marching(self, goal: GoalId) -> Self {
        Self {
            mode: Mode::Direct,
            goal,
            velocity: self.velocity,
            // It keeps its way until it knows a better one.
            heading: match self.mode {
                Mode::Direct | Mode::Routed => self.heading,
                _ => Heading { x: 0, y: 0 },
            },
            progress: Progress::START,
            ..self.resting()
        }
    }

    /// The same body at rest at the end of its march.
    pub(crate) const fn arrived(self, end: MarchEnd) -> Self {
        Self {
            mode: Mode::Arrived,
            goal: self.goal,
            progress: Progress::ended(end),
            ..self.resting()
        }
    }

    /// Zero if a body at rest has no post to go back to, and has not been jostled lately.
    #[inline(always)]
    pub(crate) fn unrest(&self) -> u64 {
        u64::from(bytemuck::cast::<Heading, u32>(self.heading) | u32::from(self.review))
    }

    /// Whether it is on hold, and has no motion of its own left. Only something hard can change it.
    #[inline(always)]
    pub(crate) fn stands_still(&self) -> bool {
        self.is_holding() && self.velocity == Vec2::ZERO && self.unrest() == 0 && !self.is_driven()
    }

    /// The same body at rest, with no post to go back to.
    pub(crate) fn without_post(self) -> Self {
        Self {
            heading: Heading::default(),
            stalled: 0,
            ..self
        }
    }

    /// The component that would make a body like this one.
    pub(crate) fn unit(&self) -> Unit {
        Unit::new(self.kind, self.player, self.position).with_radius(self.radius)
    }

    #[inline(always)]
    pub(crate) fn form(&self) -> Form {
        self.form.form()
    }

    pub(crate) fn set_form(&mut self, form: Form) {
        self.form.0 = self.form.0 & FormByte::DRIVEN | form as u8;
    }

    /// Whether it has a [`Drive`](crate::traits::Drive).
    #[inline(always)]
    pub(crate) fn is_driven(&self) -> bool {
        self.form.0 & FormByte::DRIVEN != 0
    }

    pub(crate) fn set_driven(&mut self, is_driven: bool) {
        self.form.0 = self.form() as u8 | (u8::from(is_driven) * FormByte::DRIVEN);
    }

    /// The entity that the body belongs to.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Its centre.
    #[inline]
    pub fn position(&self) -> Vec2 {
        self.position
    }

    /// Its velocity in world units a tick, pushes included.
    #[inline]
    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// The radius of its disc.
    #[inline]
    pub fn radius(&self) -> Fx {
        self.radius
    }

    /// Its kind.
    #[inline]
    pub fn kind(&self) -> KindId {
        self.kind
    }

    /// Its owner.
    #[inline]
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// Whether it is on its way somewhere.
    #[inline(always)]
    pub fn is_marching(&self) -> bool {
        matches!(self.mode, Mode::Direct | Mode::Routed)
    }

    /// Whether its last march is over: it stands at its goal, in the blob around it, or as near as it could get.
    #[inline(always)]
    pub fn has_arrived(&self) -> bool {
        self.mode == Mode::Arrived
    }

    /// How its last march ended, while it [has arrived](Self::has_arrived).
    pub fn march_end(&self) -> Option<MarchEnd> {
        self.has_arrived().then(|| self.progress.end())
    }

    /// Whether it is on hold. See [`Commands::hold`](crate::Commands::hold).
    #[inline(always)]
    pub fn is_holding(&self) -> bool {
        self.mode == Mode::Holding
    }

    /// Whether its collider is a sensor.
    pub fn is_sensor(&self) -> bool {
        self.form() == Form::Sensor
    }

    /// Whether it is in play. See [`Commands::set_active`](crate::Commands::set_active).
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        self.mode != Mode::Inactive
    }

    /// Whether it is an active disc, which the index alone answers for.
    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_active() & (self.form() == Form::Disc)
    }

    /// The square around its disc.
    #[inline(always)]
    pub fn bounds(&self) -> Rect {
        // The limits keep it in range, so it needn't saturate.
        let [x, y] = self.position.wide();
        let radius = self.radius.wide();
        Rect {
            min: Vec2::narrow([x - radius, y - radius]),
            max: Vec2::narrow([x + radius, y + radius]),
        }
    }

    /// Its part of the state hash.
    #[inline(always)]
    pub(crate) fn hash(&self) -> u64 {
        Self::hash_of_words(bytemuck::cast(*self))
    }

    #[inline(always)]
    pub(crate) fn hash_of_words([a, b, c, d, e, f]: [u64; 6]) -> u64 {
        hash_of(0, &((a, b, c), (d, e, f)))
    }
}
