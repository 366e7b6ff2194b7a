//! Reads a game's scenario fields by name, and describes a setup as a tree of named values.

use std::mem;

use super::SmolStr;
use crate::Game;
use crate::setup::{Fields, Scope, Setup};
use crate::state::{Value, encode, hash_of};

/// A value takes some fifty times the memory of its bytes, and a setup may be a stranger's.
const MOST_BYTES: usize = 1 << 20;

impl Game {
    /// The game's own fields at the top of a scenario, or in a kind.
    pub fn field_names(&self, scope: Scope) -> impl Iterator<Item = &str> {
        let fields = self.0.fields.iter();
        fields.filter_map(move |field| (field.scope == scope).then_some(&*field.name))
    }

    /// Reads the value of one of the game's [own fields](Self::field_names).
    pub fn parse_field(
        &self,
        scope: Scope,
        name: &str,
        from: &mut dyn erased_serde::Deserializer<'_>,
        into: &mut Fields,
    ) -> Result<(), erased_serde::Error> {
        let unknown = || serde::de::Error::custom(format!("there is no field {name:?}"));
        let field = self.field_type(scope, name).ok_or_else(unknown)?;
        into.0.insert(field.name.to_string(), (field.parse)(from)?);
        Ok(())
    }
}

impl Setup {
    /// Its fields by name, with `game`'s own among them if that is given. The tiles, sections, and whatever is
    /// unknown or very large, stand as a digest.
    pub fn describe(&self, game: Option<&Game>) -> Value {
        let mut rest = self.clone();
        let walls = digest(&encode(&rest.map));
        rest.map.clear();
        let sections = mem::take(&mut rest.sections).0;
        if encode(&rest).len() > MOST_BYTES {
            return digest(&encode(self));
        }
        let own = mem::take(&mut rest.fields);
        let kinds = mem::take(&mut rest.kinds).into_iter().map(|mut kind| {
            let own = mem::take(&mut kind.fields);
            with(Value::of(&kind), own.described(game, Scope::Kind))
        });
        let more = vec![
            ("kinds".into(), Value::List(kinds.collect())),
            ("walls".into(), walls),
        ];
        let mut described = with(Value::of(&rest), more);
        if let Value::Record(fields) = &mut described {
            fields.retain(|(name, _)| *name != "sections");
            let digests = sections.iter();
            let digests = digests.map(|(tag, bytes)| vec![Value::Text(tag.clone()), digest(bytes)]);
            let digests = Value::List(digests.map(Value::List).collect());
            fields.extend((!sections.is_empty()).then_some(("sections".into(), digests)));
        }
        with(described, own.described(game, Scope::Scenario))
    }
}

impl Fields {
    fn described(&self, game: Option<&Game>, scope: Scope) -> Vec<(SmolStr, Value)> {
        let mut known = Vec::new();
        let mut others = Vec::new();
        for (name, bytes) in &self.0 {
            let field = game.and_then(|game| game.field_type(scope, name));
            match field.and_then(|field| Some((field.name.clone(), (field.describe)(bytes)?))) {
                Some(named) => known.push(named),
                None => others.push(Value::List(vec![Value::Text(name.clone()), digest(bytes)])),
            }
        }
        known.push(("fields".into(), Value::List(others)));
        known
    }
}

/// A record with more fields, which replace those of their names.
fn with(record: Value, more: Vec<(SmolStr, Value)>) -> Value {
    let Value::Record(mut fields) = record else {
        return record;
    };
    fields.retain(|(name, _)| more.iter().all(|(other, _)| other != name));
    fields.extend(more);
    Value::Record(fields)
}

fn digest(bytes: &Vec<u8>) -> Value {
    Value::Text(format!("{} bytes, {:016x}", bytes.len(), hash_of(0, bytes)))
}
