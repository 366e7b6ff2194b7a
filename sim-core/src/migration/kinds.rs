//! Gives a stored match today's kinds.

use super::MigrationError;
use super::error::{Fault, Source};
use super::plan::{Plan, Plans};
use super::transcode::Transcoder;
use crate::setup::{Kind, Scope, Setup};
use crate::state::Reader;
use crate::{Game, KindId, State};

/// Replaces kinds by name and appends the others, so that every stored [`KindId`] stays valid.
pub(super) fn adopt(game: &Game, setup: &mut Setup, todays: &[Kind]) -> Result<(), MigrationError> {
    let mut numbers = Vec::new();
    for kind in todays {
        let number = setup.kind_named(&kind.name).unwrap_or_else(|| {
            setup.kinds.push(kind.clone());
            KindId(setup.kinds.len() as u16 - 1)
        });
        numbers.push(number.0);
    }
    // A game's field may name other kinds by their ids, which are those of today's list.
    let mut plans = Plans::default();
    let kind_id = KindId::layout(&mut plans.layouts);
    plans.prescribe(kind_id, kind_id, Plan::Renumber(numbers.clone()));
    for (kind, number) in todays.iter().zip(numbers) {
        let mut kind = kind.clone();
        for (name, bytes) in &mut kind.fields.0 {
            renumber(game, &mut plans, name, bytes).map_err(|fault| {
                fault.into_error(Source::Setup, format!("today's kind {:?}", kind.name))
            })?;
        }
        setup.kinds[usize::from(number)] = kind;
    }
    Ok(())
}

fn renumber(game: &Game, plans: &mut Plans, name: &str, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    // The setup's check refuses a field that the game lacks.
    let Some(field) = game.field_type(Scope::Kind, name) else {
        return Ok(());
    };
    let layout = field.info.source.layout(&mut plans.layouts);
    let plan = plans.plan(layout, layout);
    let given = std::mem::take(bytes);
    Transcoder::new(plans, given.len()).carry(plan, &mut Reader::new(&given), bytes)
}

/// Refuses to move a kind into another domain while it has units, since they may stand or march
/// where that domain can't.
pub(super) fn check_domains(
    played: &Setup,
    today: &Setup,
    has_units: impl Fn(KindId) -> bool,
) -> Result<(), MigrationError> {
    for (number, (old, new)) in (0..).zip(played.kinds.iter().zip(&today.kinds)) {
        if old.domain != new.domain && has_units(KindId(number)) {
            return Err(MigrationError::Incompatible {
                place: format!("Kind.domain in the kind {:?}", old.name),
                reason: format!(
                    "it has units, which can't change from {:?} to {:?}",
                    old.domain, new.domain
                ),
            });
        }
    }
    Ok(())
}
