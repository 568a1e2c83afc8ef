//! `import-rings ROOT_FILE...`: fails if modules of a crate import each other, directly or in a ring.
//!
//! A module stands for all that is under it, so the rule holds at every level: among a crate's top-level
//! modules, and within each folder among its files, `mod.rs` included. A name leads to the module that defines
//! it, through any re-export or glob. A re-export alone is no import, and test modules do not count.

mod modules;
mod rings;

use std::{env, path::Path, process::ExitCode};

use anyhow::{Result, ensure};

fn main() -> Result<ExitCode> {
    let roots: Vec<String> = env::args().skip(1).collect();
    ensure!(!roots.is_empty(), "usage: import-rings ROOT_FILE...");
    let mut exit = ExitCode::SUCCESS;
    for root in &roots {
        for ring in rings::find(&modules::load(Path::new(root))?) {
            eprintln!("{root}: these modules import each other: {}", ring.join(" -> "));
            exit = ExitCode::FAILURE;
        }
    }
    Ok(exit)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn rings_in(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let modules = modules::load(&folder.path().join("lib.rs")).unwrap();
        rings::find(&modules).iter().map(|ring| ring.join(" -> ")).collect()
    }

    /// `b` uses `a`, and `a` holds this.
    fn with_a(text: &str) -> Vec<String> {
        let a = format!("pub struct A; {text}");
        rings_in(&[
            ("lib.rs", "mod a; mod b; pub use b::*;"),
            ("a.rs", &a),
            ("b.rs", "pub struct B(crate::a::A);"),
        ])
    }

    #[test]
    fn an_import_is_found_however_it_is_written() {
        for text in [
            "use crate::b::B;",
            "use super::{b::{self as other}};",
            "fn f(_: crate::B) {}",
            "use crate::*; fn f(_: B) {}",
            "fn f() { use crate::b::B; }",
            "fn f() { assert!(size_of::<crate::b::B>() == 0); }",
        ] {
            assert_eq!(with_a(text), ["crate::a -> crate::b -> crate::a"], "{text}");
        }
    }

    #[test]
    fn what_only_looks_like_an_import_is_not_one() {
        for text in [
            "use crate::*; fn f(b: u8) -> u8 { b }",
            "use other::b::B;",
            "use crate::*; use ::b::B;",
            "#[cfg(test)] mod tests { use crate::B; }",
        ] {
            assert!(with_a(text).is_empty(), "{text}");
        }
    }

    #[test]
    fn a_glob_does_not_pass_on_a_private_import() {
        let rings = rings_in(&[
            ("lib.rs", "mod a; mod b; pub use crate::{a::*, b::*}; pub struct Both(A, B);"),
            ("a.rs", "use crate::B; pub struct A(B);"),
            ("b.rs", "pub struct B;"),
        ]);
        assert!(rings.is_empty(), "{rings:?}");
    }

    #[test]
    fn a_ring_may_be_long_or_lie_within_a_folder() {
        let rings = rings_in(&[
            ("lib.rs", "mod a; mod b; mod c;"),
            ("a/mod.rs", "mod x; pub struct A(x::X);"),
            ("a/x.rs", "pub struct X(super::A, crate::b::B);"),
            ("b.rs", "pub struct B(crate::c::C);"),
            ("c.rs", "pub struct C(crate::a::A);"),
        ]);
        let expected = [
            "crate::a -> crate::b -> crate::c -> crate::a",
            "crate::a::self -> crate::a::x -> crate::a::self",
        ];
        assert_eq!(rings, expected);
    }
}
