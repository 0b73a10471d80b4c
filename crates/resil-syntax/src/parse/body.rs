//! Blocks, and the names of values and labels.

mod recovery;

use std::cell::RefCell;
use std::sync::LazyLock;

use resil_ir::{
    BlockId, Body, Imm, Inst, InstId, List, Opcode, Operand, Operands, Position, Traits, Ty, Value, ValueDef,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use text_size::TextRange;

use super::cursor::{is_word_byte, range};
use super::memo::Memo;
use super::{Parsed, Parser};
use crate::{DebugInfo, SyntaxError};

/// Stands for a value that is used before its definition, until the end of the body.
const PENDING: Value = Value::from_index(u32::MAX as usize);

pub(super) static OPCODES: LazyLock<FxHashMap<&str, Opcode>> =
    LazyLock::new(|| Opcode::ALL.iter().map(|&op| (op.name(), op)).collect());

thread_local! {
    static CONSTANTS: RefCell<Memo<(Opcode, List<Imm>)>> = RefCell::default();
}

/// A `%name`. The compiler's names are small numbers, which need no hashing.
#[derive(Clone, Copy)]
struct Name {
    range: TextRange,
    number: Option<u32>,
}

pub(super) struct BodyParser<'p, 'a> {
    pub(super) parser: &'p mut Parser<'a>,
    body: Body,
    numbered: Vec<Value>,
    named: FxHashMap<&'a str, Value>,
    labels: FxHashMap<&'a str, BlockId>,
    /// Where each block was first branched to.
    first_mentions: Vec<TextRange>,
    forward_uses: Vec<(InstId, usize, Name)>,
    undefs: FxHashMap<Option<Ty>, Value>,
    /// The instruction being read.
    pub(super) operands: Operands,
    pub(super) imms: SmallVec<[Imm; 8]>,
    /// Stands for `imms`, if they were remembered.
    interned_imms: Option<List<Imm>>,
    pub(super) variable_declaration: Option<DebugInfo>,
}

impl Parser<'_> {
    /// Reads blocks up to the closing brace. A static initializer is one block with no label and no terminator.
    pub(super) fn body(&mut self, is_initializer: bool) -> Body {
        let lines = memchr::memchr_iter(b'\n', self.rest()).count();
        self.source_map.insts.reserve(lines);
        self.source_map.values.reserve(lines);
        let mut parser = BodyParser {
            parser: self,
            body: Body::with_capacity(lines),
            numbered: vec![PENDING; lines * 2],
            named: FxHashMap::default(),
            labels: FxHashMap::default(),
            first_mentions: Vec::new(),
            forward_uses: Vec::new(),
            undefs: FxHashMap::default(),
            operands: Operands::new(),
            imms: SmallVec::new(),
            interned_imms: None,
            variable_declaration: None,
        };
        parser.blocks(is_initializer);
        parser.resolve_forward_references();
        if !is_initializer {
            parser.check_terminators();
        }
        parser.body
    }

    /// Whether the text here is `name:` or `name(...):`.
    pub(super) fn at_label(&mut self) -> bool {
        let word = self.peek_word();
        !word.is_empty()
            && self.lookahead(|this| {
                this.move_to(this.position + word.len());
                let has_colon = |end: usize| this.byte_at(end) == b':';
                has_colon(this.position)
                    || this.peek() == b'('
                        && (!OPCODES.contains_key(word) || this.closing_bracket(this.position).is_some_and(has_colon))
            })
    }

    /// Whether the text here is `%name =` or `(%a, %b) =`.
    pub(super) fn at_results(&mut self) -> bool {
        let end = match self.peek() {
            b'%' => Some(self.word_end(self.position + 1)),
            b'(' => self.text[self.position..self.line_end(self.position)].find(')').map(|at| self.position + at + 1),
            _ => None,
        };
        end.is_some_and(|end| {
            self.lookahead(|this| {
                this.move_to(end);
                this.peek() == b'='
            })
        })
    }
}

impl<'a> BodyParser<'_, 'a> {
    fn blocks(&mut self, is_initializer: bool) {
        let mut current = is_initializer.then(|| self.start_block(None));
        while !self.parser.at_end() && self.parser.peek() != b'}' {
            if self.parser.peek() != b'%' && self.parser.at_label() {
                current = Some(self.label());
                continue;
            }
            // The entry block needs no label.
            let block = *current.get_or_insert_with(|| self.start_block(None));
            self.instruction(block);
        }
    }

    fn start_block(&mut self, label: Option<TextRange>) -> BlockId {
        let mut block = label.map(|label| self.block_named(label));
        if let (Some(label), Some(known)) = (label, block)
            && self.parser.source_map.block(known).is_some()
        {
            let message = format!("the block `{}` is defined twice", &self.parser.text[label]);
            self.parser.report("duplicate-name", label, message);
            block = None;
        }
        let block = block.unwrap_or_else(|| self.new_block(TextRange::default()));
        self.parser.source_map.blocks[block.index()] = label.unwrap_or_default();
        self.body.append_block(block);
        block
    }

    fn new_block(&mut self, mention: TextRange) -> BlockId {
        self.first_mentions.push(mention);
        self.parser.source_map.blocks.push(TextRange::default());
        self.body.new_block()
    }

    pub(super) fn block_named(&mut self, label: TextRange) -> BlockId {
        let name = &self.parser.text[label];
        self.labels.get(name).copied().unwrap_or_else(|| {
            let block = self.new_block(label);
            self.labels.insert(name, block);
            block
        })
    }

    fn label(&mut self) -> BlockId {
        let mark = self.parser.mark();
        self.parser.move_to(self.parser.word_end(mark.position));
        let block = self.start_block(Some(self.parser.range_from(mark.position)));
        if let Err(error) = self.arguments(block) {
            self.parser.errors.push(*error);
            // The names are still defined, so that their uses do not each get an error too.
            for name in self.names_between(mark.position, self.parser.line_end(mark.position)) {
                if self.lookup(name).is_none() {
                    let value = self.body.new_value(ValueDef::Missing);
                    self.define(name, value);
                }
            }
            self.parser.skip_broken_line(mark);
        }
        block
    }

    fn arguments(&mut self, block: BlockId) -> Parsed<()> {
        if self.parser.eat(b'(') && !self.parser.eat(b')') {
            loop {
                let name = self.name()?;
                self.parser.expect(b':')?;
                let attrs = List::new(&self.parser.type_attrs());
                let ty = self.parser.sil_type()?;
                let value = self.body.push_argument(block, ty, attrs);
                self.define(name, value);
                if !self.parser.eat(b',') {
                    break;
                }
            }
            self.parser.expect(b')')?;
        }
        self.parser.expect(b':')
    }

    /// A name counts as a number only if it is spelled as one would be printed: `%01` is not `%1`.
    #[inline]
    fn name_at(&self, start: usize) -> Name {
        let (mut end, mut number) = (start + 1, 0u32);
        while let digit @ b'0'..=b'9' = self.parser.byte_at(end) {
            number = number.wrapping_mul(10).wrapping_add(u32::from(digit - b'0'));
            end += 1;
        }
        let digits = end - start - 1;
        let is_plain = (digits == 1 || (2..10).contains(&digits) && self.parser.byte_at(start + 1) != b'0')
            && !is_word_byte(self.parser.byte_at(end));
        if is_plain && (number as usize) < self.numbered.len() {
            return Name { range: range(start, end), number: Some(number) };
        }
        let end = self.parser.word_end(end);
        let number = self.parser.text[start + 1..end].parse().ok();
        let number = number.filter(|&n: &u32| (n as usize) < self.numbered.len() && n.to_string().len() == digits);
        Name { range: range(start, end), number }
    }

    #[inline]
    fn name(&mut self) -> Parsed<Name> {
        if self.parser.peek() != b'%' || !is_word_byte(self.parser.byte_at(self.parser.position + 1)) {
            return Err(self.parser.expected("a value such as `%0`"));
        }
        let name = self.name_at(self.parser.position);
        self.parser.move_to(name.range.end().into());
        Ok(name)
    }

    #[inline]
    fn lookup(&self, name: Name) -> Option<Value> {
        match name.number {
            Some(number) => Some(self.numbered[number as usize]).filter(|&value| value != PENDING),
            None => self.named.get(&self.parser.text[name.range]).copied(),
        }
    }

    #[inline]
    fn define(&mut self, name: Name, value: Value) {
        let ranges = &mut self.parser.source_map.values;
        ranges.resize(value.index(), TextRange::default());
        ranges.push(name.range);
        if self.lookup(name).is_some() {
            let message = format!("`{}` is defined twice", &self.parser.text[name.range]);
            return self.parser.report("duplicate-name", name.range, message);
        }
        match name.number {
            Some(number) => self.numbered[number as usize] = value,
            None => drop(self.named.insert(&self.parser.text[name.range], value)),
        }
    }

    #[inline]
    fn push_use(&mut self, name: Name) {
        let value = self.lookup(name).unwrap_or_else(|| {
            self.forward_uses.push((InstId::from_index(self.body.inst_count()), self.operands.len(), name));
            PENDING
        });
        self.operands.push(Operand { value, stated: None });
    }

    /// Reads `%name` or `undef` as the next operand; `read_type` reads what may follow it.
    #[inline]
    pub(super) fn operand(&mut self, read_type: impl FnOnce(&mut Parser<'a>) -> Parsed<Option<Ty>>) -> Parsed<()> {
        if self.parser.eat_token("undef") {
            let stated = read_type(self.parser)?;
            let value = *self.undefs.entry(stated).or_insert_with(|| self.body.new_value(ValueDef::Undef(stated)));
            self.operands.push(Operand { value, stated });
            return Ok(());
        }
        if self.parser.on_new_line && self.parser.at_results() {
            return Err(self.parser.expected("a value such as `%0`"));
        }
        let name = self.name()?;
        self.push_use(name);
        let last = self.operands.len() - 1;
        self.operands[last].stated = read_type(self.parser)?;
        Ok(())
    }

    fn instruction(&mut self, block: BlockId) {
        let (mark, forward_uses) = (self.parser.mark(), self.forward_uses.len());
        let mut names = SmallVec::<[Name; 2]>::new();
        let (op, debug_info) = self.results_and_operation(&mut names).unwrap_or_else(|error| {
            self.forward_uses.truncate(forward_uses);
            self.recover(mark, *error, &mut names);
            (Opcode::Invalid, DebugInfo::default())
        });
        let imms = self.interned_imms.take().unwrap_or_else(|| List::new(&self.imms));
        let inst = Inst { op, operands: std::mem::take(&mut self.operands), imms };
        self.imms.clear();
        let origin = Position { frame: 0, index: self.body.inst_count() as u32 };
        // Older compilers print `end_apply` without a type, and it then has no result.
        let is_statement = op == Opcode::EndApply && inst.imms.is_empty();
        let count = op.result_count().filter(|_| !is_statement).unwrap_or(names.len());
        let id = self.body.new_inst(inst, count, Some(origin));
        self.body.attach(id, block, None);
        for (name, value) in names.into_iter().zip(self.body.results(id)) {
            self.define(name, value);
        }
        let range = self.parser.range_from(mark.position);
        let map = &mut self.parser.source_map;
        map.insts.push(range);
        map.variables.extend(self.variable_declaration.take().map(|declaration| (id, declaration)));
        if debug_info != DebugInfo::default() {
            map.debug_info.resize(id.index(), DebugInfo::default());
            map.debug_info.push(debug_info);
        }
    }

    fn results_and_operation(&mut self, names: &mut SmallVec<[Name; 2]>) -> Parsed<(Opcode, DebugInfo)> {
        let start = self.parser.position;
        if self.parser.peek() == b'%' {
            names.push(self.name()?);
            self.parser.expect(b'=')?;
            // `function_ref` or `metatype`, most likely.
            if matches!(self.parser.rest(), [b'f', b'u', ..] | [b'm', b'e', b't', ..]) {
                return self.remembered_operation(start, names);
            }
        } else if self.parser.eat(b'(') {
            while !self.parser.eat(b')') {
                if !names.is_empty() {
                    self.parser.expect(b',')?;
                }
                names.push(self.name()?);
            }
            self.parser.expect(b'=')?;
        }
        self.named_operation(start, names)
    }

    /// `function_ref` and `metatype` make up a third of raw SIL, and their text decides all that they hold.
    fn remembered_operation(&mut self, start: usize, names: &[Name]) -> Parsed<(Opcode, DebugInfo)> {
        let (mark, key) = (self.parser.mark(), self.parser.memo_key());
        if let Some((op, imms)) = CONSTANTS.with_borrow(|constants| constants.get(key)) {
            self.parser.move_to(mark.position + key.len());
            if self.parser.on_new_line && self.parser.peek() != b',' && !self.parser.may_continue_type() {
                self.interned_imms = Some(imms);
                return Ok((op, DebugInfo::default()));
            }
            self.parser.reset(mark);
        }
        let (op, debug_info) = self.named_operation(start, names)?;
        let is_constant = matches!(op, Opcode::FunctionRef | Opcode::Metatype) && debug_info == DebugInfo::default();
        if is_constant && self.parser.previous_end == mark.position + key.len() {
            let imms = *self.interned_imms.insert(List::new(&self.imms));
            CONSTANTS.with_borrow_mut(|constants| constants.insert(key, (op, imms)));
        }
        Ok((op, debug_info))
    }

    fn named_operation(&mut self, start: usize, names: &[Name]) -> Parsed<(Opcode, DebugInfo)> {
        let word = self.parser.peek_word();
        let Some(&op) = OPCODES.get(word) else { return self.unknown_instruction(start, word) };
        self.parser.move_to(self.parser.position + word.len());
        let debug_info = self.operation(op)?;
        if !(self.parser.on_new_line || self.parser.peek() == b'}' || self.parser.at_end()) {
            return Err(self.parser.expected("the end of the instruction"));
        }
        match op.result_count() {
            Some(count) if count != names.len() && !names.is_empty() => {
                let results = ["no result", "one result", "two results"][count];
                let error = self.parser.error_here(format!("`{word}` has {results}"));
                Err(Box::new(SyntaxError { range: names[0].range, ..*error }))
            }
            _ => Ok((op, debug_info)),
        }
    }

    fn resolve_forward_references(&mut self) {
        for (inst, operand, name) in std::mem::take(&mut self.forward_uses) {
            self.body[inst].operands[operand].value = self.lookup(name).unwrap_or_else(|| {
                let message = format!("`{}` is not defined in this function", &self.parser.text[name.range]);
                self.parser.report("undefined-name", name.range, message);
                self.body.new_value(ValueDef::Missing)
            });
        }
        let mut is_laid_out = vec![false; self.body.block_count()];
        self.body.blocks().for_each(|block| is_laid_out[block.index()] = true);
        let reported = self.reported_ranges();
        for block in (0..is_laid_out.len()).filter(|&index| !is_laid_out[index]).map(BlockId::from_index) {
            let mention = self.first_mentions[block.index()];
            let earlier = &reported[..reported.partition_point(|range| range.start() <= mention.start())];
            if !earlier.last().is_some_and(|range| range.contains_range(mention)) {
                let message = format!("there is no block `{}` in this function", &self.parser.text[mention]);
                self.parser.report("undefined-name", mention, message);
            }
            self.body.append_block(block);
        }
        let archetypes = &self.parser.source_map.archetypes;
        self.body.archetype_count = archetypes.len() as u32;
        self.body.has_numbered_archetypes = archetypes.first().is_some_and(|written| !written.starts_with('"'));
    }

    /// The ranges of the errors so far, in order, without those that lie within an earlier one.
    fn reported_ranges(&self) -> Vec<TextRange> {
        let errors = self.parser.errors.iter().filter(|error| !error.is_warning);
        let mut ranges: Vec<TextRange> = errors.map(|error| error.range).collect();
        ranges.sort_by_key(|range| range.start());
        ranges.dedup_by(|next, kept| kept.contains_range(*next));
        ranges
    }

    /// Everything after the parser relies on each block having one terminator, at its end.
    fn check_terminators(&mut self) {
        let (body, parser) = (&self.body, &mut *self.parser);
        if parser.errors.iter().any(|error| !error.is_warning) {
            return;
        }
        for block in body.blocks() {
            let terminator = body.block_insts(block).find(|&inst| body[inst].is(Traits::TERMINATOR));
            let last = body.last_inst(block);
            let map = &parser.source_map;
            if let Some(stray) = terminator.and_then(|terminator| body.next_inst(terminator)) {
                parser.report("terminator", map.insts[stray.index()], "this follows its block's terminator".into());
            } else if terminator.is_none() && last.is_none_or(|last| body[last].op != Opcode::Unknown) {
                let range = last.map_or(map.blocks[block.index()], |last| map.insts[last.index()]);
                parser.report(
                    "terminator",
                    range,
                    "the block ends here, without a terminator such as `br` or `return`".into(),
                );
            }
        }
    }
}
