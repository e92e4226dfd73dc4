//! Use case contracts.

/// The notations that this crate reads.
pub static NOTATIONS: &[specwalk_core::Notation] = &[];
