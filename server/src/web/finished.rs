//! A page's WebSocket to a finished match: to its result and its chat, or to its replay.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use phalanx_protocol::{ClientMessage, Dismissal, Encoding, Hello, Lane, MatchId};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::socket::Reader;
use super::tab::{self, Tab, Tabs};
use crate::ClientId;
use crate::door::{Door, Hurry, Intake, Outbox, Visitor};
use crate::host::lower_priority;
use crate::limits::{POST_GAME_IDLE_TIME, REPLAY_TABS};
use crate::post_game::PostGameLobby;
use phalanx_lockstep::chat_log::Listener;

/// Finds what is left of a finished match. It may wait for the disk.
pub(crate) trait Archive: Send + Sync + 'static {
    fn lobby(&self, id: MatchId) -> Result<Arc<PostGameLobby>, Dismissal>;

    fn replay(&self, id: MatchId) -> Result<ReplayLoan, Dismissal>;
}

/// A replay, and the memory for playing it.
pub(crate) struct ReplayLoan {
    pub(crate) path: PathBuf,
    /// Dropping it gives the memory back.
    pub(crate) memory: Box<dyn Send>,
}

pub(super) type ReplayViewer = Arc<dyn Fn(&Tab, &Path) + Send + Sync>;

pub(super) struct Finished {
    archive: Arc<dyn Archive>,
    pub(super) viewer: OnceLock<ReplayViewer>,
    tabs: Tabs,
    visitors: AtomicUsize,
}

/// Counts one connection, and takes it out of its lobby when it ends.
struct Visit<'a> {
    finished: &'a Finished,
    lobby: Option<(Arc<PostGameLobby>, ClientId)>,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        self.finished.visitors.fetch_sub(1, Relaxed);
        if let Some((lobby, client)) = &self.lobby {
            lobby.leave(*client);
        }
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Dismissal> + Send + 'static,
) -> Result<T, Dismissal> {
    spawn_blocking(work).await.unwrap_or(Err(Dismissal::Failed))
}

impl Finished {
    pub(super) fn new(archive: Arc<dyn Archive>) -> Self {
        Self {
            archive,
            viewer: OnceLock::new(),
            tabs: Tabs::new(REPLAY_TABS),
            visitors: AtomicUsize::new(0),
        }
    }

    pub(super) fn visitors(&self) -> usize {
        self.visitors.load(Relaxed)
    }

    /// Returns when the page has gone, or has said nothing for long.
    pub(super) async fn show_result(
        &self,
        door: &Door,
        visitor: &mut Visitor,
        hello: Result<Hello, Dismissal>,
        outbox: Outbox,
        reader: &mut Reader,
    ) {
        let checked = PostGameLobby::check_room;
        let found = self.recognise(hello, outbox.encoding(), checked).await;
        let Some((lobby, listener, hello)) = door.establish(visitor, found, &outbox) else {
            return;
        };
        let client = visitor.client;
        let _visit = self.visit(Some((lobby.clone(), client)));
        let has_replay = self.viewer.get().is_some();
        let entered = lobby.clone();
        let enter = move || entered.enter(client, listener, hello.name, outbox, has_replay);
        let _ = spawn_blocking(enter).await;
        let mut intake = Intake::new(Lane::Main, Hurry::default());
        while let Ok(Ok(Some(payload))) = timeout(POST_GAME_IDLE_TIME, reader.next()).await {
            intake.pay(payload.len()).await;
            let Ok(ClientMessage::Say(say)) = Encoding::Json.decode_client(&payload) else {
                return;
            };
            let lobby = lobby.clone();
            let _ = spawn_blocking(move || lobby.say(client, say)).await;
        }
    }

    /// Returns when the page has gone.
    pub(super) async fn show_replay(
        &self,
        door: &Door,
        visitor: &mut Visitor,
        hello: Result<Hello, Dismissal>,
        outbox: Outbox,
        reader: &mut Reader,
    ) {
        let found = self.recognise(hello, outbox.encoding(), |_, _| Ok(()));
        let serve = found.await.and_then(|(lobby, listener, hello)| {
            let place = lobby.watch(listener)?;
            let viewer = self.viewer.get().ok_or(Dismissal::NoMatch)?.clone();
            let loan = self.archive.replay(hello.token.match_id)?;
            Ok(move |tab: Tab| {
                lower_priority();
                viewer(&tab, &loan.path);
                drop(loan.memory);
                drop(place);
            })
        });
        if let Some(inbox) = self.tabs.start(door, visitor, serve, outbox) {
            let _visit = self.visit(None);
            tab::forward(reader, inbox).await;
        }
    }

    async fn recognise(
        &self,
        hello: Result<Hello, Dismissal>,
        encoding: Encoding,
        check: fn(&PostGameLobby, Listener) -> Result<(), Dismissal>,
    ) -> Result<(Arc<PostGameLobby>, Listener, Hello), Dismissal> {
        let hello = hello?;
        tab::check_form(&hello, encoding)?;
        let archive = self.archive.clone();
        blocking(move || {
            let lobby = archive.lobby(hello.token.match_id)?;
            let listener = lobby.recognise(&hello)?;
            check(&lobby, listener)?;
            Ok((lobby, listener, hello))
        })
        .await
    }

    fn visit(&self, lobby: Option<(Arc<PostGameLobby>, ClientId)>) -> Visit<'_> {
        self.visitors.fetch_add(1, Relaxed);
        Visit {
            finished: self,
            lobby,
        }
    }
}
