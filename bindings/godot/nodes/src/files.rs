//! Turns Godot's paths into the system's. What lies in a pack is first copied out of it.

use std::fs;
use std::path::{Path, PathBuf};

use godot::classes::{ClassDb, Engine, FileAccess, Os};
use godot::prelude::*;
use phalanx_embed::{Error, ErrorKind};
use tempfile::TempDir;

use crate::Result;

const RESOURCES: &str = "res://";
const USER_DATA: &str = "user://";

/// Those of scripts, images, scenarios, maps and Tiled's files.
const EXTENSIONS: &[&str] = &[
    "lua", "png", "ron", "map", "txt", "tmx", "tsx", "tx", "tmj", "tsj", "json",
];

/// The copies that one match needs. Dropping it deletes them.
#[derive(Default)]
pub(crate) struct Files {
    copies: Option<TempDir>,
}

impl Files {
    /// A save or a replay.
    pub fn file(&mut self, path: &str) -> Result<PathBuf> {
        if !is_packed(path) {
            return Ok(on_disk(path));
        }
        self.copy_file(&simplified(path))
    }

    /// A scenario, whose map may lie in its folder or under it.
    pub fn scenario(&mut self, path: &str) -> Result<PathBuf> {
        if is_packed(path) {
            let folder = GString::from(&simplified(path)).get_base_dir();
            self.copy_folder(&folder.to_string())?;
        }
        self.file(path)
    }

    /// The folder of a game in Lua.
    pub fn game(&mut self, path: &str) -> Result<PathBuf> {
        if !is_packed(path) {
            return Ok(on_disk(path));
        }
        let folder = simplified(path);
        self.copy_file(&join(&folder, "game.lua"))?;
        self.copy_folder(&folder)?;
        self.place_of(&folder)
    }

    /// Has an error name the originals, and not their copies.
    pub fn name_originals(&self, mut error: Error) -> Error {
        if let Some(copies) = &self.copies {
            let prefix = copies.path().join("");
            error.message = error.message.replace(&*prefix.to_string_lossy(), RESOURCES);
        }
        error
    }

    fn copy_folder(&mut self, folder: &str) -> Result<()> {
        if !call_dir_access("dir_exists_absolute", folder).booleanize() {
            return Ok(());
        }
        for name in list("get_files_at", folder) {
            let extension = Path::new(&name).extension().unwrap_or_default();
            if EXTENSIONS
                .iter()
                .any(|it| extension.eq_ignore_ascii_case(it))
            {
                self.copy_file(&join(folder, &name))?;
            }
        }
        for name in list("get_directories_at", folder) {
            self.copy_folder(&join(folder, &name))?;
        }
        Ok(())
    }

    fn copy_file(&mut self, path: &str) -> Result<PathBuf> {
        if !FileAccess::file_exists(path) {
            return Err(ErrorKind::Content.because(format_args!(
                "{path}: there is no such file; an export has it only if its filter for \
                 non-resource files names it, as `*.lua, *.ron` does"
            )));
        }
        let copy = self.place_of(path)?;
        let bytes = FileAccess::get_file_as_bytes(path);
        let made = copy.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| fs::write(&copy, bytes.as_slice()))
            .map_err(|cause| unwritable(&copy, &cause))?;
        Ok(copy)
    }

    fn place_of(&mut self, path: &str) -> Result<PathBuf> {
        let relative = path.strip_prefix(RESOURCES).unwrap_or(path);
        if relative.split('/').any(|part| part == "..") {
            let cause = format_args!("{path}: this leads out of the project");
            return Err(ErrorKind::Argument.because(cause));
        }
        let copies = match &mut self.copies {
            Some(copies) => copies,
            none => {
                let parent = on_disk(USER_DATA);
                let made = TempDir::with_prefix_in("phalanx-cache-", &parent);
                none.insert(made.map_err(|cause| unwritable(&parent, &cause))?)
            }
        };
        Ok(copies.path().join(relative))
    }
}

/// Where a save is written.
pub(crate) fn writable(path: &str) -> Result<PathBuf> {
    if path.starts_with(RESOURCES) {
        let cause = format_args!("{path}: an export can't write there; save under {USER_DATA}");
        return Err(ErrorKind::Argument.because(cause));
    }
    Ok(on_disk(path))
}

/// The path under `user://`, if it has one.
pub(crate) fn localized(path: &str) -> String {
    let user_data = format!("{}/", Os::singleton().get_user_data_dir());
    match path.strip_prefix(&user_data) {
        Some(relative) => format!("{USER_DATA}{relative}"),
        None => path.to_owned(),
    }
}

fn on_disk(path: &str) -> PathBuf {
    let settings = Engine::singleton().get_singleton("ProjectSettings");
    let mut settings = settings.expect("Godot always has its settings");
    let global = settings.call("globalize_path", vslice![path]);
    global.to_string().into()
}

/// A project that runs from its folder may still have loaded a pack with further files.
fn is_packed(path: &str) -> bool {
    if !path.starts_with(RESOURCES) {
        return false;
    }
    let project = on_disk("res://project.godot");
    let has_folder = project.is_absolute() && project.exists();
    !(has_folder && on_disk(path).exists())
}

fn simplified(path: &str) -> String {
    GString::from(path).simplify_path().to_string()
}

fn join(folder: &str, name: &str) -> String {
    GString::from(folder).path_join(name).to_string()
}

fn call_dir_access(method: &str, path: &str) -> Variant {
    ClassDb::singleton().class_call_static("DirAccess", method, vslice![path])
}

fn list(method: &str, folder: &str) -> Vec<String> {
    let names: PackedStringArray = call_dir_access(method, folder).to();
    let names = names.as_slice().iter().map(GString::to_string);
    names.filter(|name| !name.starts_with('.')).collect()
}

fn unwritable(path: &Path, cause: &std::io::Error) -> Error {
    ErrorKind::System.because(format_args!("{}: {cause}", path.display()))
}
