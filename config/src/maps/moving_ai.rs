//! Reads a map in the Moving AI grid format.

use phalanx_sim::limits::MAP_SIDE;
use phalanx_sim::setup::Map;
use phalanx_sim::spelling::{self, Quoted};

use super::letters::Letters;
use super::{Legend, Reading, fill};
use crate::error::Result;
use crate::source::{Source, UNDECODED, UNDECODED_CAUSE};

const HEADER_WORDS: [&str; 4] = ["type", "height", "width", "map"];

pub(super) fn read(source: &Source, reading: &Reading) -> Result<Map> {
    let grid = Grid::read_header(source, &reading.legend)?;
    let mut map = (reading.open)(grid.width, grid.height)?;
    fill(&mut map, &grid.tiles()?);
    Ok(map)
}

/// A map whose header has been read, so that its size is known before any memory is taken.
struct Grid<'a> {
    source: &'a Source,
    letters: Letters,
    width: u32,
    height: u32,
    /// The header's height, which an error about missing rows points at.
    height_line: &'a str,
    /// All that follows the header.
    rows: &'a str,
}

impl<'a> Grid<'a> {
    fn read_header(source: &'a Source, legend: &Legend) -> Result<Self> {
        let letters = Letters::new(legend)?;
        let mut format = None;
        let mut width = None;
        let mut height = None;
        let mut rest = source.text();
        if rest.trim().is_empty() {
            return Err(source.error(source.end(), "the file is empty"));
        }
        let last = loop {
            let Some((line, after)) = rest.trim_start().split_once('\n') else {
                return Err(source.error(source.end(), "the file ends before the line `map`"));
            };
            rest = after;
            let (word, value) = split_word(line);
            let repeated = match word.to_ascii_lowercase().as_str() {
                "type" => format.replace(octile(source, value)?).is_some(),
                "width" => width.replace(side(source, line)?).is_some(),
                "height" => height.replace((side(source, line)?, line)).is_some(),
                "map" if value.is_empty() => break line,
                "map" => return Err(source.error(value, "`map` must be alone on its line")),
                _ if letters.is_row(line.trim_end()) => {
                    let cause = "the rows begin before the line `map` has ended the header";
                    return Err(source.error(line, cause));
                }
                _ => {
                    let cause = spelling::unknown("header word", word, HEADER_WORDS);
                    return Err(source.error(line, cause));
                }
            };
            if repeated {
                return Err(source.error(line, format!("`{word}` is given twice")));
            }
        };
        let missing = |line| source.error(last, format!("the header lacks the line `{line}`"));
        format.ok_or_else(|| missing("type octile"))?;
        let (height, height_line) = height.ok_or_else(|| missing("height ROWS"))?;
        Ok(Self {
            source,
            letters,
            height,
            height_line,
            width: width.ok_or_else(|| missing("width COLUMNS"))?,
            rows: rest,
        })
    }

    /// Reads the rows.
    fn tiles(&self) -> Result<Vec<u8>> {
        let area = self.width as usize * self.height as usize;
        let mut tiles = Vec::with_capacity(area.min(self.rows.len()));
        let height = self.height;
        let mut lines = self.rows.lines().map(str::trim);
        let mut next_line = || lines.find(|line| !line.is_empty());
        for row in 0..height {
            let line = next_line().ok_or_else(|| {
                let cause = format!("height is {height}, but the map has only {row} rows");
                self.source.error(self.height_line, cause)
            })?;
            self.read_row(row, line, &mut tiles)?;
        }
        // A citation may follow, but a further row means that the height is wrong.
        match next_line() {
            Some(line) if self.letters.is_row(line) => {
                let cause = format!("height is {height}, but the map has more rows than that");
                Err(self.source.error(line, cause))
            }
            _ => Ok(tiles),
        }
    }

    fn read_row(&self, row: u32, line: &str, tiles: &mut Vec<u8>) -> Result<()> {
        let which = || format!("row {} of {}", row + 1, self.height);
        let before = tiles.len();
        for (offset, letter) in line.char_indices() {
            let Some(terrain) = self.letters.terrain(letter) else {
                let cause = match letter {
                    UNDECODED => UNDECODED_CAUSE.to_owned(),
                    _ => format!(
                        "unknown tile {letter:?} in {}; . G S are ground, W is water and @ O T are \
                         rock, and any other letter needs a terrain in the map's `legend`",
                        which()
                    ),
                };
                return Err(self.source.error(&line[offset..], cause));
            };
            tiles.push(terrain.0);
        }
        let tiles = tiles.len() - before;
        let width = self.width;
        if tiles != width as usize {
            let cause = format!("width is {width}, but {} has {tiles} tiles", which());
            return Err(self.source.error(line, cause));
        }
        Ok(())
    }
}

/// Whether a text begins as a map does.
pub(crate) fn resembles(text: &str) -> bool {
    let (word, rest) = split_word(text);
    word.eq_ignore_ascii_case("type") && split_word(rest).0.eq_ignore_ascii_case("octile")
}

/// Whether a text begins with any line of a header.
pub(super) fn has_header(text: &str) -> bool {
    let (word, _) = split_word(text);
    HEADER_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word))
}

fn split_word(line: &str) -> (&str, &str) {
    let line = line.trim();
    let (word, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
    (word, rest.trim_start())
}

fn octile(source: &Source, value: &str) -> Result<()> {
    if value.eq_ignore_ascii_case("octile") {
        return Ok(());
    }
    let cause = format!("type {} is not supported; only `octile` is", Quoted(value));
    Err(source.error(value, cause))
}

fn side(source: &Source, line: &str) -> Result<u32> {
    let (word, value) = split_word(line);
    match value.parse() {
        Ok(tiles @ 1..=MAP_SIDE) => Ok(tiles),
        _ => {
            let word = word.to_ascii_lowercase();
            let found = Quoted(value);
            let cause = format!("{word} must be a whole number from 1 to {MAP_SIDE}, not {found}");
            Err(source.error(value, cause))
        }
    }
}
