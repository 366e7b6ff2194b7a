//! The browser client's files, for an HTTP server to hand out.

const HTML: &str = "text/html; charset=utf-8";
const SVG: &str = "image/svg+xml";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! files {
    ($($content_type:ident: [$($path:literal),* $(,)?]),* $(,)?) => {
        &[$($(($path, $content_type, include_bytes!(concat!("../page/", $path))),)*)*]
    };
}

/// Each file's path, content type and bytes. The page is `index.html`, and it finds the others and
/// the WebSocket `ws` relative to itself.
pub const FILES: &[(&str, &str, &[u8])] = files! {
    HTML: ["index.html"],
    SVG: ["icon.svg"],
    CSS: [
        "style/base.css",
        "style/compact-layout.css",
        "style/compact.css",
        "style/hud.css",
        "style/layout.css",
        "style/messages.css",
        "style/panels.css",
        "style/screens.css",
    ],
    SCRIPT: [
        "app.js",
        "draw/effects.js",
        "draw/figures.js",
        "draw/gl.js",
        "draw/images.js",
        "draw/marks.js",
        "draw/minimap.js",
        "draw/noise.js",
        "draw/overlay.js",
        "draw/relief.js",
        "draw/renderer.js",
        "draw/silhouettes.js",
        "draw/surfaces.js",
        "draw/terrain.js",
        "draw/troops.js",
        "input/actions.js",
        "input/buttons.js",
        "input/commander.js",
        "input/dispatcher.js",
        "input/keys.js",
        "input/layouts.js",
        "input/pointer.js",
        "input/selector.js",
        "main.js",
        "model/bars.js",
        "model/battlefield.js",
        "model/camera.js",
        "model/fog.js",
        "model/given.js",
        "model/ground.js",
        "model/outline.js",
        "model/palette.js",
        "model/picking.js",
        "model/playhead.js",
        "model/remembered.js",
        "model/rules.js",
        "model/selection.js",
        "model/shadowcast.js",
        "model/shapes.js",
        "model/sightlines.js",
        "model/sites.js",
        "model/squad.js",
        "model/terrains.js",
        "model/units.js",
        "model/viewport.js",
        "net/bookmark.js",
        "net/chat-log.js",
        "net/decode.js",
        "net/identity.js",
        "net/link.js",
        "net/orders.js",
        "net/post-game.js",
        "net/protocol.js",
        "net/session.js",
        "net/socket.js",
        "net/stepper.js",
        "net/storage.js",
        "net/unacked.js",
        "net/wording.js",
        "stage.js",
        "ui/alarm.js",
        "ui/banner.js",
        "ui/chat.js",
        "ui/commands.js",
        "ui/dom.js",
        "ui/goals.js",
        "ui/help.js",
        "ui/hud.js",
        "ui/inspector.js",
        "ui/lobby.js",
        "ui/menu.js",
        "ui/minimap.js",
        "ui/notices.js",
        "ui/result.js",
        "ui/splash.js",
        "ui/squad.js",
        "ui/standings.js",
        "ui/status.js",
        "ui/timeline.js",
        "ui/tools.js",
    ],
};

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::FILES;

    fn files_under(folder: &Path, prefix: &str) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        for entry in folder.read_dir().unwrap() {
            let entry = entry.unwrap();
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if entry.path().is_dir() {
                paths.extend(files_under(&entry.path(), &format!("{path}/")));
            } else {
                paths.insert(path);
            }
        }
        paths
    }

    #[test]
    fn every_file_of_the_page_is_embedded() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("page");
        let embedded = FILES.iter().map(|(path, ..)| (*path).to_owned());
        assert_eq!(BTreeSet::from_iter(embedded), files_under(&folder, ""));
    }
}
