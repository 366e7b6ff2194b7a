//! Follows plans: reads stored bytes and writes today's, one value at a time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::dropped::Loss;
use super::error::Fault;
use super::plan::{DEPTH, Fate, FieldsPlan, Piece, Plan, PlanId, Plans};
use crate::state::{Layout, LayoutId, Reader, Record, Visitor, Writer, append};
use crate::{Entity, State};

/// How many bytes of defaults each stored byte may bring, beyond [`SLACK`]. A forged schema could
/// otherwise turn each byte of a list into a large default.
const GROWTH: usize = 16;
const SLACK: usize = 64 << 20;

/// One pass over some stored bytes.
pub(super) struct Transcoder<'a> {
    plans: &'a Plans,
    /// How many values each of the plans' losses has taken.
    counts: BTreeMap<usize, u64>,
    /// Whether dropped fields are counted.
    pub is_counting: bool,
    /// Where the output has each field of the records that are open.
    spans: Vec<Range<usize>>,
    depth: u32,
    /// Whether a trailing value was found to be absent.
    has_ended: bool,
    /// How many more bytes of defaults may be written.
    allowance: usize,
}

impl<'a> Transcoder<'a> {
    pub fn new(plans: &'a Plans, stored_bytes: usize) -> Self {
        Self {
            plans,
            counts: BTreeMap::new(),
            is_counting: true,
            spans: Vec::new(),
            depth: 0,
            has_ended: false,
            allowance: stored_bytes.saturating_mul(GROWTH).saturating_add(SLACK),
        }
    }

    /// The fields that were dropped since the last call, and how often.
    pub fn take_losses(&mut self) -> impl Iterator<Item = (&'a Loss, u64)> {
        let counted = std::mem::take(&mut self.counts).into_iter();
        let losses = &self.plans.losses;
        counted.map(|(loss, count)| (&losses[loss], count))
    }

    /// Reads one value, and appends it to `out` in today's layout.
    pub fn carry(
        &mut self,
        plan: PlanId,
        reader: &mut Reader<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        self.descend(reader)?;
        match self.plans.get(plan) {
            Plan::Copy(layout) => {
                let before = reader.rest();
                self.skip(*layout, reader)?;
                out.extend_from_slice(&before[..before.len() - reader.rest().len()]);
            }
            Plan::Integer(from, to) => {
                let layouts = &self.plans.layouts;
                carry_integer(layouts.get(*from), layouts.get(*to), reader, out)?;
            }
            Plan::Optional(inner) => {
                let is_present = bool::read(reader)?;
                append(out, &is_present);
                if is_present {
                    self.carry(*inner, reader, out)?;
                }
            }
            Plan::Trailing(_) if reader.rest().is_empty() => {}
            Plan::Trailing(inner) => self.carry(*inner, reader, out)?,
            Plan::List(item, length) => self.list(&[*item], *length, reader, out)?,
            Plan::Map(key, value, layout) => self.map([*key, *value], *layout, reader, out)?,
            Plan::Record(fields) => self.fields(fields, reader, out)?,
            Plan::Enum(variants) => {
                let variant = variants.get(usize::from(u8::read(reader)?));
                let variant = variant.ok_or_else(|| reader.error("an unknown variant"))?;
                let (number, fields) = variant.as_ref().map_err(Fault::clone)?;
                out.push(*number);
                self.fields(fields, reader, out)?;
            }
            Plan::Replace(layout, bytes) => {
                self.skip(*layout, reader)?;
                out.extend_from_slice(bytes);
            }
            Plan::Renumber(numbers) => {
                let old = u16::read(reader)?;
                append(out, numbers.get(usize::from(old)).unwrap_or(&old));
            }
            Plan::Refuse(fault) => return Err(fault.clone()),
        }
        self.depth -= 1;
        Ok(())
    }

    fn descend(&mut self, reader: &Reader<'_>) -> Result<(), Fault> {
        self.depth += 1;
        Ok(reader.require(self.depth <= 2 * DEPTH, "values nested too deeply")?)
    }

    /// A list, each item of which has a value for each of the plans.
    fn list(
        &mut self,
        plans: &[PlanId],
        required: Option<u32>,
        reader: &mut Reader<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let length = u32::read(&mut reader.clone())?;
        if let Some(required) = required.filter(|&required| required != length) {
            return Err(Fault::refused(format!(
                "it has {length} items, and is now an array of {required}; convert it in the game's `migrate` hook"
            )));
        }
        append(out, &length);
        reader.list(|reader| {
            let mut plans = plans.iter();
            plans.try_for_each(|&plan| self.carry(plan, reader, out))
        })
    }

    fn map(
        &mut self,
        [key, value]: [PlanId; 2],
        layout: LayoutId,
        reader: &mut Reader<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let start = out.len();
        self.list(&[key, value], None, reader, out)?;
        // Keys whose fields or variants have moved compare differently.
        if let Some(sort) = self.plans.layouts.notes(layout).sort
            && !self.plans.is_copy(key)
        {
            let sorted = sort(&out.split_off(start));
            out.extend(sorted.ok_or_else(|| Fault::refused("its keys are no longer distinct"))?);
        }
        Ok(())
    }

    /// Writes the fields in the stored order, and then moves them into today's.
    fn fields(
        &mut self,
        plan: &FieldsPlan,
        reader: &mut Reader<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        if plan.reads_marker {
            bool::read(reader)?;
        }
        let start = out.len();
        let first_span = self.spans.len();
        for field in &plan.stored {
            let from = out.len();
            let result = match field.fate {
                Fate::Kept(plan) => self.carry(plan, reader, out),
                Fate::Dropped(layout, loss) => {
                    if self.is_counting {
                        *self.counts.entry(loss).or_default() += 1;
                    }
                    self.skip(layout, reader)
                }
            };
            result.map_err(|fault| fault.within(field.label.as_deref()))?;
            self.spans.push(from..out.len());
        }
        let end = out.len();
        for piece in &plan.pieces {
            match piece {
                Piece::Stored(field) => {
                    out.extend_from_within(self.spans[first_span + field].clone());
                }
                Piece::New(default) => {
                    let bytes = default.as_ref().map_err(Fault::clone)?;
                    let left = self.allowance.checked_sub(bytes.len());
                    self.allowance = left.ok_or_else(|| Fault::refused("it grows too large"))?;
                    out.extend_from_slice(bytes);
                }
            }
        }
        out.drain(start..end);
        self.spans.truncate(first_span);
        Ok(())
    }

    /// Reads past one value.
    pub fn skip(&mut self, id: LayoutId, reader: &mut Reader<'_>) -> Result<(), Fault> {
        self.descend(reader)?;
        match self.plans.layouts.get(id) {
            Layout::Opaque(_) => match self.plans.layouts.notes(id).skip {
                Some(skip) => skip(reader)?,
                None => return Err(Fault::refused(OPAQUE_IS_GONE)),
            },
            Layout::Unsigned(bits) | Layout::Signed(bits) => _ = reader.unsigned((*bits).into())?,
            Layout::Boolean => _ = bool::read(reader)?,
            Layout::Fixed => _ = i32::read(reader)?,
            Layout::Entity => _ = Entity::read(reader)?,
            Layout::Text => _ = String::read(reader)?,
            Layout::Optional(inner) => {
                if bool::read(reader)? {
                    self.skip(*inner, reader)?;
                }
            }
            Layout::Trailing(_) if reader.rest().is_empty() => {
                // All other values take a byte, which is what bounds the work.
                let is_first = !std::mem::replace(&mut self.has_ended, true);
                reader.require(is_first, "an early end")?;
            }
            Layout::Trailing(inner) => self.skip(*inner, reader)?,
            Layout::List(item) | Layout::Array(item, _) => {
                reader.list(|reader| self.skip(*item, reader))?;
            }
            Layout::Map(key, value) => reader.list(|reader| {
                self.skip(*key, reader)?;
                self.skip(*value, reader)
            })?,
            Layout::Record(record) if record.fields.is_empty() => _ = bool::read(reader)?,
            Layout::Record(record) => self.skip_fields(record, reader)?,
            Layout::Enum(_, variants) => {
                let variant = variants.get(usize::from(u8::read(reader)?));
                let variant = variant.ok_or_else(|| reader.error("an unknown variant"))?;
                self.skip_fields(variant, reader)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn skip_fields(&mut self, record: &Record, reader: &mut Reader<'_>) -> Result<(), Fault> {
        let mut fields = record.fields.iter();
        fields.try_for_each(|(_, field)| self.skip(*field, reader))
    }
}

const OPAQUE_IS_GONE: &str = "only its hand-written type can tell where it ends; read it with that type in the game's `migrate` hook";

fn carry_integer(
    from: &Layout,
    to: &Layout,
    reader: &mut Reader<'_>,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    let value = match *from {
        Layout::Signed(bits) => i128::from(reader.signed(bits.into())?),
        Layout::Unsigned(bits) => i128::from(reader.unsigned(bits.into())?),
        _ => unreachable!("the plan is for whole numbers"),
    };
    match *to {
        Layout::Signed(bits) if matches!(value >> (bits - 1), -1 | 0) => {
            Writer(out).signed(value as i64, bits.into());
        }
        Layout::Unsigned(bits) if value >> bits == 0 => {
            Writer(out).unsigned(value as u64, bits.into());
        }
        _ => {
            let reason = format!("its value {value} does not fit {}", to.describe());
            return Err(Fault::refused(reason));
        }
    }
    Ok(())
}
