//! Refuses, as the scripts load, a function that keeps state in a variable or names what isn't there.

use mlua::{Function, Result, Table, Value};

use super::bytecode::{self, Use};
use crate::budget;
use crate::fault::{refuse, unknown};
use crate::limits::STATE_ADVICE;
use crate::values::contents;

/// The standard names that a script lacks, each with the reason.
const ABSENT: [(&[&str], &str); 4] = [
    (
        &["io", "os", "package", "dofile", "loadfile", "load", "debug"],
        "a script reaches nothing outside its match",
    ),
    (&["pcall", "xpcall"], "every error ends the match"),
    (
        &["coroutine", "collectgarbage"],
        "a script keeps no state between calls",
    ),
    (&["utf8", "warn"], "scripts don't have it"),
];

/// The tables in which a missing field is a slip.
const LIBRARIES: [&str; 5] = ["game", "world", "math", "string", "table"];

/// Why scripts lack a standard global, if they do.
pub(super) fn absence(name: &str) -> Option<String> {
    let (_, reason) = ABSENT.iter().find(|(names, _)| names.contains(&name))?;
    Some(format!("there is no `{name}`, since {reason}"))
}

/// Checks the functions that outlast the loading. The error is about the first line that is wrong.
pub(super) fn check(functions: &Table) -> Result<()> {
    let mut mistakes = Vec::new();
    for function in contents(functions).sequence_values::<Function>() {
        let function = function?;
        let source = function.info().source.unwrap_or_default();
        let file = source.trim_start_matches('@');
        let globals = function.environment();
        for (line, found) in bytecode::uses(&function.dump(false)) {
            if let Some(mistake) = mistake(found, globals.as_ref())? {
                mistakes.push((file.to_owned(), line, mistake));
                budget::charge_time()?;
            }
        }
        budget::charge_time()?;
    }
    match mistakes.into_iter().min() {
        Some((file, line, mistake)) => refuse(format!("{file}:{line}: {mistake}")),
        None => Ok(()),
    }
}

fn mistake(found: Use, globals: Option<&Table>) -> Result<Option<String>> {
    let (name, field) = match found {
        Use::AssignsUpvalue(name) => {
            let fault = format!("`{name}` outlasts this function, so it can't change");
            return Ok(Some(format!("{fault}; {STATE_ADVICE}")));
        }
        Use::AssignsGlobal(name) => {
            let fault = format!("the global `{name}` can't change");
            return Ok(Some(format!("{fault}; make it `local`, or {STATE_ADVICE}")));
        }
        Use::ReadsGlobal(name, field) => (name, field),
    };
    let Some(globals) = globals.map(contents) else {
        return Ok(None);
    };
    Ok(match (globals.raw_get(name.as_str())?, field) {
        (Value::Nil, _) => {
            Some(absence(&name).unwrap_or_else(|| missing("global", &name, &globals)))
        }
        (Value::Table(library), Some(field)) if LIBRARIES.contains(&name.as_str()) => {
            let library = contents(&library);
            let is_missing = library.raw_get::<Value>(field.as_str())?.is_nil();
            is_missing.then(|| missing(&format!("name in `{name}`:"), &field, &library))
        }
        _ => None,
    })
}

fn missing(what: &str, name: &str, table: &Table) -> String {
    let keys = table.pairs::<String, Value>().flatten();
    let keys = Vec::from_iter(keys.map(|(key, _)| key));
    unknown(what, name, keys.iter().map(String::as_str))
}
