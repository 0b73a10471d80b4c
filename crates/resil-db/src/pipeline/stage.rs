//! What the jobs of one stage share.

use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use parking_lot::Mutex;
use resil_analysis::Summary;
use resil_ir::{Function, Symbol};
use resil_passes::{Access, CalleeUses, ClosurePlan, Declined, Import, Needs, Specialization};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::any_pass::AnyPass;
use super::level::Published;
use super::steps::Step;
use crate::program::facts::Facts;
use crate::program::index::Db;
use crate::source::item::FileId;

/// What a stage does to each function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Work {
    Pass(AnyPass),
    /// The steps are all local.
    BottomUp(Vec<Step>),
    /// Nothing. It gives what follows a repeat one level to read, however many rounds there are.
    EndOfRepeat(Step),
}

pub(super) struct Stage {
    pub(super) file: FileId,
    pub(super) work: Work,
    /// Whether a function comes to refer only to what it led to before.
    pub(super) keeps_references: bool,
    /// `None` for the source.
    pub(super) input: Option<Arc<Published>>,
    pub(super) output: Arc<Published>,
    /// `None` for a function that may do anything.
    pub(super) effects: Facts<Symbol, Option<Summary>>,
    pub(super) users: Facts<Symbol, Option<Arc<[Symbol]>>>,
    pub(super) is_unreachable: Facts<Symbol, bool>,
    pub(super) is_tracked: Facts<Access, bool>,
    /// For a function on a cycle of references, the first name on it.
    pub(super) cycles: Facts<Symbol, Option<Symbol>>,
    pub(super) memos: Memos,
}

/// Where results are kept that several jobs need.
pub(super) enum Memos {
    /// In salsa, with those of the jobs themselves, from one edit to the next.
    Queries(OnceLock<StageKey>),
    /// Here, for one run.
    Local(Box<LocalTables>),
}

#[derive(Default)]
pub(super) struct LocalTables {
    pub(super) specializations: LocalMemos<Specialization, Result<Arc<Function>, Declined>>,
    pub(super) generic_components: Mutex<FxHashMap<Symbol, Arc<[Symbol]>>>,
    pub(super) imports: LocalMemos<Symbol, Result<Arc<Import>, Declined>>,
    pub(super) callee_uses: LocalMemos<Symbol, Arc<CalleeUses>>,
    pub(super) closure_plans: LocalMemos<Symbol, Option<Arc<ClosurePlan>>>,
}

pub(super) type LocalMemos<K, V> = DashMap<K, V, FxBuildHasher>;

/// A stage as a part of a query's key.
#[salsa::input]
pub(super) struct StageKey {
    pub(super) stage: Arc<Stage>,
}

impl Work {
    pub(super) fn needs(&self) -> Needs {
        match self {
            Work::Pass(pass) => pass.needs(),
            Work::BottomUp(_) | Work::EndOfRepeat(_) => Needs::Nothing,
        }
    }
}

impl Stage {
    pub(super) fn new(
        db: &dyn Db,
        file: FileId,
        work: Work,
        input: Option<Arc<Published>>,
        memoizes: bool,
    ) -> Arc<Stage> {
        let memos = if memoizes { Memos::Queries(OnceLock::new()) } else { Memos::Local(Box::default()) };
        let stage = Arc::new(Stage {
            file,
            keeps_references: matches!(&work, Work::BottomUp(steps) if steps.iter().all(Step::keeps_references)),
            work,
            input,
            output: Arc::new(Published::new(memoizes)),
            effects: Facts::new(memoizes),
            users: Facts::new(memoizes),
            is_unreachable: Facts::new(memoizes),
            is_tracked: Facts::new(memoizes),
            cycles: Facts::new(memoizes),
            memos,
        });
        if let Memos::Queries(key) = &stage.memos {
            key.get_or_init(|| StageKey::new(db, stage.clone()));
        }
        stage
    }

    /// `None` in a run that keeps no memos.
    pub(super) fn key(&self) -> Option<StageKey> {
        match &self.memos {
            Memos::Queries(key) => key.get().copied(),
            Memos::Local(_) => None,
        }
    }
}
