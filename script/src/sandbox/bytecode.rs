//! Finds what a function does to the variables around it, by reading what Lua 5.4 has compiled it to.
//!
//! No hook tells of an assignment to an upvalue, so this is the only way to know of one.

/// The signature, the format, the sizes and samples of numbers, and the count of upvalues.
const HEADER_BYTES: usize = 32;
/// Marks an instruction whose line is listed whole, and not as a step from the last.
const ABSOLUTE_LINE: i8 = -0x80;

const SET_UPVALUE: u32 = 10;
const GET_FIELD_OF_UPVALUE: u32 = 11;
const GET_FIELD: u32 = 14;
const SET_FIELD_OF_UPVALUE: u32 = 15;

/// What a function, or one inside it, does with a variable from outside.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Use {
    AssignsUpvalue(String),
    AssignsGlobal(String),
    /// With the field that it reads of that next, if it does.
    ReadsGlobal(String, Option<String>),
}

/// Each use with its line. `dump` must be Lua's own, with its debug information.
pub(super) fn uses(dump: &[u8]) -> Vec<(usize, Use)> {
    let function = Dump(&dump[HEADER_BYTES..]).function();
    let mut uses = Vec::new();
    function.find_uses(&vec![true; function.upvalues.len()], &mut uses);
    uses
}

struct Function {
    code: Vec<u32>,
    lines: Vec<usize>,
    /// Any that is no string is empty.
    constants: Vec<String>,
    upvalues: Vec<Upvalue>,
    inner: Vec<Function>,
}

struct Upvalue {
    name: String,
    /// Which upvalue of the enclosing function it is, unless it is a local of that.
    inherited: Option<usize>,
}

/// An instruction's code and its operands A, B and C.
fn decode(instruction: u32) -> (u32, [usize; 3]) {
    let operands = [7, 16, 24].map(|shift| (instruction >> shift & 0xff) as usize);
    (instruction & 0x7f, operands)
}

impl Function {
    /// `is_outer` tells of each upvalue whether it is from outside the function that was asked about.
    fn find_uses(&self, is_outer: &[bool], uses: &mut Vec<(usize, Use)>) {
        let is_globals = |index: usize| is_outer[index] && self.upvalues[index].name == "_ENV";
        for (at, &instruction) in self.code.iter().enumerate() {
            let found = match decode(instruction) {
                (SET_UPVALUE, [_, b, _]) if is_outer[b] => {
                    Use::AssignsUpvalue(self.upvalues[b].name.clone())
                }
                (SET_FIELD_OF_UPVALUE, [a, b, _]) if is_globals(a) => {
                    Use::AssignsGlobal(self.constants[b].clone())
                }
                (GET_FIELD_OF_UPVALUE, [a, b, c]) if is_globals(b) => {
                    Use::ReadsGlobal(self.constants[c].clone(), self.field_read(at + 1, a))
                }
                _ => continue,
            };
            uses.push((self.lines[at], found));
        }
        for inner in &self.inner {
            let inherits = |it: &Upvalue| it.inherited.is_some_and(|index| is_outer[index]);
            inner.find_uses(&Vec::from_iter(inner.upvalues.iter().map(inherits)), uses);
        }
    }

    /// The field that an instruction reads of a register, if it does.
    fn field_read(&self, at: usize, register: usize) -> Option<String> {
        match decode(*self.code.get(at)?) {
            (GET_FIELD, [_, b, c]) if b == register => Some(self.constants[c].clone()),
            _ => None,
        }
    }
}

/// What is left to read.
struct Dump<'a>(&'a [u8]);

impl<'a> Dump<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).expect("Lua has written it whole")
    }

    fn byte(&mut self) -> u8 {
        self.take(1)[0]
    }

    /// Seven bits a byte, the highest first. The last byte has its top bit set.
    fn number(&mut self) -> usize {
        let mut number = 0;
        loop {
            let byte = self.byte();
            number = number << 7 | usize::from(byte & 0x7f);
            if byte >= 0x80 {
                return number;
            }
        }
    }

    fn string(&mut self) -> String {
        let length = self.number().saturating_sub(1);
        String::from_utf8_lossy(self.take(length)).into_owned()
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.number()).map(|_| item(self)).collect()
    }

    fn constant(&mut self) -> String {
        const NUMBER: u8 = 3;
        const STRING: u8 = 4;
        match self.byte() & 0xf {
            STRING => return self.string(),
            NUMBER => _ = self.take(8),
            _ => {}
        }
        String::new()
    }

    fn function(&mut self) -> Function {
        let _source = self.string();
        let first_line = self.number();
        let _last_line = self.number();
        let _parameters_and_stack = self.take(3);
        let code = self.list(|dump| u32::from_ne_bytes(std::array::from_fn(|_| dump.byte())));
        let constants = self.list(Self::constant);
        let origins = self.list(|dump| {
            let [is_local, index, _kind] = std::array::from_fn(|_| dump.byte());
            (is_local == 0).then_some(usize::from(index))
        });
        let inner = self.list(Self::function);
        let lines = self.lines(first_line);
        let _locals = self.list(|dump| (dump.string(), dump.number(), dump.number()));
        let upvalues = self.list(Self::string).into_iter().zip(origins);
        let upvalues = upvalues.map(|(name, inherited)| Upvalue { name, inherited });
        Function {
            code,
            lines,
            constants,
            upvalues: upvalues.collect(),
            inner,
        }
    }

    fn lines(&mut self, mut line: usize) -> Vec<usize> {
        let steps = self.list(|dump| dump.byte() as i8);
        let mut whole = self.list(|dump| (dump.number(), dump.number())).into_iter();
        let line_after = |step: i8| {
            line = match step {
                ABSOLUTE_LINE => whole.next().map_or(line, |(_, whole)| whole),
                _ => line.saturating_add_signed(step.into()),
            };
            line
        };
        steps.into_iter().map(line_after).collect()
    }
}
