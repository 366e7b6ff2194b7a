//! What the host asks of the operating system besides files and sockets.

use std::fs;
use std::path::Path;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The memory that this process may use: the machine's, or less if its cgroup says so.
pub(super) fn memory() -> Option<u64> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let installed = Some(System::new_with_specifics(wanted).total_memory());
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = cgroup_limit(Path::new("/sys/fs/cgroup"), &membership);
    installed
        .filter(|&bytes| bytes > 0)
        .into_iter()
        .chain(limit)
        .min()
}

/// The least limit of this process's cgroup and those above it. `sysinfo` reads only the topmost,
/// which has a container's limit but not a systemd unit's.
fn cgroup_limit(root: &Path, membership: &str) -> Option<u64> {
    let limits = membership.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (hierarchy, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (root.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(hierarchy.join(group).join(file)).ok();
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups
            .filter_map(|path| read(path)?.trim().parse().ok())
            .min()
    });
    limits.min()
}

/// Has this thread give way to the others, to about a tenth of a busy core. Only Linux keeps a
/// priority for each thread in this way.
pub(crate) fn lower_priority() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{getpid, getpriority_process, setpriority_process};

        // It counts from the main thread's, so that a second call changes nothing.
        let usual = getpriority_process(Some(getpid()));
        if let Err(error) = usual.and_then(|usual| setpriority_process(None, usual + 10)) {
            tracing::debug!(%error, "cannot lower a thread's priority");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_of(files: &[(&str, &str)], membership: &str) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        cgroup_limit(root.path(), membership)
    }

    #[test]
    fn the_least_limit_above_the_process_counts() {
        let files = [
            ("system.slice/memory.max", "3000\n"),
            ("system.slice/phalanx.service/memory.max", "max\n"),
            ("user.slice/memory.max", "5\n"),
        ];
        let membership = "0::/system.slice/phalanx.service\n";
        assert_eq!(limit_of(&files, membership), Some(3000));
        assert_eq!(limit_of(&files[1..], membership), None);
    }

    #[test]
    fn a_container_has_its_limit_at_the_top_in_either_version_of_cgroups() {
        assert_eq!(limit_of(&[("memory.max", "700\n")], "0::/\n"), Some(700));
        let files = [("memory/memory.limit_in_bytes", "800\n")];
        let membership = "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n";
        assert_eq!(limit_of(&files, membership), Some(800));
    }
}
