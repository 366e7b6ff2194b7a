//! Takes stored values along their routes, and counts those that lead nowhere.

use std::collections::BTreeMap;

use super::dropped::Loss;
use super::error::{Fault, MigrationError, Source};
use super::plan::Plans;
use super::route::{End, Route};
use super::steps::Step;
use super::transcode::Transcoder;
use crate::Entity;
use crate::schema::Part;
use crate::state::{Reader, append};

/// One pass over a stored setup, snapshot or order.
pub(super) struct Pass<'a> {
    pub transcoder: Transcoder<'a>,
    steps: &'a [Step],
    source: Source,
    /// By step: each entity and value that it is to be given, encoded.
    pub taken: Vec<Vec<u8>>,
    /// How many values of each part were dropped.
    lost: BTreeMap<(Part, &'a str), u64>,
    /// How many values of each field were dropped, as far as the transcoder has handed them over.
    lost_fields: BTreeMap<&'a Loss, u64>,
}

impl<'a> Pass<'a> {
    pub fn new(plans: &'a Plans, steps: &'a [Step], source: Source, bytes: usize) -> Self {
        Self {
            transcoder: Transcoder::new(plans, bytes),
            steps,
            source,
            taken: vec![Vec::new(); steps.len()],
            lost: BTreeMap::new(),
            lost_fields: BTreeMap::new(),
        }
    }

    /// Reads one value, and appends it to `out` as today's part has it, if there is one.
    pub fn carry(
        &mut self,
        route: &'a Route,
        entity: Entity,
        reader: &mut Reader<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), MigrationError> {
        if route.rescued.is_empty() {
            return self.follow(route, 0, entity, reader, out);
        }
        self.gather(|_| true);
        self.follow(route, 0, entity, reader, out)?;
        self.gather(|loss| !route.rescued.contains(loss));
        Ok(())
    }

    /// Takes over the transcoder's count of each field that `is_lost`, and forgets the others.
    fn gather(&mut self, is_lost: impl Fn(&Loss) -> bool) {
        for (loss, count) in self.transcoder.take_losses().filter(|it| is_lost(it.0)) {
            *self.lost_fields.entry(loss).or_default() += count;
        }
    }

    /// Carries a value that has some bytes to itself.
    pub fn carry_whole(
        &mut self,
        route: &'a Route,
        bytes: &[u8],
    ) -> Result<Vec<u8>, MigrationError> {
        let reader = &mut Reader::new(bytes);
        let mut out = Vec::new();
        if matches!(route.end, End::Skipped(_)) {
            self.count_lost(route);
            return Ok(out);
        }
        self.carry(route, Entity::NONE, reader, &mut out)?;
        let finished = reader.finish();
        finished.map_err(|cause| route.error(cause.into(), self.source))?;
        Ok(out)
    }

    fn count_lost(&mut self, route: &'a Route) {
        let part = (route.stored.part, route.stored.name.as_str());
        *self.lost.entry(part).or_default() += 1;
    }

    fn follow(
        &mut self,
        route: &'a Route,
        stage: usize,
        entity: Entity,
        reader: &mut Reader<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), MigrationError> {
        let source = self.source;
        let error = |fault| route.error(fault, source);
        let Some(&(position, plan)) = route.stages.get(stage) else {
            return match route.end {
                End::Carried(plan) => self.transcoder.carry(plan, reader, out).map_err(error),
                End::Skipped(layout) => {
                    self.count_lost(route);
                    self.transcoder.skip(layout, reader).map_err(error)
                }
                End::Taken => Ok(()),
            };
        };
        let mut input = Vec::new();
        if let Step::Convert(_, _, convert) = &self.steps[position] {
            let carried = self.transcoder.carry(plan, reader, &mut input);
            carried.map_err(error)?;
            let converted = convert(&input)
                .map_err(|reason| Fault::refused(reason).into_error(source, route.place()))?;
            return self.follow(route, stage + 1, entity, &mut Reader::new(&converted), out);
        }
        // While the value goes on as it is, what this step leaves out is not lost.
        let is_last = stage + 1 == route.stages.len() && matches!(route.end, End::Taken);
        let mut ahead = reader.clone();
        self.transcoder.is_counting = is_last;
        let carried = self.transcoder.carry(plan, &mut ahead, &mut input);
        self.transcoder.is_counting = true;
        carried.map_err(error)?;
        append(&mut self.taken[position], &(entity, input));
        if is_last {
            *reader = ahead;
        }
        self.follow(route, stage + 1, entity, reader, out)
    }

    /// All that was dropped, and how often.
    pub fn losses(&mut self) -> Vec<(Loss, u64)> {
        self.gather(|_| true);
        let fields = self.lost_fields.iter();
        let fields = fields.map(|(&loss, &count)| (loss.clone(), count));
        let parts = self.lost.iter();
        let parts = parts.map(|(&(part, name), &count)| ((part.to_string(), name.into()), count));
        fields.chain(parts).collect()
    }
}
