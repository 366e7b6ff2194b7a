//! A module is untrusted: whatever its code does, the host gets an error and goes on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use phalanx_protocol::{PackedSetup, Rules};
use phalanx_replay::module::guest::Guest;
use phalanx_replay::{Module, RulesError, catch};
use phalanx_sim::{Game, Runtime, Supervisor};

/// Where the manifest lies in the memory of [`module`]. The panic's message is at 0.
const MANIFEST_AT: usize = 16;

fn game() -> Game {
    Game::builder("empty", 3).build().unwrap()
}

/// The WebAssembly of a module that gives its manifest, and runs `body` for any other request.
fn wasm(body: &str, more: &str) -> Vec<u8> {
    let manifest = Guest::new(game()).answer(&[0], &[]);
    let data = String::from_iter(manifest.iter().map(|byte| format!("\\{byte:02x}")));
    let place = (MANIFEST_AT as u64) << 32 | manifest.len() as u64;
    let text = format!(
        r#"(module
            {more}
            (memory (export "memory") 1)
            (data (i32.const 0) "oh\1b[2Jno")
            (data (i32.const {MANIFEST_AT}) "{data}")
            (func (export "phalanx_request") (param i32) (result i32) i32.const 60000)
            (func (export "phalanx_panic") (result i64) i64.const 8)
            (func $answer (export "phalanx_answer") (param i32) (result i64)
                (if (i32.eqz (i32.load8_u (i32.const 60000))) (then (return (i64.const {place}))))
                {body}
                i64.const 0))"#
    );
    wat::parse_str(text).unwrap()
}

fn module(body: &str) -> Module {
    Module::read(&Module::pack(&wasm(body, "")).unwrap()).unwrap()
}

fn failure_under(runtime: &Runtime, body: &str) -> RulesError {
    let opened = module(body).ruleset(&PackedSetup(Vec::new()), runtime);
    opened.err().expect("the module cannot open a setup")
}

#[track_caller]
fn assert_fails(body: &str, cause: &str) {
    let error = failure_under(&Runtime::default(), body).to_string();
    assert!(error.contains(cause), "{error}");
}

const ENDLESS_LOOP: &str = "(loop $again (br $again))";

#[test]
fn a_module_tells_its_rules_and_schema_without_running() {
    let module = module("unreachable");
    assert_eq!(*module.rules(), Rules::of(&game()));
    assert_eq!(module.schema(), game().schema());
}

#[test]
fn an_endless_loop_runs_out_of_work() {
    // Each round burns much fuel in little time.
    let costly_nothing = "(drop (i32.const 0))".repeat(5000);
    let body = format!("(loop $again {costly_nothing} (br $again))");
    assert_fails(&body, "limit of work");
}

#[test]
fn memory_beyond_the_limit_is_refused() {
    assert_fails("(drop (memory.grow (i32.const 40000)))", "limit of memory");
}

#[test]
fn endless_recursion_is_an_error() {
    assert_fails("(drop (call $answer (i32.const 0)))", "has failed");
}

#[test]
fn an_answer_outside_the_memory_is_refused() {
    assert_fails("(return (i64.const -1))", "outside its memory");
    assert_fails("(return (i64.const 65537))", "outside its memory");
}

#[test]
fn an_answer_that_is_none_is_refused() {
    assert_fails("(return (i64.const 0))", "makes no sense");
    assert_fails("(return (i64.const 8))", "makes no sense");
}

#[test]
fn a_panic_gives_its_message_without_control_characters() {
    let error = failure_under(&Runtime::default(), "unreachable");
    assert_eq!(error, RulesError::Panic("oh [2Jno".to_owned()));
}

#[test]
fn a_module_that_imports_anything_or_starts_by_itself_is_refused() {
    let import = r#"(import "wasi_snapshot_preview1" "fd_write" (func))"#;
    let error = Module::pack(&wasm("", import)).unwrap_err().to_string();
    assert!(error.contains("imports \"fd_write\""), "{error}");

    let start = "(func $first) (start $first)";
    let error = Module::pack(&wasm("", start)).unwrap_err().to_string();
    assert!(error.contains("invalid"), "{error}");
}

#[test]
fn a_program_without_the_macro_is_refused_with_its_name() {
    let error = Module::pack(&wat::parse_str("(module)").unwrap()).unwrap_err();
    assert!(error.to_string().contains("export_module!"), "{error}");
}

/// Halts the work once it has been asked so often, and adds up the memory that is claimed.
#[derive(Debug, Default)]
struct Impatient {
    asked: AtomicU64,
    claimed: AtomicU64,
}

impl Supervisor for Impatient {
    fn is_halted(&self) -> bool {
        self.asked.fetch_add(1, Relaxed) >= 3
    }

    fn claim(&self, bytes: u64) {
        self.claimed.fetch_add(bytes, Relaxed);
    }
}

#[test]
fn a_supervisor_is_told_of_a_modules_memory_and_can_halt_it() {
    let supervisor = Arc::new(Impatient::default());
    let runtime = Runtime::default().with_supervisor(supervisor.clone());
    let body = format!("(drop (memory.grow (i32.const 9))) {ENDLESS_LOOP}");
    let halted = catch(|| failure_under(&runtime, &body));
    assert_eq!(halted, Err("the world was halted".to_owned()));
    assert_eq!(supervisor.claimed.load(Relaxed), 10 << 16);
}

#[test]
fn a_file_that_is_changed_cut_or_of_a_later_interface_is_refused() {
    let file = Module::pack(&wasm("", "")).unwrap();
    let refusal = |file: &[u8]| Module::read(file).unwrap_err().to_string();
    let changed = |at: usize| {
        let mut file = file.clone();
        file[at] ^= 2;
        refusal(&file)
    };
    assert!(changed(0).contains("not a Phalanx rules module"));
    assert!(changed(8).contains("interface version 3"));
    assert!(changed(file.len() / 2).contains("damaged"));
    for length in 8..file.len() {
        assert!(refusal(&file[..length]).contains("damaged"), "{length}");
    }
}

#[test]
fn a_guest_says_that_it_does_not_know_a_later_request() {
    assert_eq!(Guest::new(game()).answer(&[200], &[]), [2]);
}

#[test]
fn code_that_would_swell_in_translation_is_refused() {
    let many_results = "(func (result i64 i64) i64.const 1 i64.const 2)";
    let error = Module::pack(&wasm("", many_results)).unwrap_err();
    assert!(error.to_string().contains("invalid"), "{error}");
}
