//! A project folder: XML fragments that a tree's values bind into BPELUnit test cases.

pub mod assemble;
pub mod fragments;
pub mod mappings;
pub mod markup;

pub const BASE_FILE: &str = "baseFile.xml";
