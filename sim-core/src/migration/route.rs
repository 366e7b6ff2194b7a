//! The way of one stored part's values: through the hook's steps, to today's part or to nowhere.

use std::collections::BTreeSet;

use super::dropped::Loss;
use super::error::{Fault, MigrationError, Source};
use super::names::heirs;
use super::plan::{Plan, PlanId, Plans, field_heirs};
use super::release::{HashTable, ReleasedType};
use super::steps::{Input, Step};
use crate::Game;
use crate::reflect::SmolStr;
use crate::schema::{Part, StoredPart};
use crate::state::{Layout, LayoutId};

/// One of today's parts, and the names that it has had.
pub(super) struct TodaysPart {
    pub described: StoredPart,
    pub former: Vec<SmolStr>,
    /// The part as it is taken to have been in the release, unless it was not there.
    pub released: Option<StoredPart>,
    /// How to hash it as it was then, if it is a component whose type has changed since.
    pub hash_released: Option<HashTable>,
}

impl TodaysPart {
    pub fn all(game: &Game, plans: &mut Plans) -> Vec<Self> {
        let parts = game.0.parts().map(|known| {
            let renames = game.0.renames.iter();
            let renames = renames.filter(|it| it.0 == known.part && it.2 == known.name);
            let former = known.info.renamed_from.iter().map(SmolStr::new);
            let described = known.stored(&mut plans.layouts);
            let changed = ReleasedType::of(&described, game, &mut plans.layouts);
            Self {
                released: changed.map_or(Some(described.clone()), |it| {
                    it.stored(&described, &mut plans.layouts)
                }),
                hash_released: changed.and_then(|it| it.hash_table),
                described,
                former: former.chain(renames.map(|it| it.1.clone())).collect(),
            }
        });
        parts.collect()
    }
}

/// How the values of one stored part are carried over.
pub(super) struct Route {
    pub stored: StoredPart,
    /// The position of its heir among today's parts.
    pub heir: Option<usize>,
    /// The position of each step that takes its values, and the plan to that step's type.
    pub stages: Vec<(usize, PlanId)>,
    pub end: End,
    /// The fields that a step takes, which are not lost even if today's type lacks them.
    pub rescued: BTreeSet<Loss>,
    /// The game's version, if no schema says that its layout is the one assumed.
    assumed_for: Option<u32>,
    /// Whether its values keep their bytes.
    pub is_unchanged: bool,
}

/// What becomes of a value after the steps.
pub(super) enum End {
    Carried(PlanId),
    Skipped(LayoutId),
    /// A step has read it, and nothing else wants it.
    Taken,
}

/// Makes routes.
pub(super) struct Router<'a> {
    pub plans: &'a mut Plans,
    pub today: &'a [TodaysPart],
    pub steps: &'a [Step],
}

impl Router<'_> {
    /// For each stored part, the position of its heir.
    pub fn heirs(&self, stored: &[StoredPart]) -> Vec<Option<usize>> {
        let mut found = vec![None; stored.len()];
        for part in BTreeSet::from_iter(stored.iter().map(|it| it.part)) {
            let old = Vec::from_iter((0..stored.len()).filter(|&it| stored[it].part == part));
            let is_alike = |&it: &usize| self.today[it].described.part == part;
            let new = Vec::from_iter((0..self.today.len()).filter(is_alike));
            let names = new.iter().map(|&it| &self.today[it]);
            let names = Vec::from_iter(names.map(|it| (&*it.described.name, &*it.former)));
            let heirs = heirs(old.iter().map(|&it| &*stored[it].name), &names);
            for (position, heir) in old.into_iter().zip(heirs) {
                found[position] = heir.map(|heir| new[heir]);
            }
        }
        found
    }

    /// Whether a step means this stored part. It may call it by any name that it has had.
    fn takes(&self, input: &Input, stored: &StoredPart, heir: Option<usize>) -> bool {
        let today = self.today.iter().enumerate();
        let mut alike = today.filter(|(_, it)| input.parts.contains(&it.described.part));
        let meant = alike
            .clone()
            .find(|(_, it)| it.described.name == input.name)
            .or_else(|| alike.find(|(_, it)| it.former.iter().any(|name| *name == input.name)));
        let is_meant = match (meant, heir) {
            (Some((meant, _)), Some(heir)) => meant == heir,
            _ => input.name == stored.name,
        };
        is_meant && input.parts.contains(&stored.part)
    }

    pub fn route(
        &mut self,
        stored: StoredPart,
        heir: Option<usize>,
        assumed_for: Option<u32>,
    ) -> Route {
        let mut layout = stored.layout;
        let mut stages = Vec::new();
        let mut rescued = BTreeSet::new();
        let mut is_converted = false;
        let mut is_taken = false;
        for (position, step) in self.steps.iter().enumerate() {
            let (Step::Convert(input, ..) | Step::ForEach(input, _)) = step else {
                continue;
            };
            if !self.takes(input, &stored, heir) {
                continue;
            }
            let wanted = input
                .layout
                .map_or(layout, |it| it(&mut self.plans.layouts));
            let plan = if input.layout.is_none() {
                self.plans.add(Plan::Copy(layout))
            } else if assumed_for.is_some() && !is_converted && wanted != layout {
                self.refuse("the `migrate` hook says that its type has changed")
            } else {
                self.plans.plan(layout, wanted)
            };
            stages.push((position, plan));
            is_taken = matches!(step, Step::ForEach(..));
            if let Step::Convert(_, result, _) = step {
                layout = result.layout(&mut self.plans.layouts);
                is_converted = true;
            } else {
                rescued.extend(self.fields_taken(layout, wanted));
            }
        }
        let end = match heir.map(|heir| &self.today[heir].described) {
            Some(today) if is_converted => End::Carried(self.plans.plan(layout, today.layout)),
            Some(today) => End::Carried(self.direct(&stored, today, assumed_for.is_some())),
            None if is_taken => End::Taken,
            None => End::Skipped(layout),
        };
        let is_copied = matches!(end, End::Carried(plan) if self.plans.is_copy(plan));
        Route {
            stored,
            heir,
            stages,
            end,
            rescued,
            assumed_for,
            is_unchanged: is_copied && !is_converted,
        }
    }

    /// The plan for values that no step converts. Where no layout tells of a change, a version does.
    fn direct(&mut self, stored: &StoredPart, today: &StoredPart, is_assumed: bool) -> PlanId {
        let is_opaque = matches!(self.plans.layouts.get(today.layout), Layout::Opaque(_));
        let plan = match stored.layout == today.layout {
            true => self.plans.add(Plan::Copy(today.layout)),
            false => self.plans.plan(stored.layout, today.layout),
        };
        let is_untold = is_assumed || is_opaque || self.plans.is_copy(plan);
        if !is_untold || stored.version == today.version {
            return plan;
        }
        let old = stored.version;
        let new = today.version;
        let remedy = match is_assumed {
            true => "",
            false => "; convert it in the game's `migrate` hook",
        };
        self.refuse(&format!(
            "its type had version {old}, and now has {new}{remedy}"
        ))
    }

    fn refuse(&mut self, reason: &str) -> PlanId {
        self.plans.add(Plan::Refuse(Fault::refused(reason)))
    }

    fn fields_taken(&self, from: LayoutId, wanted: LayoutId) -> Vec<Loss> {
        let layouts = &self.plans.layouts;
        let (Layout::Record(old), Layout::Record(_)) = (layouts.get(from), layouts.get(wanted))
        else {
            return Vec::new();
        };
        let heirs = field_heirs(old, &layouts.notes(wanted).declared[0]);
        let taken = old.fields.iter().zip(heirs).filter(|it| it.1.is_some());
        Vec::from_iter(taken.map(|((name, _), _)| (old.name.clone(), name.clone())))
    }
}

impl Route {
    pub fn place(&self) -> String {
        format!("the {} {:?}", self.stored.part, self.stored.name)
    }

    pub fn is(&self, part: Part) -> bool {
        self.stored.part == part
    }

    /// The error for a fault in one of its values. Bytes that don't fit a layout which was only
    /// assumed may well be sound.
    pub fn error(&self, fault: Fault, source: Source) -> MigrationError {
        let Some(version) = self.assumed_for else {
            return fault.into_error(source, self.place());
        };
        MigrationError::NeedsSchema {
            place: self.place(),
            reason: match fault {
                Fault::Damaged(cause) => format!("today's type finds {cause}"),
                Fault::Refused(refusal) => refusal.reason,
            },
            version,
        }
    }
}
