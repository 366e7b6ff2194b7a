//! Match settings in JSON: how a request overrides the server's, and how an answer shows them.
//!
//! No setting is named here. They all come from [`MatchSettings::options`].

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZero;

use humantime::format_duration;
use phalanx_config::settings::parse_duration;
use phalanx_lockstep::{MatchOption, MatchSettings, OptionField, RequestLimit};
use phalanx_sim::Tick;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde::de::{Error, MapAccess};
use serde_json::{Map, Value, json};

use super::problem::{Code, Problem};

/// The settings that a request gives, by the names of their [`MatchOption`]s.
#[derive(Debug, Default, Serialize)]
pub struct MatchOverrides(pub BTreeMap<&'static str, OptionValue>);

/// The value that a request gives for one setting.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum OptionValue {
    /// The value of a switch.
    Bool(bool),
    /// A count or a tick.
    Number(u32),
    /// A duration as it was written, since that is what a request's digest covers.
    Duration(String),
}

impl MatchOverrides {
    /// Reads the value of the request's field `name`. Null leaves the server's setting.
    pub(super) fn read<'de, A: MapAccess<'de>>(
        &mut self,
        name: &str,
        fields: &mut A,
    ) -> Result<(), A::Error> {
        let Some(option) = MatchSettings::options().find(|option| option.name == name) else {
            let cause = format!("unknown field `{name}`; see /v1/openapi.json for the fields");
            return Err(A::Error::custom(cause));
        };
        let value = match (option.field)(&mut MatchSettings::default()) {
            OptionField::Bool(_) => fields.next_value::<Option<_>>()?.map(OptionValue::Bool),
            OptionField::Duration(_) => {
                fields.next_value::<Option<_>>()?.map(OptionValue::Duration)
            }
            OptionField::U16(_) => {
                let number = fields.next_value::<Option<u16>>()?;
                number.map(|number| OptionValue::Number(number.into()))
            }
            _ => fields.next_value::<Option<_>>()?.map(OptionValue::Number),
        };
        self.0.extend(value.map(|value| (option.name, value)));
        Ok(())
    }

    /// The server's settings with these in their place, if each is within its limit.
    pub(super) fn apply(&self, server: &MatchSettings) -> Result<MatchSettings, Problem> {
        let mut settings = server.clone();
        for option in MatchSettings::options() {
            match (self.0.get(option.name), (option.field)(&mut settings)) {
                (None, _) => {}
                (Some(&OptionValue::Bool(asked)), OptionField::Bool(field)) => *field = asked,
                (Some(&OptionValue::Number(asked)), field) => set_number(option, field, asked)?,
                (Some(OptionValue::Duration(text)), OptionField::Duration(field)) => {
                    let asked = parse_duration(text).map_err(|error| {
                        Problem::new(Code::BadRequest, format!("`{}`: {error}", option.name))
                    })?;
                    let limit = match option.limit {
                        RequestLimit::Unlimited => asked,
                        RequestLimit::ServerValue => *field,
                        RequestLimit::Longest => server.longest,
                        RequestLimit::LongestAnd(most) => server.longest.min(most),
                    };
                    check(option, asked, limit, format_duration(limit))?;
                    *field = asked;
                }
                _ => unreachable!("a value is read as the type of its field"),
            }
        }
        Ok(settings)
    }
}

fn set_number(option: MatchOption, field: OptionField, asked: u32) -> Result<(), Problem> {
    use std::mem::replace;

    let server_value = match field {
        OptionField::U16(field) => Some(replace(field, asked as u16).into()),
        OptionField::U32(field) => Some(replace(field, asked)),
        OptionField::NonZero(field) => replace(field, NonZero::new(asked)).map(NonZero::get),
        OptionField::Tick(field) => field.replace(Tick(asked)).map(|tick| tick.0),
        OptionField::Bool(_) | OptionField::Duration(_) => None,
    };
    let limit = server_value
        .filter(|_| option.limit == RequestLimit::ServerValue)
        .unwrap_or(u32::MAX);
    check(option, asked, limit, limit)
}

/// Refuses a value that is over its `limit`, or that is zero and must not be.
fn check<T: Ord + Default>(
    option: MatchOption,
    asked: T,
    limit: T,
    limit_text: impl Display,
) -> Result<(), Problem> {
    let name = option.name;
    if asked > limit {
        let cause = format!("`{name}` is over this server's limit of {limit_text}");
        return Err(Problem::new(Code::OverLimit, cause));
    }
    if asked == T::default() && !option.allow_zero {
        let cause = format!("`{name}` must be more than zero");
        return Err(Problem::new(Code::BadSettings, cause));
    }
    Ok(())
}

/// Every option's value, as an answer shows it.
pub(super) fn settings_to_json(mut settings: MatchSettings) -> Map<String, Value> {
    let entry = |option: MatchOption| {
        let value = match (option.field)(&mut settings) {
            OptionField::Bool(value) => json!(value),
            OptionField::Duration(value) => json!(format_duration(*value).to_string()),
            OptionField::U16(value) => json!(value),
            OptionField::U32(value) => json!(value),
            OptionField::NonZero(value) => json!(value),
            OptionField::Tick(value) => json!(value.map(|tick| tick.0)),
        };
        (option.name.to_owned(), value)
    };
    MatchSettings::options().map(entry).collect()
}

/// The schema of [`settings_to_json`].
pub(super) fn settings_schema(_: &mut SchemaGenerator) -> Schema {
    let names = Vec::from_iter(MatchSettings::options().map(|option| option.name));
    let properties = Map::from_iter(MatchSettings::options().map(|option| property(option, false)));
    json_schema!({ "type": "object", "properties": properties, "required": names })
}

impl JsonSchema for MatchOverrides {
    fn schema_name() -> Cow<'static, str> {
        "MatchOverrides".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let properties = MatchSettings::options().map(|option| property(option, true));
        json_schema!({ "type": "object", "properties": Map::from_iter(properties) })
    }
}

/// An option's name and schema. In a request it may be null, and its limits are described.
fn property(option: MatchOption, in_request: bool) -> (String, Value) {
    let (kind, is_optional) = match (option.field)(&mut MatchSettings::default()) {
        OptionField::Bool(_) => ("boolean", false),
        OptionField::Duration(_) => ("string", false),
        OptionField::U16(_) | OptionField::U32(_) => ("integer", false),
        OptionField::NonZero(_) | OptionField::Tick(_) => ("integer", true),
    };
    let mut schema = json!({ "type": kind, "description": option.description });
    if in_request || is_optional {
        schema["type"] = json!([kind, "null"]);
    }
    if kind == "integer" {
        schema["minimum"] = u8::from(!option.allow_zero).into();
    }
    let most = match option.limit {
        RequestLimit::Unlimited => None,
        RequestLimit::ServerValue => Some("own".to_owned()),
        RequestLimit::Longest => Some("`longest`".to_owned()),
        RequestLimit::LongestAnd(most) => Some(format!("`longest`, and {}", format_duration(most))),
    };
    if let Some(most) = most.filter(|_| in_request) {
        let least = if option.allow_zero {
            ""
        } else {
            "more than zero, and "
        };
        let text = option.description;
        schema["description"] = format!("{text} It is {least}at most the server's {most}.").into();
    }
    (option.name.to_owned(), schema)
}
