//! What can be told of Swift source from its syntax alone. Names are matched by spelling and scope.

pub(crate) mod accesses;
pub(crate) mod calls;
pub(crate) mod declarations;
pub(crate) mod isolation;
pub(crate) mod node;
pub(crate) mod sources;
pub(crate) mod types;
pub(crate) mod variables;
