//! A map's bytes, which hold each bit of the tiles' terrains as a bitmap of its own.

use super::Map;
use super::pages::{PAGE, PageTiles};
use crate::setup::Terrain;
use crate::state::{DecodeError, LayoutId, Layouts, Reader, Visitor};
use crate::{Fx, State, limits};

/// A bit for each tile, in rows that are padded to whole words. It is empty if no bit is set.
type Bitmap = Vec<u32>;

#[derive(Clone, State)]
struct StoredMap {
    width: u32,
    height: u32,
    tile_size: Fx,
    /// The lowest bit of each tile. On a map of ground and rock, that is the walls.
    #[state(renamed_from = "walls")]
    low_bits: Bitmap,
    #[state(default)]
    high_bits: Vec<Bitmap>,
    #[state(default = Terrain::built_in())]
    terrains: Vec<Terrain>,
}

/// One bit of each tile in a page's row.
fn gather(tiles: &[u8; PAGE], bit: usize) -> u32 {
    let (eights, _) = tiles.as_chunks();
    eights.iter().rfold(0, |bits, &eight| {
        let ones = u64::from_le_bytes(eight) >> bit & 0x0101_0101_0101_0101;
        bits << 8 | (ones.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32
    })
}

impl Map {
    /// The words in a row of a bitmap.
    pub(crate) fn stride(&self) -> usize {
        (self.width as usize).div_ceil(PAGE)
    }

    fn bitmap(&self, bit: usize) -> Bitmap {
        let has_bit = |terrain: u8| terrain >> bit & 1 == 1 && self.variety.has(terrain);
        if !(0..=u8::MAX).any(has_bit) {
            return Bitmap::new();
        }
        let mut words = Bitmap::with_capacity(self.stride() * self.height as usize);
        for row in 0..self.height as usize {
            let pages = self.pages[row / PAGE].iter();
            words.extend(pages.map(|page| gather(&page.tiles[row % PAGE], bit)));
        }
        if words.iter().all(|&word| word == 0) {
            words.clear();
        }
        words
    }

    /// This map with the tiles of some bitmaps, the lowest bit's first, unless they don't fit it.
    pub(super) fn with_bitmaps(mut self, bitmaps: &[Bitmap]) -> Option<Self> {
        let Self { width, height, .. } = self;
        let stride = self.stride();
        let fits = |bitmap: &Bitmap| bitmap.is_empty() || bitmap.len() == stride * height as usize;
        if !bitmaps.iter().all(fits) {
            return None;
        }
        if bitmaps.iter().all(Bitmap::is_empty) {
            return Some(self);
        }
        let terrains = self.terrains().len();
        let mut are_known = true;
        self.fill_pages(|left, top| {
            let mut tiles = PageTiles::default();
            let on_map = u32::MAX >> (left + PAGE as u32).saturating_sub(width);
            for (line, row) in tiles.iter_mut().zip(top..height) {
                for (bit, bitmap) in bitmaps.iter().enumerate() {
                    let index = row as usize * stride + left as usize / PAGE;
                    let mut word = bitmap.get(index).map_or(0, |word| word & on_map);
                    while word != 0 {
                        line[word.trailing_zeros() as usize] |= 1 << bit;
                        word &= word - 1;
                    }
                }
            }
            let highest = tiles.as_flattened().iter().copied().fold(0, u8::max);
            are_known &= usize::from(highest) < terrains;
            if are_known {
                tiles
            } else {
                PageTiles::default()
            }
        });
        are_known.then_some(self)
    }
}

impl State for Map {
    fn visit<V: Visitor>(&self, visitor: &mut V) {
        let mut high_bits = Vec::from_iter((1..u8::BITS as usize).map(|bit| self.bitmap(bit)));
        while high_bits.pop_if(|bitmap| bitmap.is_empty()).is_some() {}
        let stored = StoredMap {
            width: self.width,
            height: self.height,
            tile_size: self.tile_size,
            low_bits: self.bitmap(0),
            high_bits,
            terrains: self.terrains().to_vec(),
        };
        stored.visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let (width, height, tile_size, low_bits) = State::read(reader)?;
        let mut bitmaps: Vec<Bitmap> = reader.at_most(u8::BITS as usize - 1)?;
        bitmaps.insert(0, low_bits);
        let terrains = reader.at_most(limits::TERRAINS)?;
        let open = Self::of_terrains(width, height, tile_size, terrains);
        let map = open.ok().and_then(|open| open.with_bitmaps(&bitmaps));
        map.ok_or_else(|| reader.error("an impossible map"))
    }

    fn layout(layouts: &mut Layouts) -> LayoutId {
        StoredMap::layout(layouts)
    }
}
