//! Splits a file into its top-level items.
