//! `phalanx.d.lua` is the one source of the editor's annotations, the reference and selene's library.
//! `UPDATE_LUA_DOCS=1` has these tests write the other two.

use std::fmt::Write;
use std::path::Path;

use crate::kit::load;

const SOURCE: &str = include_str!("../../phalanx.d.lua");

/// Some builds of selene know only Lua 5.1 and Luau. The latter is nearer to 5.4.
const SELENE_BASE: &str = "# Generated from phalanx.d.lua.
base: luau
globals:
  assert:
    args: [{ type: any }, { type: \"...\", required: false }]
  require:
    args: [{ type: string }]
  math.maxinteger:
    property: read-only
  math.mininteger:
    property: read-only
  math.tointeger:
    args: [{ type: any }]
  math.type:
    args: [{ type: any }]
  string.rep:
    args: [{ type: any }, { type: number }, { type: string, required: false }]
";

/// A run of `---` lines, with the function that it may end in.
#[derive(Default)]
struct Item {
    text: Vec<&'static str>,
    /// Each is a tag without its `@`, and the rest of its line.
    tags: Vec<(&'static str, &'static str)>,
    signature: Option<&'static str>,
    section: Option<&'static str>,
}

fn items() -> impl Iterator<Item = Item> {
    SOURCE.split("\n\n").map(|block| {
        let mut item = Item::default();
        for line in block.lines() {
            if let Some(title) = line.strip_prefix("-- # ") {
                item.section = Some(title);
            } else if let Some(tag) = line.strip_prefix("---@") {
                item.tags.extend(tag.split_once(' '));
            } else if let Some(text) = line.strip_prefix("--- ") {
                item.text.push(text);
            } else if let Some(function) = line.strip_prefix("function ") {
                item.signature = function.strip_suffix(" end");
            }
        }
        item
    })
}

impl Item {
    fn tagged(&self, wanted: &'static str) -> impl Iterator<Item = &'static str> {
        self.tags
            .iter()
            .filter(move |tag| tag.0 == wanted)
            .map(|tag| tag.1)
    }

    fn function_name(&self) -> Option<&'static str> {
        Some(self.signature?.split_once('(')?.0)
    }
}

/// Parts `NAME TYPE Remark.` A type has spaces only in brackets and after a colon.
fn parts(line: &str) -> (&str, &str, &str) {
    let (name, rest) = line.split_once(' ').unwrap();
    let mut depth = 0;
    let mut previous = ' ';
    let end = rest.find(|character| {
        depth += i32::from("({<".contains(character)) - i32::from(")}>".contains(character));
        let is_end = character == ' ' && depth == 0 && previous != ':';
        previous = character;
        is_end
    });
    let (value_type, remark) = rest.split_at(end.unwrap_or(rest.len()));
    (name, value_type, remark)
}

fn reference() -> Result<String, std::fmt::Error> {
    let mut page = String::from(
        "# Lua reference\n\n\
         All that `game` and `world` offer to a [game in Lua](lua.md). A `?` marks what may be nil or left out.\n\
         This page is generated from [`phalanx.d.lua`](../script/phalanx.d.lua), by\n\
         `UPDATE_LUA_DOCS=1 cargo test --workspace --test games annotations`.\n",
    );
    for item in items() {
        if let Some(title) = item.section {
            writeln!(page, "\n## {title}")?;
        }
        let alias = item
            .tagged("alias")
            .next()
            .and_then(|it| it.split_once(' '));
        let class = item
            .tagged("class")
            .next()
            .and_then(|it| it.split(':').next());
        let class = class.filter(|_| !item.text.is_empty());
        let Some(title) = item.signature.or(class).or(alias.map(|it| it.0)) else {
            continue;
        };
        writeln!(page, "\n### `{title}`\n\n{}", item.text.join("\n"))?;
        let members = item.tagged("field").chain(item.tagged("param")).map(parts);
        let mut list = Vec::from_iter(
            members
                .map(|(name, value_type, remark)| format!("- `{name}`: `{value_type}`.{remark}")),
        );
        list.extend(item.tagged("return").map(|it| format!("- Returns `{it}`.")));
        list.extend(alias.map(|it| format!("- It is `{}`.", it.1)));
        if !list.is_empty() {
            writeln!(page, "\n{}", list.join("\n"))?;
        }
    }
    Ok(page)
}

fn selene_library() -> Result<String, std::fmt::Error> {
    let mut library = String::from(SELENE_BASE);
    for item in items() {
        let Some(name) = item.function_name() else {
            continue;
        };
        let argument = |(name, _, _): (&str, &str, &str)| match name {
            "..." => r#"{ type: "..." }"#,
            _ if name.ends_with('?') => "{ type: any, required: false }",
            _ => "{ type: any }",
        };
        let arguments = Vec::from_iter(item.tagged("param").map(parts).map(argument));
        writeln!(library, "  {name}:\n    args: [{}]", arguments.join(", "))?;
    }
    Ok(library)
}

fn assert_current(path: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_LUA_DOCS").is_some() {
        std::fs::write(&path, generated).unwrap();
    }
    let stored = std::fs::read_to_string(&path).unwrap();
    assert!(
        stored == generated,
        "{path:?} is stale; run this test with UPDATE_LUA_DOCS=1"
    );
}

#[test]
fn the_reference_and_selenes_library_are_current() {
    assert_current("../docs/lua-reference.md", &reference().unwrap());
    assert_current("phalanx.yml", &selene_library().unwrap());
}

#[test]
fn the_annotations_have_every_function_and_no_other() {
    let names = Vec::from_iter(items().filter_map(|item| item.function_name()));
    let script = format!(
        "local annotated = {{}}
        for name in ('{}'):gmatch('%S+') do annotated[name] = true end
        for _, library in ipairs({{ 'game', 'world' }}) do
            for name in pairs(_G[library]) do
                assert(annotated[library .. '.' .. name], name .. ' has no annotation')
                annotated[library .. '.' .. name] = nil
            end
        end
        assert(not next(annotated), next(annotated))",
        names.join(" ")
    );
    let definition = "game.define({ name = 'test', version = 1 })";
    load(&format!("{definition} {script}")).unwrap();
}
