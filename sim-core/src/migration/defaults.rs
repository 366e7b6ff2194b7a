//! The value that a field takes in a save from before it existed.

use super::error::Fault;
use super::plan::DEPTH;
use crate::Entity;
use crate::state::{DeclaredField, Layout, LayoutId, Layouts, append};

/// The bytes of a field's `default` attribute, or else of its type's default.
pub(super) fn default_of_field(layouts: &Layouts, field: &DeclaredField) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    append_field(layouts, field, 0, &mut bytes).map(|()| bytes)
}

fn append_field(
    layouts: &Layouts,
    field: &DeclaredField,
    depth: u32,
    bytes: &mut Vec<u8>,
) -> Result<(), Fault> {
    match field.default {
        Some(make) => bytes.extend(make()),
        None => append_default(layouts, field.layout, depth, bytes)?,
    }
    Ok(())
}

/// A type's `Default` if it has one, and otherwise zero, nothing, or its first variant.
fn append_default(
    layouts: &Layouts,
    id: LayoutId,
    depth: u32,
    bytes: &mut Vec<u8>,
) -> Result<(), Fault> {
    let notes = layouts.notes(id);
    if let Some(default) = notes
        .default
        .map(|make| make())
        .or_else(|| notes.default_bytes.clone())
    {
        bytes.extend(default);
        return Ok(());
    }
    let layout = layouts.get(id);
    if depth > DEPTH || matches!(layout, Layout::Opaque(_)) {
        return Err(Fault::refused(
            "it is new, and its type has no default; give it `#[state(default = ...)]`",
        ));
    }
    match layout {
        Layout::Entity => append(bytes, &Entity::NONE),
        Layout::Array(item, length) => {
            append(bytes, length);
            for _ in 0..*length {
                append_default(layouts, *item, depth + 1, bytes)?;
            }
        }
        Layout::Record(record) if record.fields.is_empty() => append(bytes, &true),
        Layout::Record(_) | Layout::Trailing(_) => {}
        // Zero, false, no value, no items, or the first variant.
        _ => bytes.push(0),
    }
    let mut fields = notes.declared.iter().take(1).flat_map(|it| &it.fields);
    fields.try_for_each(|field| append_field(layouts, field, depth + 1, bytes))
}
