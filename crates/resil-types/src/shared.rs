//! Answers that are the same in every function, so that each is worked out once for a whole file.
//!
//! An answer is shared only while its function has no generic parameter, has not been read for clues, and has met no
//! cycle or limit. It then follows from the declarations alone, whoever asks first.

use std::hash::Hash;

use dashmap::DashMap;
use resil_ir::{FunctionType, List, Member, Ty};
use rustc_hash::FxBuildHasher;

use crate::Types;
use crate::layout::Layout;

type Table<K, V> = DashMap<K, V, FxBuildHasher>;

/// It holds for one state of one file's declarations.
#[derive(Default)]
pub struct SharedAnswers {
    pub(crate) canonical: Table<Ty, Option<Ty>>,
    pub(crate) formal: Table<Ty, Option<Ty>>,
    pub(crate) layouts: Table<Ty, Layout>,
    pub(crate) copyable: Table<Ty, Option<bool>>,
    pub(crate) field: Table<(Ty, Member), Option<Ty>>,
    pub(crate) fields: Table<Ty, Option<Vec<Option<Ty>>>>,
    pub(crate) instances: Table<(FunctionType, List<Ty>), Option<FunctionType>>,
}

impl<'a> Types<'a> {
    pub(crate) fn shared<K: Eq + Hash, V: Clone>(
        &self,
        table: impl FnOnce(&SharedAnswers) -> &Table<K, V>,
        key: K,
        compute: impl FnOnce() -> V,
    ) -> V {
        let Some(table) = self.shared_answers().map(table) else { return compute() };
        if let Some(known) = table.get(&key) {
            return known.clone();
        }
        let answer = compute();
        if !self.has_given_up.get() && self.evidence.get().is_none() {
            table.insert(key, answer.clone());
        }
        answer
    }

    fn shared_answers(&self) -> Option<&'a SharedAnswers> {
        *self.shared.get_or_init(|| {
            // A serialized body sees fewer layouts.
            let is_serialized = self.function.is_some_and(|function| function.header.is_serialized());
            if is_serialized || !self.generics.is_empty() { None } else { self.declarations.shared_answers() }
        })
    }
}
