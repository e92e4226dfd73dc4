//! Constrained covering arrays.
