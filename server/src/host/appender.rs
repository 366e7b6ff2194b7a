//! An append-only file that outlasts a full or failing disk.
//!
//! Whatever is not known to be on the disk is also kept in memory. After a failure it is written
//! again at its own offset, so the file is always a prefix of all that was appended.

use std::io;
use std::ops::Range;
use std::sync::Mutex;

use phalanx_protocol::limits::SERVER_FRAME_BYTES;

use crate::locked;

/// A backlog is copied out in pieces of this size, so that appending never waits for long.
const PIECE_BYTES: usize = 256 << 10;

/// The backlog memory that stays allocated: seconds of a usual match.
const SPARE_BYTES: usize = 16 << 10;

/// With so much still to write, keyframes are postponed, so they cannot pile up before a slow disk.
const LAG_BYTES: usize = 16 << 20;

/// A file, or what a test puts in its place.
pub(super) trait Medium {
    /// Writes at the cursor. On an error, any part of `bytes` may have been written.
    fn write(&self, bytes: &[u8]) -> io::Result<()>;
    fn seek(&self, offset: u64) -> io::Result<()>;
    /// On an error, anything that was written since the last success may be lost.
    fn sync(&self) -> io::Result<()>;
    /// Makes `bytes` the whole content, atomically and on the disk, with the cursor after them.
    fn replace(&self, bytes: &[u8]) -> io::Result<()>;
}

/// An append-only file with its backlog. One thread appends, and any may sync.
pub(super) struct Appender<M> {
    medium: M,
    tail: Mutex<Tail>,
    /// This lock is held while syncing. Inside is the content that has yet to replace the file's.
    replacement: Mutex<Option<Vec<u8>>>,
    /// The last failure, until all is on the disk again. Reading it never waits for the disk.
    error: Mutex<Option<String>>,
}

/// The end of the file that is not known to be on the disk.
#[derive(Default)]
struct Tail {
    /// The length of what is on the disk.
    stored: u64,
    /// The bytes that follow it.
    bytes: Vec<u8>,
    /// How many of those bytes the kernel has.
    written: usize,
    /// While this is set only `sync` writes, and otherwise only `append`.
    behind: bool,
    /// Where in the file the last keyframe lies.
    keyframe: Range<u64>,
}

impl<M: Medium> Appender<M> {
    /// The medium has `stored` bytes, and its cursor after them.
    pub(super) fn new(medium: M, stored: u64) -> Self {
        Self {
            medium,
            tail: Mutex::new(Tail {
                stored,
                ..Tail::default()
            }),
            replacement: Mutex::default(),
            error: Mutex::default(),
        }
    }

    /// Unless the disk fails, `bytes` outlive the process once this returns.
    pub(super) fn append(&self, bytes: &[u8]) {
        let mut tail = locked(&self.tail);
        tail.bytes.extend_from_slice(bytes);
        if tail.behind {
            return;
        }
        match self.medium.write(bytes) {
            Ok(()) => tail.written = tail.bytes.len(),
            Err(error) => {
                tail.behind = true;
                *locked(&self.error) = Some(error.to_string());
            }
        }
    }

    /// Appends bytes that don't count against the [limit](Self::exceeds).
    pub(super) fn append_keyframe(&self, bytes: &[u8]) {
        let mut tail = locked(&self.tail);
        let start = tail.stored + tail.bytes.len() as u64;
        tail.keyframe = start..start + bytes.len() as u64;
        drop(tail);
        self.append(bytes);
    }

    /// Has the next sync make `bytes` the whole file.
    pub(super) fn replace(&self, bytes: Vec<u8>) {
        let mut replacement = locked(&self.replacement);
        *locked(&self.tail) = Tail {
            stored: bytes.len() as u64,
            behind: true,
            ..Tail::default()
        };
        *replacement = Some(bytes);
    }

    /// Puts all that has been appended on the disk. Appending goes on meanwhile.
    pub(super) fn sync(&self) -> io::Result<()> {
        let mut replacement = locked(&self.replacement);
        let outcome = self.write_replacement(&mut replacement).and_then(|()| {
            let caught_up = self.catch_up();
            caught_up.and(self.store_written())
        });
        let tail = locked(&self.tail);
        match &outcome {
            Err(error) => *locked(&self.error) = Some(error.to_string()),
            Ok(()) if !tail.behind => *locked(&self.error) = None,
            Ok(()) => {}
        }
        outcome
    }

    pub(super) fn error(&self) -> Option<String> {
        locked(&self.error).clone()
    }

    #[cfg(test)]
    pub(super) fn is_stored(&self) -> bool {
        locked(&self.tail).bytes.is_empty()
    }

    /// Whether more than `limit` waits for the disk. A disk that works is allowed a record more.
    pub(super) fn exceeds(&self, limit: usize) -> bool {
        let tail = locked(&self.tail);
        let allowance = if tail.behind { 0 } else { SERVER_FRAME_BYTES };
        let Range { start, end } = tail.keyframe;
        let keyframe = end.saturating_sub(start.max(tail.stored)) as usize;
        tail.bytes.len() - keyframe > limit.saturating_add(allowance)
    }

    /// Whether the disk fails or lags, and should be spared what can wait.
    pub(super) fn is_lagging(&self) -> bool {
        let tail = locked(&self.tail);
        tail.behind || tail.bytes.len() > LAG_BYTES
    }

    fn write_replacement(&self, replacement: &mut Option<Vec<u8>>) -> io::Result<()> {
        if let Some(bytes) = replacement {
            self.medium.replace(bytes)?;
        }
        *replacement = None;
        Ok(())
    }

    fn catch_up(&self) -> io::Result<()> {
        loop {
            let mut tail = locked(&self.tail);
            let rest = &tail.bytes[tail.written..];
            if rest.is_empty() {
                tail.behind = false;
                return Ok(());
            }
            let piece = rest[..rest.len().min(PIECE_BYTES)].to_vec();
            let offset = tail.stored + tail.written as u64;
            drop(tail);
            self.medium.seek(offset)?;
            self.medium.write(&piece)?;
            locked(&self.tail).written += piece.len();
        }
    }

    fn store_written(&self) -> io::Result<()> {
        let written = locked(&self.tail).written;
        if written == 0 {
            return Ok(());
        }
        let synced = self.medium.sync();
        let mut tail = locked(&self.tail);
        if synced.is_ok() {
            tail.bytes.drain(..written);
            tail.stored += written as u64;
            tail.written -= written;
            if tail.bytes.len() <= SPARE_BYTES {
                tail.bytes.shrink_to(SPARE_BYTES);
            }
        } else {
            // The kernel may have dropped the pages, and would call the next sync a success.
            tail.written = 0;
            tail.behind = true;
        }
        synced
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};
    use std::io::ErrorKind;

    use super::*;

    /// A file in a page cache, on a disk of limited room.
    #[derive(Default)]
    struct Drive {
        cache: RefCell<Vec<u8>>,
        platter: RefCell<Vec<u8>>,
        cursor: Cell<usize>,
        room: Cell<usize>,
        loses_next_sync: Cell<bool>,
    }

    impl Medium for Drive {
        fn write(&self, bytes: &[u8]) -> io::Result<()> {
            let mut cache = self.cache.borrow_mut();
            let from = self.cursor.get();
            let to = (from + bytes.len()).min(self.room.get());
            let length = cache.len().max(to);
            cache.resize(length, 0);
            cache[from..to].copy_from_slice(&bytes[..to - from]);
            self.cursor.set(to);
            let fits = to - from == bytes.len();
            fits.then_some(()).ok_or(ErrorKind::StorageFull.into())
        }

        fn seek(&self, offset: u64) -> io::Result<()> {
            self.cursor.set(offset as usize);
            Ok(())
        }

        fn sync(&self) -> io::Result<()> {
            if self.loses_next_sync.take() {
                self.cache.borrow_mut()[self.platter.borrow().len()..].fill(0);
                return Err(ErrorKind::Other.into());
            }
            self.platter.replace(self.cache.borrow().clone());
            Ok(())
        }

        fn replace(&self, bytes: &[u8]) -> io::Result<()> {
            if bytes.len() > self.room.get() {
                return Err(ErrorKind::StorageFull.into());
            }
            self.cache.replace(bytes.to_vec());
            self.cursor.set(bytes.len());
            self.sync()
        }
    }

    fn appender(room: usize) -> Appender<Drive> {
        let file = Appender::new(Drive::default(), 0);
        file.medium.room.set(room);
        file
    }

    #[test]
    fn an_append_reaches_the_kernel_at_once_and_a_sync_frees_its_memory() {
        let file = appender(100);
        file.append(b"turn");
        assert_eq!(*file.medium.cache.borrow(), b"turn");
        file.sync().unwrap();
        assert_eq!(*file.medium.platter.borrow(), b"turn");
        assert!(locked(&file.tail).bytes.is_empty());
    }

    #[test]
    fn wherever_the_disk_fills_the_file_is_a_prefix_and_is_completed_later() {
        let all: Vec<u8> = (0..40).collect();
        for room in 0..30 {
            let file = appender(room);
            all[..30].chunks(5).for_each(|record| file.append(record));
            assert!(file.error().is_some() && file.sync().is_err());
            assert_eq!(*file.medium.cache.borrow(), all[..room]);

            file.medium.room.set(100);
            file.append(&all[30..35]);
            assert!(all.starts_with(&file.medium.cache.borrow()));
            file.sync().unwrap();
            file.append(&all[35..]);
            assert_eq!(*file.medium.cache.borrow(), all);
            assert_eq!(file.error(), None);
        }
    }

    #[test]
    fn a_backlog_of_many_pieces_is_written_in_order_and_counts_against_the_limit() {
        let all: Vec<u8> = (0..3 * PIECE_BYTES).map(|n| (n % 251) as u8).collect();
        let file = appender(0);
        file.append(&all);
        assert!(file.exceeds(all.len() - 1) && !file.exceeds(all.len()));
        file.medium.room.set(PIECE_BYTES + 7);
        assert!(file.sync().is_err() && !file.exceeds(2 * PIECE_BYTES));
        file.medium.room.set(usize::MAX);
        file.sync().unwrap();
        assert!(*file.medium.platter.borrow() == all && !file.exceeds(0));
        assert!(locked(&file.tail).bytes.capacity() <= SPARE_BYTES);
    }

    #[test]
    fn a_keyframe_of_any_size_is_no_backlog_and_holds_off_the_next_until_it_is_stored() {
        let file = appender(usize::MAX);
        file.append(b"turn");
        assert!(!file.is_lagging());
        file.append_keyframe(&vec![1; SERVER_FRAME_BYTES + 1]);
        assert!(file.is_lagging() && !file.exceeds(0));
        file.sync().unwrap();
        assert!(!file.is_lagging());
    }

    #[test]
    fn on_a_full_disk_only_the_turns_around_a_keyframe_count_against_the_limit() {
        let file = appender(50);
        file.append(b"turn");
        file.append_keyframe(&[1; 100]);
        file.append(b"turn");
        assert!(file.is_lagging() && file.exceeds(7) && !file.exceeds(8));
        file.medium.room.set(106);
        assert!(file.sync().is_err() && file.exceeds(3) && !file.exceeds(4));
        file.medium.room.set(108);
        file.sync().unwrap();
        file.append(b"turn");
        assert!(file.exceeds(3) && !file.exceeds(4));
    }

    #[test]
    fn what_a_failed_sync_may_have_lost_is_written_again() {
        let file = appender(100);
        file.append(b"one ");
        file.sync().unwrap();
        file.append(b"two ");
        file.medium.loses_next_sync.set(true);
        assert!(file.sync().is_err());
        file.append(b"three");
        file.sync().unwrap();
        assert_eq!(*file.medium.platter.borrow(), b"one two three");
    }

    #[test]
    fn nothing_is_appended_to_the_old_content_while_a_replacement_has_no_room() {
        let file = appender(8);
        file.append(b"old");
        file.replace(b"new header".to_vec());
        assert!(file.sync().is_err());
        file.append(b", turn");
        assert_eq!(*file.medium.cache.borrow(), b"old");
        file.medium.room.set(100);
        file.sync().unwrap();
        assert_eq!(*file.medium.platter.borrow(), b"new header, turn");
    }
}
