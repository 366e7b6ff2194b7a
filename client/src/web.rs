//! The browser client's files, for an HTTP server to hand out.

const HTML: &str = "text/html; charset=utf-8";

macro_rules! files {
    ($($content_type:ident: [$($path:literal),* $(,)?]),* $(,)?) => {
        &[$($(($path, $content_type, include_bytes!(concat!("../web/", $path))),)*)*]
    };
}

/// Each file's path, content type and bytes. The page is `index.html`, and it finds the others and
/// the WebSocket `ws` relative to itself.
pub const FILES: &[(&str, &str, &[u8])] = files! {
    HTML: ["index.html"],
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
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("web");
        let embedded = FILES.iter().map(|(path, ..)| (*path).to_owned());
        assert_eq!(BTreeSet::from_iter(embedded), files_under(&folder, ""));
    }
}
