//! Runs a function, one instruction at a time, and stops at the first thing that no valid program does.
//!
//! Reference counts are real, in OSSA too: `copy_value` retains, and `destroy_value` releases. A function that the program
//! only declares is opaque: the call is recorded, and then its body in `outside.sil` runs, if it has one there.

mod accesses;
mod calls;
mod control;
mod frame;
mod lifetimes;
mod storage;
mod values;

use fastrand::Rng;
use resil_ir::{InstId, Symbol, Traits};
use rustc_hash::FxHashMap;

use self::accesses::TrackedAccess;
use self::frame::Frame;
use self::lifetimes::Lexical;
use crate::memory::Memory;
use crate::program::Program;
use crate::trace::{Run, Stop, Trace, required};
use crate::value::{Datum, ObjectId};

const MAX_STEPS: usize = 200_000;
/// It bounds the interpreter's own recursion, through calls and through releases.
const MAX_DEPTH: usize = 48;

struct Machine<'p> {
    program: &'p Program,
    memory: Memory,
    globals: FxHashMap<Symbol, ObjectId>,
    /// Those that are suspended, by their tokens.
    coroutines: Vec<Option<Frame<'p>>>,
    lexical: Vec<Lexical>,
    accesses: Vec<TrackedAccess>,
    /// How many of the running functions are not in OSSA.
    lowered_frames: usize,
    frames_made: usize,
    depth: usize,
    steps: usize,
    /// What opaque functions return.
    inputs: Rng,
    trace: Trace,
}

/// How control leaves a function.
enum Exit {
    Return(Datum),
    Throw(Datum),
    /// The yielded values, and then the token.
    Yield(Vec<Datum>),
    Unwind,
}

/// Runs a function without parameters. `inputs` decides what opaque functions return.
pub fn run(program: &Program, function: &str, inputs: u64) -> Trace {
    let mut machine = Machine {
        program,
        memory: Memory::default(),
        globals: FxHashMap::default(),
        coroutines: Vec::new(),
        lexical: Vec::new(),
        accesses: Vec::new(),
        lowered_frames: 0,
        frames_made: 0,
        depth: 0,
        steps: 0,
        inputs: Rng::with_seed(inputs),
        trace: Trace::default(),
    };
    let stop = machine.run_to_end(function).err();
    Trace { stop, ..machine.trace }
}

impl<'p> Machine<'p> {
    fn run_to_end(&mut self, function: &str) -> Run<()> {
        let outside = |name| required(Program::outside().code(Symbol::new(name)));
        self.enter(outside("set_up")?, &[], Vec::new())?;
        self.call(&Datum::Function(Symbol::new(function)), &[], Vec::new())?;
        self.enter(outside("tear_down")?, &[], Vec::new())?;
        self.check_leaks()
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        if self.depth == MAX_DEPTH {
            return Err(Stop::Limit);
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Runs a frame until control leaves it.
    fn resume(&mut self, mut frame: Frame<'p>) -> Run<Exit> {
        let is_lowered = usize::from(!frame.code.header.is_ossa());
        self.lowered_frames += is_lowered;
        let mut exit = loop {
            let inst = frame.next;
            if let Some(exit) = self.step(&mut frame, inst).map_err(|stop| frame.locate(stop, inst))? {
                break exit;
            }
        };
        self.lowered_frames -= is_lowered;
        if let Exit::Yield(values) = &mut exit {
            values.push(Datum::Token(self.coroutines.len()));
            self.coroutines.push(Some(frame));
        } else {
            self.lexical.retain(|lexical| lexical.frame != frame.id);
        }
        Ok(exit)
    }

    fn step(&mut self, frame: &mut Frame<'p>, id: InstId) -> Run<Option<Exit>> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Stop::Limit);
        }
        let body = &frame.code.body;
        let inst = &body[id];
        let operands = frame.operands(inst)?;
        self.end_lifetimes(frame, id)?;
        self.check_exclusivity(frame, id, &operands)?;
        if inst.is(Traits::TERMINATOR) {
            return self.terminator(frame, inst, &operands);
        }
        let result = self.instruction(frame, inst, &operands)?;
        let has_many = inst.op.result_count() != Some(1);
        for (index, value) in body.results(id).enumerate() {
            self.define(frame, value, if has_many { result.part(index)? } else { result.clone() });
        }
        frame.next = required(body.next_inst(id))?;
        Ok(None)
    }
}
