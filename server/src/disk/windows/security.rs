//! The calls that take or give a security descriptor. The standard library has none, and no kept
//! crate wraps them.
#![expect(unsafe_code, reason = "these are calls into Windows")]

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{HandleOrInvalid, OwnedHandle};
use std::path::{self, Component, Path, Prefix};
use std::ptr::null_mut;
use std::slice;

use windows_sys::Win32::Foundation::{FALSE, GENERIC_READ, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSecurityDescriptorToStringSecurityDescriptorW,
    ConvertStringSecurityDescriptorToSecurityDescriptorW, GetNamedSecurityInfoW, SDDL_REVISION_1,
    SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, OWNER_SECURITY_INFORMATION, PROTECTED_DACL_SECURITY_INFORMATION,
    PSECURITY_DESCRIPTOR, SECURITY_ATTRIBUTES, SetFileSecurityW,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, CreateFileW, FILE_ATTRIBUTE_NORMAL, FILE_CREATION_DISPOSITION,
    FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
};
use windows_sys::core::BOOL;
use winsafe::{HPROCESS, TokenInfo, co};

const OWNER_AND_LIST: u32 = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;

/// A valid descriptor, which Windows has allocated.
pub(super) struct Descriptor(PSECURITY_DESCRIPTOR);

impl Descriptor {
    /// Reads a text in the Security Descriptor Definition Language.
    pub(super) fn parse(text: &str) -> io::Result<Self> {
        let text = wide(text.as_ref())?;
        let mut descriptor = null_mut();
        // SAFETY: The text ends in a zero, and the size is optional.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            )
        })?;
        Ok(Self(descriptor))
    }

    /// Its owner and its list. Windows has short names for some users, which only this gives.
    fn text(&self) -> io::Result<String> {
        let mut text = null_mut();
        let mut length = 0;
        // SAFETY: The descriptor is valid.
        check(unsafe {
            ConvertSecurityDescriptorToStringSecurityDescriptorW(
                self.0,
                SDDL_REVISION_1,
                OWNER_AND_LIST,
                &mut text,
                &mut length,
            )
        })?;
        // SAFETY: The call has allocated so many characters.
        let copy =
            String::from_utf16_lossy(unsafe { slice::from_raw_parts(text, length as usize) });
        // SAFETY: They are this function's to free, and are not read again.
        unsafe { LocalFree(text.cast()) };
        Ok(copy.split('\0').next().unwrap_or_default().to_owned())
    }

    /// A file that is made has this descriptor from its first moment. One that exists keeps its own.
    pub(super) fn create_file(
        &self,
        path: &Path,
        how: FILE_CREATION_DISPOSITION,
    ) -> io::Result<()> {
        let path = verbatim(path)?;
        // SAFETY: The path ends in a zero, and the descriptor is valid. Nothing else owns the handle.
        let file = unsafe {
            HandleOrInvalid::from_raw_handle(CreateFileW(
                path.as_ptr(),
                GENERIC_READ,
                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                &self.attributes(),
                how,
                FILE_ATTRIBUTE_NORMAL,
                null_mut(),
            ))
        };
        let file = OwnedHandle::try_from(file);
        file.map(drop).map_err(|_| io::Error::last_os_error())
    }

    pub(super) fn create_folder(&self, path: &Path) -> io::Result<()> {
        let path = verbatim(path)?;
        // SAFETY: The path ends in a zero, and the descriptor is valid.
        check(unsafe { CreateDirectoryW(path.as_ptr(), &self.attributes()) })
    }

    /// Replaces the list of a file or a folder. What is in the folder keeps its own.
    pub(super) fn apply_to(&self, path: &Path) -> io::Result<()> {
        let path = verbatim(path)?;
        let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        // SAFETY: The path ends in a zero, and the descriptor is valid.
        check(unsafe { SetFileSecurityW(path.as_ptr(), parts, self.0) })
    }

    fn attributes(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.0,
            bInheritHandle: FALSE,
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: The call that made it has left it to be freed so.
        unsafe { LocalFree(self.0) };
    }
}

/// The owner and the list of a file or a folder, as text.
pub(super) fn text_of(path: &Path) -> io::Result<String> {
    let path = verbatim(path)?;
    let mut descriptor = null_mut();
    // SAFETY: The path ends in a zero, and the pointers to the descriptor's parts are optional.
    let code = unsafe {
        GetNamedSecurityInfoW(
            path.as_ptr(),
            SE_FILE_OBJECT,
            OWNER_AND_LIST,
            null_mut(),
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        )
    };
    match code {
        0 => Descriptor(descriptor).text(),
        _ => Err(io::Error::from_raw_os_error(code.cast_signed())),
    }
}

/// This process's user, as [`text_of`] would name it.
pub(super) fn current_user() -> io::Result<String> {
    let failed = |code: co::ERROR| io::Error::from_raw_os_error(code.raw().cast_signed());
    let token = HPROCESS::GetCurrentProcess().OpenProcessToken(co::TOKEN::QUERY);
    let token = token.map_err(failed)?;
    let found = token.GetTokenInformation(co::TOKEN_INFORMATION_CLASS::User);
    let found = found.map_err(failed)?;
    let id = match &found {
        TokenInfo::User(user) => user.User.Sid(),
        _ => None,
    };
    let id = id.ok_or_else(|| io::Error::other("the process has no user"))?;
    let id = winsafe::ConvertSidToStringSid(id).map_err(failed)?;
    let text = Descriptor::parse(&format!("O:{id}"))?.text()?;
    super::owner_in(&text).map(str::to_owned)
}

/// The path in the form that may be longer than 260 characters, as the standard library passes it.
fn verbatim(path: &Path) -> io::Result<Vec<u16>> {
    let path = path::absolute(path)?;
    let (new_start, old_start) = match path.components().next() {
        Some(Component::Prefix(prefix)) => match prefix.kind() {
            Prefix::Disk(_) => (r"\\?\", ""),
            Prefix::UNC(..) => (r"\\?\UNC\", r"\\"),
            _ => ("", ""),
        },
        _ => ("", ""),
    };
    let rest = wide(path.as_os_str())?.into_iter().skip(old_start.len());
    Ok(new_start.encode_utf16().chain(rest).collect())
}

/// The text with a zero at its end.
fn wide(text: &OsStr) -> io::Result<Vec<u16>> {
    if text.encode_wide().any(|unit| unit == 0) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    Ok(text.encode_wide().chain([0]).collect())
}

fn check(has_worked: BOOL) -> io::Result<()> {
    match has_worked {
        FALSE => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
