//! State graphs, paths and tours.
