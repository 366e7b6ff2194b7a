//! Private files and synced folders on Windows, where an access control list says who may read a file.
//!
//! A private file's list names its user and the system's own account, which is what root is on Unix.
//! It inherits nothing. A private folder would not do, since anybody may pass through one to a file.

mod security;

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, FILE_FLAG_BACKUP_SEMANTICS, OPEN_ALWAYS,
};

use security::{Descriptor, current_user};

/// The system's own account, as a descriptor's text names it.
const SYSTEM: &str = "SY";

/// Puts a folder's names on the disk. That can't fail, since only some file systems do it, and only
/// for those who may write to the folder.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    // The empty path is the parent of a bare name.
    let folder = options.open(Path::new(".").join(path));
    let _ = folder.and_then(|folder| folder.sync_all());
    Ok(())
}

/// Opens a file, and makes it for its owner alone if it is missing.
pub(super) fn open_or_create(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    only_for(&[current_user()?], false)?.create_file(path, OPEN_ALWAYS)?;
    options.open(path)
}

/// Makes a file for its owner alone, and fails if there is one.
pub(super) fn create_new(path: &Path) -> io::Result<File> {
    only_for(&[current_user()?], false)?.create_file(path, CREATE_NEW)?;
    OpenOptions::new().write(true).open(path)
}

/// Makes a folder for its owner alone, and fails if there is one.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    only_for(&[current_user()?], true)?.create_folder(path)
}

/// Whether others than its owner and this user have a right to it.
pub(crate) fn is_shared(path: &Path) -> io::Result<bool> {
    let found = security::text_of(path)?;
    let trusted = [owner_in(&found)?, &current_user()?, SYSTEM];
    Ok(grants_to_others(&found, &trusted))
}

/// Takes away the rights of others. Its owner keeps them, who may be a service's account.
pub(crate) fn unshare(path: &Path) -> io::Result<()> {
    let mut users = vec![owner_of(path)?, current_user()?];
    users.dedup();
    only_for(&users, path.is_dir())?.apply_to(path)
}

/// Whether the folder belongs to the file's owner.
pub(crate) fn belongs_to_owner_of(folder: &Path, file: &Path) -> io::Result<bool> {
    Ok(owner_of(folder)? == owner_of(file)?)
}

/// Gives all rights to these users and the system, and none to others.
fn only_for(users: &[String], is_folder: bool) -> io::Result<Descriptor> {
    let inheritance = if is_folder { "OICI" } else { "" };
    let users = users.iter().map(String::as_str).chain([SYSTEM]);
    let entries = users.map(|user| format!("(A;{inheritance};FA;;;{user})"));
    Descriptor::parse(&format!("D:P{}", String::from_iter(entries)))
}

fn owner_of(path: &Path) -> io::Result<String> {
    owner_in(&security::text_of(path)?).map(str::to_owned)
}

/// The owner in a text such as `O:BAD:P(A;;FA;;;SY)`.
fn owner_in(text: &str) -> io::Result<&str> {
    let before_list = text.split_once("D:").map_or(text, |(before, _)| before);
    let owner = before_list.strip_prefix("O:");
    owner.ok_or_else(|| io::Error::new(ErrorKind::Unsupported, "its file system has no owners"))
}

/// A missing list grants everything to everybody.
fn grants_to_others(text: &str, trusted: &[&str]) -> bool {
    let Some((_, list)) = text.split_once("D:") else {
        return true;
    };
    let is_for_another = |entry: &str| {
        let user = entry.trim_end_matches(')').split(';').nth(5);
        !entry.starts_with("D;") && !user.is_some_and(|user| trusted.contains(&user))
    };
    list.contains("NO_ACCESS_CONTROL") || list.split('(').skip(1).any(is_for_another)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_grant_to_another_user_or_a_missing_list_makes_a_file_shared() {
        let is_shared = |text| grants_to_others(text, &[owner_in(text).unwrap(), SYSTEM]);
        assert!(!is_shared("O:LAD:P(A;OICI;FA;;;LA)(A;OICI;FA;;;SY)"));
        assert!(!is_shared(
            "O:S-1-5-21-7D:AI(D;;FA;;;WD)(A;ID;FA;;;S-1-5-21-7)"
        ));
        assert!(is_shared("O:S-1-5-21-7D:(A;;FR;;;S-1-5-21-77)"));
        assert!(is_shared("O:LAD:AI(A;ID;FA;;;LA)(A;ID;0x1200a9;;;BU)"));
        assert!(is_shared("O:LAD:NO_ACCESS_CONTROL"));
        assert!(is_shared("O:LA"));
    }
}
