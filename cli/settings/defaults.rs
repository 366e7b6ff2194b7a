//! Defaults give way, so that a limit which the operator gave is never undercut by one they did not.

use std::path::Path;
use std::time::Duration;

use phalanx_config::settings::{SAMPLE, read_text};

use super::Resolved;

/// Two players, each of whom has two connections for a moment when it reconnects.
const CONNECTIONS_PER_MATCH: usize = 4;

/// A scenario may have another, which is not known when the settings are read.
const USUAL_TICK_RATE: u32 = 30;

/// Whether `init` wrote this file. It writes every default, and one that is left there is no choice.
pub(super) fn is_from_sample(file: &Path) -> bool {
    read_text(file).is_ok_and(|text| text.lines().next() == SAMPLE.lines().next())
}

/// Raises each limit that was not given to what the others need.
pub(super) fn give_way(settings: &mut Resolved) {
    let is_default = |key| !settings.given.contains(key);
    let host = &mut settings.host;
    let matches = &mut settings.defaults;

    let has_retention = host.keep_for.is_some() || host.keep_bytes.is_some();
    if is_default("retention.keep_matches") && has_retention {
        settings.keep_matches = None;
    }
    host.matches_follow_fleet = is_default("limits.matches");
    if is_default("network.connections") {
        let for_matches = CONNECTIONS_PER_MATCH * host.matches + usize::from(matches.spectators);
        let network = &mut host.network;
        raise(&mut network.connections, for_matches);
        raise(&mut network.connections, network.connections_per_address);
    }
    if is_default("http.connections") {
        let web = &mut settings.web;
        raise(&mut web.connections, web.connections_per_address);
    }
    if is_default("api.connections") {
        // As many again are left for other calls.
        raise(&mut settings.api.connections, 2 * settings.api.creations);
    }
    if is_default("api.upload_units") && !is_default("limits.units_per_match") {
        raise(&mut settings.api.upload_units, host.units_per_match);
    }
    if is_default("webhook.longest_retry") {
        let webhook = &mut settings.webhook;
        raise(&mut webhook.longest_retry, webhook.first_retry);
    }
    if is_default("match.deserted_time") {
        raise(&mut matches.deserted_time, matches.grace);
    }
    if is_default("match.longest") {
        let ticks = matches.tick_limit.map_or(0, |tick| tick.0);
        let playing = Duration::from_secs((ticks / USUAL_TICK_RATE).into());
        for part in [
            playing,
            matches.pause_budget,
            matches.deserted_time,
            matches.step_timeout,
        ] {
            // A match also spends time on the others, and slows down when ticks are late.
            raise(&mut matches.longest, 2 * part);
        }
    }
}

fn raise<T: Ord + Copy>(limit: &mut T, needed: T) {
    *limit = needed.max(*limit);
}
