//! Builds Lua for wasm32, with clang and wasi-libc. For any other target mlua builds it.
//!
//! mlua's own build for wasm32 needs exceptions and imports, and a rules module may have neither.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Names another compiler than `clang`.
const COMPILER: &str = "CC_wasm32_unknown_unknown";
/// Names the folder that has wasi-libc's `include` and `lib`.
const SYSROOT: &str = "WASI_SYSROOT";

const USUAL_SYSROOTS: [&str; 3] = [
    "/usr",
    "/usr/share/wasi-sysroot",
    "/opt/wasi-sdk/share/wasi-sysroot",
];

/// lua-src adds the flags for exceptions unless it takes the target for a system that it knows.
const NOMINAL_TARGET: &str = "wasm32-wali-linux-musl";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(lacks_lua)");
    println!("cargo::rerun-if-changed=wasm");
    if env::var("CARGO_CFG_TARGET_FAMILY").as_deref() != Ok("wasm") {
        return;
    }
    for variable in [COMPILER, SYSROOT] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    // A game that takes no scripts has this crate too, and must build without these tools.
    if let Err(cause) = build_lua() {
        let cause = cause.to_string().replace('\n', " ");
        println!("cargo::rustc-cfg=lacks_lua");
        println!("cargo::rustc-env=WHY_LUA_IS_LACKING={cause}");
        // A file that is never there has cargo try again, and so notice the tools once they are.
        println!("cargo::rerun-if-changed=wasm/never-there");
    }
}

fn build_lua() -> Result<(), Box<dyn Error>> {
    let compiler = find_compiler()?;
    let (headers, libraries) = find_libc()?;

    // Lua includes these whatever it uses of them, and wasi-libc lacks or refuses them.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("setjmp.h"), "")?;
    fs::write(out.join("signal.h"), "typedef int sig_atomic_t;\n")?;

    let platform = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("wasm/platform.h");
    let mut flags = "--target=wasm32-wasi -O2 -w -ULUA_USE_LINUX -nostdlibinc".to_owned();
    for (flag, path) in [
        ("-I", &out),
        ("-isystem", &headers),
        ("-include", &platform),
    ] {
        let path = path.to_string_lossy().replace('\'', r"'\''");
        flags += &format!(" {flag} '{path}'");
    }
    configure_cc(&compiler, &flags);
    let lua = lua_src::Build::new()
        .target(NOMINAL_TARGET)
        .debug(false)
        .try_build(lua_src::Lua54)?;
    cc::Build::new()
        .target(NOMINAL_TARGET)
        .file("wasm/platform.c")
        .try_compile("platform")?;

    lua.print_cargo_metadata();
    println!("cargo::rustc-link-search=native={}", libraries.display());
    // Without the first, `snprintf` can complain on standard error, which would be an import.
    for library in ["c-printscan-long-double", "c"] {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    Ok(())
}

fn find_compiler() -> Result<String, String> {
    let compiler = env::var(COMPILER).unwrap_or("clang".into());
    let targets = Command::new(&compiler).arg("-print-targets").output();
    let targets = targets.map_err(|_| format!("`{compiler}` cannot be run"))?;
    if !String::from_utf8_lossy(&targets.stdout).contains("wasm32") {
        return Err(format!("`{compiler}` has no target wasm32"));
    }
    Ok(compiler)
}

/// The folders of its headers and of its libraries.
fn find_libc() -> Result<(PathBuf, PathBuf), String> {
    let sysroots = match env::var_os(SYSROOT) {
        Some(named) => vec![PathBuf::from(named)],
        None => USUAL_SYSROOTS.map(PathBuf::from).into(),
    };
    for sysroot in sysroots {
        for target in ["wasm32-wasip1", "wasm32-wasi"] {
            let libraries = sysroot.join("lib").join(target);
            if libraries.join("libc.a").exists() {
                let shared = sysroot.join("include");
                let own = shared.join(target);
                return Ok((if own.exists() { own } else { shared }, libraries));
            }
        }
    }
    Err("wasi-libc was not found".into())
}

/// lua-src takes a compiler and flags only from the environment, through the crate `cc`.
#[expect(unsafe_code, reason = "it sets variables of the environment")]
fn configure_cc(compiler: &str, flags: &str) {
    for (name, value) in [
        (format!("CC_{NOMINAL_TARGET}").as_str(), compiler),
        ("CFLAGS", flags),
        ("CC_SHELL_ESCAPED_FLAGS", "1"),
        ("CRATE_CC_NO_DEFAULTS", "1"),
    ] {
        // SAFETY: This program has one thread.
        unsafe { env::set_var(name, value) };
    }
}
