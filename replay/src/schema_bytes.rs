//! A game's schema as replays and modules store it: under DEFLATE.

use phalanx_protocol::PackedState;
use phalanx_sim::schema::GameSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The standard game's schema takes a thousandth of this.
const MOST_BYTES: usize = 4 << 20;

pub(crate) fn pack(schema: &GameSchema) -> Vec<u8> {
    PackedState::pack_to_store(&schema.encode()).0
}

pub(crate) fn unpack(packed: Vec<u8>) -> Result<GameSchema, String> {
    let bytes = PackedState(packed).unpack(MOST_BYTES);
    let bytes = bytes.map_err(|_| "the schema cannot be unpacked")?;
    GameSchema::decode(&bytes).map_err(|error| format!("the schema cannot be read: {error}"))
}

/// For serde's `with`, on a schema that may be missing.
pub(crate) mod optional {
    use super::{Deserialize, Deserializer, Error, GameSchema, PackedState, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(
        schema: &Option<GameSchema>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        let packed = schema.as_ref().map(|it| PackedState(super::pack(it)));
        packed.serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<GameSchema>, D::Error> {
        let packed = Option::<PackedState>::deserialize(from)?;
        let schema = packed.map(|packed| super::unpack(packed.0));
        schema.transpose().map_err(D::Error::custom)
    }
}
