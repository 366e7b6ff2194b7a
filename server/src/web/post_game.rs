//! A page's WebSocket to a finished match: to its result and its chat, or to its replay.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use phalanx_lockstep::chat_log::Listener;
use phalanx_protocol::{ClientMessage, Dismissal, Encoding, Hello, MatchId};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::connection::Client;
use super::page_socket::{PageSocket, PageThreads, require_thin_json};
use crate::gateway::InboundLimiter;
use crate::host::lower_priority;
use crate::limits::{POST_GAME_IDLE_TIME, REPLAY_VIEWERS};
use crate::post_game::PostGameLobby;

/// Finds what is left of a finished match. It may wait for the disk.
pub(crate) trait Archive: Send + Sync + 'static {
    fn lobby(&self, id: MatchId) -> Result<Arc<PostGameLobby>, Dismissal>;

    fn replay(&self, id: MatchId) -> Result<ReplayLoan, Dismissal>;
}

/// A replay, and the memory for playing it.
pub(crate) struct ReplayLoan {
    pub(crate) path: PathBuf,
    /// Dropping this gives the memory back.
    pub(crate) memory: Box<dyn Send>,
}

type ReplayViewer = Arc<dyn Fn(&PageSocket, &Path) + Send + Sync>;

/// Serves the pages of all finished matches.
pub(super) struct PostGamePages {
    archive: Arc<dyn Archive>,
    pub(super) viewer: OnceLock<ReplayViewer>,
    replay_threads: PageThreads,
    /// Each connected page holds a clone, so the reference count tells their number.
    connected: Arc<()>,
}

impl PostGamePages {
    pub(super) fn new(archive: Arc<dyn Archive>) -> Arc<Self> {
        Arc::new(Self {
            archive,
            viewer: OnceLock::new(),
            replay_threads: PageThreads::new(REPLAY_VIEWERS),
            connected: Arc::default(),
        })
    }

    pub(super) fn count(&self) -> usize {
        Arc::strong_count(&self.connected) - 1
    }

    /// Returns when the page has gone, or has said nothing for long.
    pub(super) async fn show_result(&self, client: Client<'_>, hello: Result<Hello, Dismissal>) {
        let encoding = client.outbox.encoding;
        let found = self.authenticate(hello, encoding, PostGameLobby::check_capacity);
        let Some((lobby, listener, hello)) = client.slot.establish(found.await, &client.outbox)
        else {
            return;
        };
        let _counted = self.connected.clone();
        let id = client.slot.client;
        let has_replay = self.viewer.get().is_some();
        let entered = lobby.clone();
        let enter = move || entered.enter(id, listener, hello.name, client.outbox, has_replay);
        let _presence = spawn_blocking(enter).await;
        let mut limiter = InboundLimiter::default();
        while let Ok(Ok(Some(payload))) = timeout(POST_GAME_IDLE_TIME, client.reader.next()).await {
            limiter.throttle(payload.len()).await;
            let Ok(ClientMessage::Say(say)) = Encoding::Json.decode_client(&payload) else {
                return;
            };
            let lobby = lobby.clone();
            let _ = spawn_blocking(move || lobby.say(id, say)).await;
        }
    }

    /// Returns when the page has gone.
    pub(super) async fn show_replay(&self, client: Client<'_>, hello: Result<Hello, Dismissal>) {
        let found = self.authenticate(hello, client.outbox.encoding, |_, _| Ok(()));
        let handler = found.await.and_then(|(lobby, listener, hello)| {
            let permit = lobby.watch_replay(listener)?;
            let viewer = self.viewer.get().ok_or(Dismissal::NoMatch)?.clone();
            let loan = self.archive.replay(hello.token.match_id)?;
            Ok(move |socket: PageSocket| {
                lower_priority();
                viewer(&socket, &loan.path);
                drop(loan.memory);
                drop(permit);
            })
        });
        let _counted = handler.is_ok().then(|| self.connected.clone());
        self.replay_threads.serve(client, handler).await;
    }

    /// Finds the hello's match and who it is there, and runs `check`, all on a thread that may block.
    async fn authenticate(
        &self,
        hello: Result<Hello, Dismissal>,
        encoding: Encoding,
        check: fn(&PostGameLobby, Listener) -> Result<(), Dismissal>,
    ) -> Result<(Arc<PostGameLobby>, Listener, Hello), Dismissal> {
        let hello = hello?;
        require_thin_json(&hello, encoding)?;
        let archive = self.archive.clone();
        let found = spawn_blocking(move || {
            let lobby = archive.lobby(hello.token.match_id)?;
            let listener = lobby.authenticate(&hello)?;
            check(&lobby, listener)?;
            Ok((lobby, listener, hello))
        });
        found.await.unwrap_or(Err(Dismissal::Failed))
    }
}
