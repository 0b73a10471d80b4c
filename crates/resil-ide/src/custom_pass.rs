//! A tool's own passes: what one is, what it may ask, and what it does to whole functions.

mod blocks;
mod instructions;
mod template;
mod well_formed;

use std::fmt;
use std::sync::Arc;

use resil_db::{AnyPass, Callback, PassInput, Step};
use resil_ir::{Editor, Header, List, Position, Symbol};
use resil_passes::{Addition, Change, Outcome, Program, Rewrite};
use resil_types::{LazyValueTypes, ValueFacts};
use rustc_hash::FxHashMap;

pub use self::instructions::Place;
use crate::FunctionEffects;
use crate::ir::session::Session;
use crate::ir::{Function, Module, Stage};

/// A rewrite of one function at a time. It converts into a [`Step`], and so has a place in any pipeline.
///
/// It runs on each function that has a body and no syntax error, on any thread and in any order. Its result is kept until
/// an edit changes something that it has read through its [`PassContext`], so it must depend on nothing else. If it
/// panics, the function stays as it was, and [`Output::failures`](crate::Output::failures) says so.
///
/// ```
/// use resil_ide::{CustomPass, Host, Pipeline, Place};
///
/// let double = CustomPass::new("double-literals", |cx| {
///     for old in cx.function().instructions().filter(|it| it.opcode() == "integer_literal") {
///         let (Some(result), Some(ty), Some(number)) = (old.result(), old.types().next(), old.integer()) else { continue };
///         let new = cx.insert_value(Place::before(old), &format!("integer_literal ${ty}, {}", 2 * number), &[]);
///         cx.replace_uses(result, new);
///         cx.erase(old);
///     }
/// });
/// let text = "sil @f : $@convention(thin) () -> Builtin.Int64 {
/// bb0:
///   %0 = integer_literal $Builtin.Int64, 21
///   return %0
/// }";
/// let mut host = Host::new();
/// let file = host.set_text("f.sil", text.to_owned());
/// assert!(host.optimize(file, &Pipeline::default().then(double)).to_string().contains("Int64, 42"));
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CustomPass(resil_db::CustomPass);

/// What must be worked out for the whole file before a pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Needs {
    /// [`PassContext::effects`]
    Effects,
    /// [`PassContext::users`]
    Users,
    /// [`PassContext::is_reachable`]
    Reachability,
}

/// One run of a pass on one function: a view of the program, and an editor of that function.
///
/// Edits go to a copy, so [`PassContext::function`] can be walked while it is edited. Each takes a handle or an id, and
/// gives ids for what it makes.
///
/// # Panics
/// An edit panics if it names something that is erased or in another function, or if its text is not SIL. So does the end
/// of the pass, if a block lacks its terminator or an erased value is still used. Anything else is for the verifier to find.
pub struct PassContext<'a> {
    function: Function<'a>,
    program: &'a dyn Program,
    editor: Editor<'a>,
    facts: &'a dyn ValueFacts,
    header: Header,
    /// The source position for the first instruction of each new block.
    block_positions: FxHashMap<resil_ir::BlockId, Option<Position>>,
    /// Whether an edit so far may let the function do something that its effects lines do not state.
    may_have_new_effects: bool,
    outcome: Outcome,
}

impl CustomPass {
    /// `flag`, such as `strip-debug-values`, names it on a command line, in statistics and in
    /// [`Activity`](crate::Activity).
    pub fn new(flag: &'static str, pass: impl Fn(&mut PassContext<'_>) + Send + Sync + 'static) -> CustomPass {
        let run = Callback::new(Arc::new(move |input: PassInput<'_>| run(input, &pass)) as Arc<_>);
        CustomPass(resil_db::CustomPass { flag, needs: resil_passes::Needs::Nothing, run })
    }

    /// Sets the one thing that it needs of the whole file. It is then not [local](CustomPass::is_local).
    #[must_use]
    pub fn with_needs(self, needs: Needs) -> CustomPass {
        let needs = match needs {
            Needs::Effects => resil_passes::Needs::Effects,
            Needs::Users => resil_passes::Needs::Users,
            Needs::Reachability => resil_passes::Needs::Reachability,
        };
        CustomPass(resil_db::CustomPass { needs, ..self.0 })
    }

    /// Without the dash.
    pub fn flag(&self) -> &'static str {
        self.0.flag
    }

    /// Whether it can be applied to one function while the others stay as they are.
    pub fn is_local(&self) -> bool {
        self.as_any().is_local()
    }

    pub(crate) fn as_any(&self) -> AnyPass {
        AnyPass::Custom(self.0.clone())
    }
}

impl From<CustomPass> for Step {
    fn from(pass: CustomPass) -> Step {
        pass.as_any().into_step()
    }
}

impl fmt::Debug for CustomPass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.flag())
    }
}

fn run(input: PassInput<'_>, pass: &dyn Fn(&mut PassContext<'_>)) -> Outcome {
    let session = Session::new(input.file, Some(input.program));
    let function = session.with_subject(input.function.clone(), input.version);
    let (body, types) = (function.body(), function.types());
    let mut context = PassContext {
        function,
        program: input.program,
        editor: Editor::new(body),
        facts: &LazyValueTypes::new(&types, function.is_ossa()),
        header: input.function.header,
        block_positions: FxHashMap::default(),
        may_have_new_effects: false,
        outcome: Outcome::default(),
    };
    pass(&mut context);

    let PassContext { editor, mut header, may_have_new_effects, mut outcome, .. } = context;
    if matches!(outcome.change, Change::Removed) || !editor.is_changed() && header == input.function.header {
        return outcome;
    }
    well_formed::check(&editor);
    if may_have_new_effects {
        // The compiler trusts these.
        (header.effects, header.is_pure) = (List::EMPTY, false);
    }
    let edited = Rewrite::from_edited(header, body, editor.into_body(), &types).function;
    outcome.change = edited.map_or(Change::None, |function| Change::Replaced(Arc::new(function)));
    outcome
}

impl<'a> PassContext<'a> {
    /// The function as the pass was given it.
    pub fn function(&self) -> Function<'a> {
        self.function
    }

    /// The function with the edits so far, under the same ids. Each call copies it.
    pub fn edited(&self) -> Function<'a> {
        let body = Editor::owning((*self.editor).clone()).into_body();
        let function = resil_ir::Function { header: self.header, body: Some(body), has_errors: false };
        self.function.session.unnamed(Arc::new(function), None)
    }

    /// Any function, as it is before this pass. In a [bottom-up](Step::bottom_up) group, a callee is as the group
    /// leaves it.
    pub fn function_named(&self, symbol: &str) -> Option<Function<'a>> {
        self.function.session.function(Symbol::new(symbol))
    }

    /// `None` if the file does not say.
    pub fn stage(&self) -> Option<Stage> {
        Module { session: self.function.session }.stage()
    }

    /// What a function may do, through all that it calls. Without [`Needs::Effects`], anything.
    pub fn effects(&self, function: Function<'a>) -> FunctionEffects {
        FunctionEffects::new(self.program.effects(function.data.header.name))
    }

    /// The functions that mention a private function. `None` if anything else may, and without [`Needs::Users`].
    pub fn users(&self, function: Function<'a>) -> Option<Vec<Function<'a>>> {
        let users = self.program.users(function.data.header.name)?;
        users.iter().map(|&user| self.function.session.function(user)).collect()
    }

    /// Whether anything outside the file can lead to a function. Without [`Needs::Reachability`], it can.
    pub fn is_reachable(&self, function: Function<'a>) -> bool {
        self.program.is_reachable(function.data.header.name)
    }

    /// Counts something that the pass did or declined to, for its statistics: `"calls folded"`.
    pub fn count(&mut self, event: &'static str) {
        self.outcome.counts.add(event);
    }

    /// Gives the function an attribute, without its square brackets: `noinline`.
    pub fn add_attribute(&mut self, attribute: &str) {
        let attribute = template::attribute(attribute);
        if !self.header.attrs.contains(&attribute) {
            self.header.attrs = self.header.attrs.into_iter().chain([attribute]).collect();
        }
    }

    /// Takes one of its [attributes](Function::attributes) from the function, if it has it.
    pub fn remove_attribute(&mut self, attribute: &str) {
        self.header.attrs = self.header.attrs.into_iter().filter(|it| it.text() != attribute).collect();
    }

    /// Adds a whole `sil` definition or declaration to the file, unless that has the symbol already. It joins the pipeline
    /// after this pass. Any number of functions may ask for one symbol, but all must give the same text.
    pub fn add_function(&mut self, text: &str) {
        self.outcome.additions.push(Addition::Synthesized(Arc::new(template::function(text))));
    }

    /// Drops the function from the file. Nothing may refer to it any more.
    pub fn remove_function(&mut self) {
        self.outcome.change = Change::Removed;
    }
}

impl fmt::Debug for PassContext<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("PassContext").field("function", &self.function).finish_non_exhaustive()
    }
}
