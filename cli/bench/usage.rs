//! What the operating system says about this process: processor time and memory.

use std::time::Duration;

use cpu_time::ThreadTime;
use phalanx_sim::Runtime;

/// The processor time that the threads which simulate have had so far.
pub(super) fn processor_time(runtime: &Runtime) -> Duration {
    let own = || ThreadTime::now().as_duration();
    if runtime.threads() == 1 {
        return own();
    }
    runtime.install(|| rayon::broadcast(|_| own()).into_iter().sum())
}

/// The most resident memory so far, in bytes.
#[cfg(unix)]
pub(super) fn peak_memory() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};

    // There, `getrusage` starts from the peak of whichever program has started this one.
    if cfg!(target_os = "linux") {
        return linux_status("VmHWM:");
    }
    let is_in_bytes = cfg!(target_vendor = "apple");
    let unit = if is_in_bytes { 1 } else { 1024 };
    let peak = getrusage(UsageWho::RUSAGE_SELF).ok()?.max_rss();
    Some(u64::try_from(peak).ok()? * unit)
}

/// The most resident memory so far, in bytes.
#[cfg(windows)]
pub(super) fn peak_memory() -> Option<u64> {
    let counters = winsafe::HPROCESS::GetCurrentProcess().GetProcessMemoryInfo();
    Some(counters.ok()?.PeakWorkingSetSize as u64)
}

/// The memory that is resident now, in bytes. Only Linux is asked.
pub(super) fn resident_memory() -> Option<u64> {
    linux_status("VmRSS:")
}

/// An amount of memory in the kernel's account of this process, in bytes.
fn linux_status(label: &str) -> Option<u64> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(label))?;
    let kilobytes: u64 = line.trim().strip_suffix(" kB")?.parse().ok()?;
    Some(kilobytes * 1024)
}
