//! Works out once, for a stored layout and one of today's, how a value gets from one to the other.
//!
//! What can't be done becomes a plan that refuses, so only a value that is really there is refused.

use std::collections::BTreeMap;

use super::defaults::default_of_field;
use super::dropped::Loss;
use super::error::Fault;
use super::names::heirs;
use crate::state::{DeclaredRecord, Layout, LayoutId, Layouts, Record};

/// How deep layouts may nest. It keeps a forged schema from overflowing the stack.
pub(super) const DEPTH: u32 = 256;
/// The most layouts and fields that are compared. Only a forged schema comes near it.
const WORK: usize = 1 << 18;

const NEEDS_HOOK: &str = "convert it in the game's `migrate` hook";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PlanId(usize);

/// How one value is carried over.
#[derive(Debug)]
pub(super) enum Plan {
    /// Its bytes are those of this layout of today's already.
    Copy(LayoutId),
    /// A whole number of the first layout, which must fit the second.
    Integer(LayoutId, LayoutId),
    Optional(PlanId),
    Trailing(PlanId),
    /// The items of a list, and the length that it must have.
    List(PlanId, Option<u32>),
    /// The keys and values of a map, and today's layout of it.
    Map(PlanId, PlanId, LayoutId),
    Record(FieldsPlan),
    /// By stored variant: today's number and the plan for its fields.
    Enum(Vec<Result<(u8, FieldsPlan), Fault>>),
    /// A stored value of this layout gives way to these bytes.
    Replace(LayoutId, Vec<u8>),
    /// A `u16` that is looked up here, unless it is beyond the end.
    Renumber(Vec<u16>),
    Refuse(Fault),
}

/// How the fields of a struct, a tuple or a variant are carried over.
#[derive(Debug)]
pub(super) struct FieldsPlan {
    /// Whether the stored struct has no fields, and so has the byte of a marker.
    pub reads_marker: bool,
    pub stored: Vec<StoredField>,
    /// What today's value is put together from.
    pub pieces: Vec<Piece>,
}

#[derive(Debug)]
pub(super) struct StoredField {
    /// `Type.field`, unless the type has no name.
    pub label: Option<String>,
    pub fate: Fate,
}

#[derive(Debug)]
pub(super) enum Fate {
    Kept(PlanId),
    /// It is passed over, and counted under this position of [`Plans::losses`].
    Dropped(LayoutId, usize),
}

#[derive(Debug)]
pub(super) enum Piece {
    /// The stored field with this position.
    Stored(usize),
    /// The bytes of a field that is new.
    New(Result<Vec<u8>, Fault>),
}

/// The stored layouts and today's, and the plans between them.
#[derive(Debug, Default)]
pub(super) struct Plans {
    pub layouts: Layouts,
    /// Every field that some plan drops.
    pub losses: Vec<Loss>,
    plans: Vec<Plan>,
    known: BTreeMap<(LayoutId, LayoutId), PlanId>,
    /// A layout of today's whose values can be worked out again, and the bytes of an empty one.
    pub derived: Option<(LayoutId, Vec<u8>)>,
    depth: u32,
    work: usize,
}

impl Plans {
    pub fn get(&self, id: PlanId) -> &Plan {
        &self.plans[id.0]
    }

    pub fn is_copy(&self, id: PlanId) -> bool {
        matches!(self.get(id), Plan::Copy(_))
    }

    pub fn add(&mut self, plan: Plan) -> PlanId {
        self.plans.push(plan);
        PlanId(self.plans.len() - 1)
    }

    /// Sets the plan for a pair of layouts, wherever it is met from now on.
    pub fn prescribe(&mut self, from: LayoutId, to: LayoutId, plan: Plan) -> PlanId {
        let id = self.add(plan);
        self.known.insert((from, to), id);
        id
    }

    pub fn plan(&mut self, from: LayoutId, to: LayoutId) -> PlanId {
        if let Some(&id) = self.known.get(&(from, to)) {
            return id;
        }
        // A type that contains itself meets this id while it still refuses, and so is no copy.
        let too_intricate = Fault::refused("its stored layout is too intricate");
        let id = self.prescribe(from, to, Plan::Refuse(too_intricate));
        self.work += 1;
        if self.depth < DEPTH / 2 && self.work < WORK {
            self.depth += 1;
            let plan = self.compare(from, to);
            self.depth -= 1;
            self.plans[id.0] = match &self.derived {
                Some((derived, empty)) if *derived == to && !matches!(plan, Plan::Copy(_)) => {
                    Plan::Replace(from, empty.clone())
                }
                _ => plan,
            };
        }
        id
    }

    fn compare(&mut self, from: LayoutId, to: LayoutId) -> Plan {
        use Layout::*;

        let stored = self.layouts.get(from).clone();
        let today = self.layouts.get(to).clone();
        let (plan, is_same) = match (&stored, &today) {
            (Opaque(_) | Unsigned(_) | Signed(_) | Boolean | Fixed | Text | Entity, _)
                if stored == today =>
            {
                return Plan::Copy(to);
            }
            (Unsigned(_) | Signed(_), Unsigned(_) | Signed(_)) => (Plan::Integer(from, to), false),
            (Optional(old), Optional(new)) => self.around(*old, *new, Plan::Optional),
            (Trailing(old), Trailing(new)) => self.around(*old, *new, Plan::Trailing),
            (List(old) | Array(old, _), List(new)) => {
                self.around(*old, *new, |item| Plan::List(item, None))
            }
            (List(old) | Array(old, _), Array(new, length)) => {
                let (plan, is_same) = self.around(*old, *new, |it| Plan::List(it, Some(*length)));
                (plan, is_same && stored == Array(*old, *length))
            }
            (Map(old_key, old), Map(new_key, new)) => {
                let key = self.plan(*old_key, *new_key);
                let (plan, is_same) = self.around(*old, *new, |value| Plan::Map(key, value, to));
                (plan, is_same && self.is_copy(key))
            }
            (Enum(name, old), Enum(_, new)) => self.variants(name, old, new, to),
            (Record(old), Record(new)) if self.are_comparable(old, new, to) => {
                let fields = self.record(old, new, to);
                let is_same = old.fields.is_empty() == new.fields.is_empty()
                    && (old.fields.is_empty() || self.changes_nothing(&fields));
                (Plan::Record(fields), is_same)
            }
            _ => self.unwrapped((from, &stored), (to, &today)),
        };
        if is_same { Plan::Copy(to) } else { plan }
    }

    /// The plan for a container, and whether its items are copied.
    fn around(
        &mut self,
        from: LayoutId,
        to: LayoutId,
        container: impl FnOnce(PlanId) -> Plan,
    ) -> (Plan, bool) {
        let item = self.plan(from, to);
        (container(item), self.is_copy(item))
    }

    /// A newtype has the bytes of what it wraps, so one may come or go.
    fn unwrapped(
        &mut self,
        (from, stored): (LayoutId, &Layout),
        (to, today): (LayoutId, &Layout),
    ) -> (Plan, bool) {
        let wrapped = |layout: &Layout| match layout {
            Layout::Record(record) => record.wrapped(),
            _ => None,
        };
        let inner = match (wrapped(stored), wrapped(today)) {
            (Some(from), _) => self.plan(from, to),
            (_, Some(to)) => self.plan(from, to),
            _ => {
                let was = stored.describe();
                let is = today.describe();
                let reason = format!("it was {was} and is now {is}; {NEEDS_HOOK}");
                return (Plan::Refuse(Fault::refused(reason)), false);
            }
        };
        let fields = FieldsPlan {
            reads_marker: false,
            stored: vec![StoredField {
                label: None,
                fate: Fate::Kept(inner),
            }],
            pieces: vec![Piece::Stored(0)],
        };
        (Plan::Record(fields), self.is_copy(inner))
    }

    /// Whether one struct can be the other's heir. Unless they share a field or a name, matching
    /// their fields would only throw one value away and make up another.
    fn are_comparable(&self, old: &Record, new: &Record, to: LayoutId) -> bool {
        let declared = &self.layouts.notes(to).declared[0];
        field_heirs(old, declared).iter().any(Option::is_some)
            || old.fields.is_empty()
            || old.name == new.name && (new.fields.is_empty() || old.is_tuple() == new.is_tuple())
    }

    fn record(&mut self, old: &Record, new: &Record, to: LayoutId) -> FieldsPlan {
        let mut fields = self.fields(&old.name, old, to, 0);
        fields.reads_marker = old.fields.is_empty();
        if new.fields.is_empty() {
            fields.pieces.push(Piece::New(Ok(vec![1])));
        }
        fields
    }

    fn variants(
        &mut self,
        name: &str,
        old: &[Record],
        new: &[Record],
        to: LayoutId,
    ) -> (Plan, bool) {
        let declared = self.layouts.notes(to).declared.iter();
        let today = Vec::from_iter(declared.map(|it| (&*it.name, it.renamed_from)));
        let heirs = heirs(old.iter().map(|variant| variant.name.as_str()), &today);
        let mut is_same = old.len() == new.len();
        let mut variants = Vec::new();
        for (number, (variant, heir)) in old.iter().zip(heirs).enumerate() {
            let holder = format!("{name}::{}", variant.name);
            let plan = self.variant(&holder, variant, to, heir);
            is_same &=
                heir == Some(number) && plan.as_ref().is_ok_and(|(_, it)| self.changes_nothing(it));
            variants.push(plan.map_err(|fault| fault.within(Some(&holder))));
        }
        (Plan::Enum(variants), is_same)
    }

    fn variant(
        &mut self,
        holder: &str,
        old: &Record,
        to: LayoutId,
        heir: Option<usize>,
    ) -> Result<(u8, FieldsPlan), Fault> {
        let Some(heir) = heir else {
            return Err(Fault::refused(format!(
                "the variant is gone; name it in its heir's `renamed_from`, or {NEEDS_HOOK}"
            )));
        };
        let declared = &self.layouts.notes(to).declared[heir];
        let is_tuple = declared.fields.first().map(|field| field.name == "0");
        if !old.fields.is_empty()
            && is_tuple.is_some_and(|is_tuple| is_tuple != old.is_tuple())
            && field_heirs(old, declared).iter().all(Option::is_none)
        {
            return Err(Fault::refused(format!(
                "its fields have gained or lost their names; give each a `renamed_from`, or {NEEDS_HOOK}"
            )));
        }
        Ok((heir as u8, self.fields(holder, old, to, heir)))
    }

    /// The plan from `old` to the declaration with this number of the type `to`.
    fn fields(&mut self, holder: &str, old: &Record, to: LayoutId, number: usize) -> FieldsPlan {
        let declared = &self.layouts.notes(to).declared[number];
        let heirs = field_heirs(old, declared);
        let label = |field: &str| (!holder.is_empty()).then(|| format!("{holder}.{field}"));
        let pieces = declared.fields.iter().enumerate().map(|(index, field)| {
            match heirs.iter().position(|&heir| heir == Some(index)) {
                Some(position) => Piece::Stored(position),
                None => Piece::New(
                    default_of_field(&self.layouts, field)
                        .map_err(|fault| fault.within(label(&field.name).as_deref())),
                ),
            }
        });
        let pieces = pieces.collect();
        let layouts = Vec::from_iter(declared.fields.iter().map(|field| field.layout));
        self.work += old.fields.len();
        let stored = old.fields.iter().zip(heirs).map(|((name, from), heir)| {
            let fate = match heir {
                Some(heir) => Fate::Kept(self.plan(*from, layouts[heir])),
                None => {
                    let holder = if holder.is_empty() { "tuple" } else { holder };
                    self.losses.push((holder.into(), name.clone()));
                    Fate::Dropped(*from, self.losses.len() - 1)
                }
            };
            let label = label(name);
            StoredField { label, fate }
        });
        FieldsPlan {
            reads_marker: false,
            stored: stored.collect(),
            pieces,
        }
    }

    fn changes_nothing(&self, fields: &FieldsPlan) -> bool {
        let is_copied = |it: &StoredField| matches!(it.fate, Fate::Kept(id) if self.is_copy(id));
        let stays = |(index, piece): (usize, &Piece)| matches!(piece, Piece::Stored(from) if *from == index);
        fields.stored.iter().all(is_copied) && fields.pieces.iter().enumerate().all(stays)
    }
}

pub(super) fn field_heirs(old: &Record, declared: &DeclaredRecord) -> Vec<Option<usize>> {
    let today = Vec::from_iter(
        declared
            .fields
            .iter()
            .map(|it| (&*it.name, it.renamed_from)),
    );
    heirs(old.fields.iter().map(|(name, _)| name.as_str()), &today)
}
