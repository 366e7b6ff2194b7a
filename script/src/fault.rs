//! Makes errors, and words them with the script's file, line and callers.

use mlua::{Error, Lua, Result};

use crate::sandbox::PRELUDE_NAME;
use crate::{MAIN_FILE, budget};

/// A message lists so many of the places that led to an error.
const CALLERS: usize = 6;
/// And quotes so many characters of a script's own words.
const QUOTED: usize = 300;
/// More names than this are not worth reading.
const LISTED: usize = 12;

/// Each look at a frame walks the stack, so only so many are searched for a script's own.
const SEARCHED_FRAMES: usize = 64;

const TRACEBACK: &str = "stack traceback:";

pub(crate) fn refuse<T>(message: impl ToString) -> Result<T> {
    Err(Error::RuntimeError(message.to_string()))
}

/// The message for a name that is none of the valid ones. `what` is a noun.
pub(crate) fn unknown<'a>(
    what: &str,
    found: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> String {
    let found = &found[..found.floor_char_boundary(phalanx_sim::limits::NAME_BYTES)];
    let mut valid = Vec::from_iter(valid);
    valid.sort_unstable();
    let distance = |name: &str| strsim::osa_distance(&found.to_lowercase(), &name.to_lowercase());
    let is_cut_short = |name: &str| found.len() > 2 && name.starts_with(found);
    let advice = match valid
        .iter()
        .min_by_key(|name| (!is_cut_short(name), distance(name)))
    {
        Some(nearest)
            if is_cut_short(nearest) || distance(nearest) <= nearest.len().div_ceil(3) =>
        {
            format!("; did you mean `{nearest}`?")
        }
        Some(_) if valid.len() <= LISTED => format!("; there are `{}`", valid.join("`, `")),
        _ => String::new(),
    };
    format!("unknown {what} `{found}`{advice}")
}

/// An error in one line: where and what, and then the callers. `place` stands in if it names none.
pub(crate) fn describe(error: &Error, place: &str) -> String {
    let mut traceback = "";
    let cause = cause_of(error, &mut traceback);
    let cause = without_address(without_prelude_line(&cause));
    let cause = String::from_iter(cause.chars().take(QUOTED)).replace(char::is_control, " ");
    let mut callers = Vec::from_iter(traceback.lines().filter_map(place_in));
    callers.dedup();
    let mut callers = &callers[..];
    let mut message = match place_in(&cause) {
        Some(own) => {
            callers = callers.strip_prefix(&[own]).unwrap_or(callers);
            cause.clone()
        }
        None => format!("{}: {cause}", callers.split_off_first().unwrap_or(&place)),
    };
    if !callers.is_empty() {
        let more = if callers.len() > CALLERS { ", …" } else { "" };
        let listed = callers[..callers.len().min(CALLERS)].join(", ");
        message += &format!(" (called from {listed}{more})");
    }
    message
}

/// The file and line that the scripts have come to.
pub(crate) fn place_in_script(lua: &Lua) -> String {
    let place_at = |level| {
        lua.inspect_stack(level, |frame| {
            let source = frame.source().source?;
            let file = source.strip_prefix('@')?;
            Some(format!("{file}:{}", frame.current_line()?))
        })
    };
    let innermost = (0..SEARCHED_FRAMES).map_while(place_at).flatten().next();
    innermost.unwrap_or_else(|| MAIN_FILE.to_owned())
}

/// What an error says, for one that no script has led to.
pub(crate) fn cause(error: &Error) -> String {
    cause_of(error, &mut "")
}

fn cause_of<'a>(error: &'a Error, traceback: &mut &'a str) -> String {
    match error {
        Error::CallbackError {
            traceback: own,
            cause,
        } => {
            *traceback = own;
            cause_of(cause, traceback)
        }
        Error::BadArgument { pos, cause, .. } => {
            let function = traceback.lines().find_map(|it| it.split('\'').nth(1));
            let function = function.map_or(String::new(), |name| format!(" of `{name}`"));
            format!("argument {pos}{function}: {}", cause_of(cause, traceback))
        }
        Error::RuntimeError(text) => match text.rsplit_once(TRACEBACK) {
            Some((message, own)) => {
                *traceback = own;
                message.trim_end().to_owned()
            }
            None => text.clone(),
        },
        Error::FromLuaConversionError { from, to, .. } => {
            let wanted = match to.as_str() {
                "f64" => "number",
                other => other,
            };
            format!("expected a {wanted}, got {from}")
        }
        Error::SyntaxError { message, .. } => message.clone(),
        Error::MemoryError(_) => budget::out_of_memory(),
        other => other.to_string(),
    }
}

/// The `file.lua:12` that a line begins with, if it does.
fn place_in(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let (file, rest) = line.split_once(".lua:")?;
    let digits = rest.find(|it: char| !it.is_ascii_digit())?;
    let is_place = digits > 0 && !file.contains(':');
    is_place.then(|| &line[..line.len() - rest.len() + digits])
}

/// A line of the host's own code tells a script's author nothing.
fn without_prelude_line(message: &str) -> &str {
    let rest = message
        .strip_prefix(PRELUDE_NAME)
        .and_then(|it| it.strip_prefix(':'));
    let rest = rest.and_then(|it| it.split_once(": "));
    rest.map_or(message, |(_, rest)| rest)
}

/// Lua words an error that is a table or a function by its address.
fn without_address(message: &str) -> &str {
    match message.split_once(": 0x") {
        Some(("table" | "function", _)) => "an error without a message",
        _ => message,
    }
}
