//! Runs the built `lapgate-kit` on projects in temporary folders.
#![allow(clippy::unwrap_used)]

mod annotation_files;
mod annotation_grammar;
mod annotation_operators;
mod annotation_packages;
mod annotation_safety;
mod annotation_types;
mod project;
