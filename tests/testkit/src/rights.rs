//! Gives others the right to read a file, and looks whether they have it, without the server's code.

pub use this_system::{is_open_to_others, open_to_all};

#[cfg(unix)]
mod this_system {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    pub fn open_to_all(path: &Path) {
        let mode = if path.is_dir() { 0o755 } else { 0o644 };
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    pub fn is_open_to_others(path: &Path) -> bool {
        fs::metadata(path).unwrap().permissions().mode() & 0o077 != 0
    }
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "these are calls into Windows")]
mod this_system {
    use std::os::windows::ffi::OsStrExt;
    use std::path::Path;
    use std::ptr::null_mut;

    use windows_sys::Win32::Security::Authorization::{
        ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
    };
    use windows_sys::Win32::Security::{
        DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW,
    };
    use windows_sys::w;

    /// The bytes of `S-1-1-0`, which stands for everybody.
    const EVERYBODY: [u8; 12] = [1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0];

    fn wide(path: &Path) -> Vec<u16> {
        path.as_os_str().encode_wide().chain([0]).collect()
    }

    /// What is made in a folder from now on inherits that, unless it has a list of its own.
    pub fn open_to_all(path: &Path) {
        let mut descriptor = null_mut();
        // SAFETY: Both texts end in a zero, and the descriptor is only used once it is made.
        unsafe {
            let made = ConvertStringSecurityDescriptorToSecurityDescriptorW(
                w!("D:(A;OICI;FA;;;WD)"),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            );
            assert_ne!(made, 0);
            let set = SetFileSecurityW(wide(path).as_ptr(), DACL_SECURITY_INFORMATION, descriptor);
            assert_ne!(set, 0);
        }
    }

    /// Whether its list names everybody, as it does after [`open_to_all`].
    pub fn is_open_to_others(path: &Path) -> bool {
        let mut descriptor = [0u32; 1024];
        let mut needed = 0;
        // SAFETY: The path ends in a zero, and the buffer has that size.
        let read = unsafe {
            GetFileSecurityW(
                wide(path).as_ptr(),
                DACL_SECURITY_INFORMATION,
                descriptor.as_mut_ptr().cast(),
                size_of_val(&descriptor) as u32,
                &mut needed,
            )
        };
        assert_ne!(read, 0, "{path:?}");
        let bytes = descriptor.map(u32::to_le_bytes).concat();
        bytes.windows(EVERYBODY.len()).any(|it| it == EVERYBODY)
    }
}
