//! Declares how the page shows a game, and which orders it offers.

use std::sync::Arc;

use mlua::{Result, Table, Value};
use phalanx_sim::Scripts;
use phalanx_sim::view::{Bar, Button, Look};
use serde::de::DeserializeOwned;

use super::{Callback, Collector, Library};
use crate::fault::{refuse, unknown};
use crate::limits::{CONTROL_BYTES, FILE_BYTES, TEXT_BYTES};
use crate::values::{Options, Text, deserialize, to_json};

pub(crate) enum PagePart {
    Goal(String),
    Look(String, Look),
    Counter(String, Callback),
    Bar(Bar),
    Button(Box<Button>),
}

pub(super) fn add(game: &Library<'_>, scripts: &Arc<Scripts>) -> Result<()> {
    let scripts = scripts.clone();
    game.add("look", move |_, collector, (Text(kind), table)| {
        let look = look(collector, &scripts, &table)?;
        collector.show(PagePart::Look(short(kind)?, look))
    })?;
    game.add("goal", |_, it, Text(goal)| {
        it.show(PagePart::Goal(short(goal)?))
    })?;
    game.add("counter", |_, collector, (Text(label), function)| {
        let label = short(label)?;
        let callback = collector.callback(&format!("the counter {label:?}"), function);
        collector.show(PagePart::Counter(label, callback))
    })?;
    game.add("bar", |_, it, bar: Value| {
        it.show(PagePart::Bar(small(&bar)?))
    })?;
    game.add("button", |_, it, button: Value| {
        it.show(PagePart::Button(small(&button)?))
    })
}

impl Collector {
    fn show(&mut self, part: PagePart) -> Result<()> {
        self.page.push(part);
        Ok(())
    }
}

fn short(text: String) -> Result<String> {
    match text.len() <= TEXT_BYTES {
        true => Ok(text),
        false => refuse(format!("the text is longer than {TEXT_BYTES} bytes")),
    }
}

fn small<T: DeserializeOwned>(table: &Value) -> Result<T> {
    match to_json(table)?.to_string().len() <= CONTROL_BYTES {
        true => deserialize(table),
        false => refuse(format!(
            "a bar or a button may take {CONTROL_BYTES} bytes as JSON"
        )),
    }
}

fn look(collector: &mut Collector, scripts: &Scripts, table: &Table) -> Result<Look> {
    let options = Options::new(Some(table), &["figure", "image"])?;
    let mut look = Look::default();
    if let Some(figure) = options.get::<Value>("figure")? {
        look.figure = deserialize(&figure)?;
    }
    if let Some(Text(path)) = options.get("image")? {
        let Some(image) = scripts.0.get(&path) else {
            let images = scripts.0.keys().filter(|it| !it.ends_with(".lua"));
            return refuse(unknown("image", &path, images.map(String::as_str)));
        };
        collector.image_bytes += image.len();
        if collector.image_bytes > FILE_BYTES {
            return refuse(format!(
                "the looks' images take more than {} MiB",
                FILE_BYTES >> 20
            ));
        }
        look.image = Some(image.clone());
    }
    Ok(look)
}
