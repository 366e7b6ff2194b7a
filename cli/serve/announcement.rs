//! The first thing that `serve` prints: where it listens, and the invites to its own match.

use phalanx_protocol::{Invite, MatchId};
use phalanx_server::{Host, Invites};
use serde_json::json;

use crate::cli::Fields;

/// `opened` is the server's own match, and whether it was resumed.
pub(super) fn of(host: &Host, opened: Option<(MatchId, bool)>) -> (Fields, String) {
    let invites = opened.and_then(|(id, _)| host.invites(id));
    let open = invites.as_ref().and_then(|invites| invites.open.as_ref());
    let link = |invite: &Invite| invites.as_ref()?.link(invite);
    let web_server = host.web_server();
    let mut fields = Fields::of(json!({
        "invite": open.map(Invite::to_string),
        "address": host.address().to_string(),
        "fingerprint": host.fingerprint().to_string(),
        "http": web_server.map(|web_server| web_server.url().to_string()),
        "http_address": web_server.map(|web_server| web_server.address().to_string()),
        "link": open.and_then(link),
    }));
    let tcp = web_server.map_or(String::new(), |it| format!(" and {} (TCP)", it.address()));
    let mut text = format!("Listening on {} (UDP){tcp}.", host.address());
    if let Some((id, resumed)) = opened {
        let info = host.show(id);
        let replay = info.as_ref().map(|info| info.replay.display().to_string());
        let start = info.and_then(|info| Some(info.status?.first_tick.0));
        fields = fields.and(json!({
            "match": id.to_string(),
            "resumed": resumed,
            "start": start,
            "replay": replay,
        }));
        text += &match start {
            _ if resumed => {
                format!(" Match {id} was unfinished and goes on; its players return by themselves.")
            }
            Some(tick @ 1..) => {
                format!(" Match {id} plays on from tick {tick} when every seat is taken.")
            }
            _ => format!(" Match {id} starts when every seat is taken."),
        };
    }
    if let Some(invites) = &invites {
        let seats = || invites.seats.iter().map(Option::as_ref);
        fields = fields.and(json!({
            "seats": invites.seats.len(),
            "seat_invites": Vec::from_iter(seats().map(|seat| seat.map(Invite::to_string))),
            "spectator_invite": invites.spectator.to_string(),
            "seat_links": Vec::from_iter(seats().map(|seat| seat.and_then(link))),
            "spectator_link": link(&invites.spectator),
        }));
        text += &in_words(invites);
    }
    (fields, text)
}

fn in_words(invites: &Invites) -> String {
    let mut text = String::new();
    if let Some(open) = &invites.open {
        text += &format!("\n\nTo take any free seat:\n\nphalanx join {open}");
        if let Some(link) = invites.link(open) {
            text += &format!("\n\nOr in a browser:\n\n{link}");
        }
    }
    text += "\n\nInvites for one role each:\n\n";
    let seats = invites.seats.iter().enumerate();
    let seats = seats.filter_map(|(seat, invite)| Some((format!("seat {seat}"), invite.as_ref()?)));
    for (role, invite) in seats.chain([("spectators".to_owned(), &invites.spectator)]) {
        text += &format!("{role:<10} {invite}\n");
        if let Some(link) = invites.link(invite) {
            text += &format!("{:<10} {link}\n", "");
        }
    }
    text
}
