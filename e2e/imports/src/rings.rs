//! Works out which module imports which, and looks for rings.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::{Modules, Segments};

/// Globs may import each other, so following them needs an end.
const MAX_HOPS: usize = 8;

type Graph = BTreeMap<String, BTreeSet<String>>;

/// What a path names.
enum Target {
    Module(Segments),
    ItemIn(Segments),
}

/// Each ring lists its modules, and ends with the first again.
pub fn find(modules: &Modules) -> Vec<Vec<String>> {
    let graph = imports(modules);
    let (mut rings, mut done) = (Vec::new(), BTreeSet::new());
    for module in graph.keys() {
        search(&graph, module, &mut Vec::new(), &mut done, &mut rings);
    }
    rings
}

fn search(
    graph: &Graph,
    module: &str,
    trail: &mut Vec<String>,
    done: &mut BTreeSet<String>,
    rings: &mut Vec<Vec<String>>,
) {
    if let Some(start) = trail.iter().position(|earlier| earlier == module) {
        return rings.push([&trail[start..], &[module.to_owned()]].concat());
    }
    if !done.insert(module.to_owned()) {
        return;
    }
    trail.push(module.to_owned());
    for next in graph.get(module).into_iter().flatten() {
        search(graph, next, trail, done, rings);
    }
    trail.pop();
}

fn imports(modules: &Modules) -> Graph {
    let mut graph = Graph::new();
    for (from, module) in modules {
        for path in &module.mentions {
            let to = match resolve(modules, from, path, 0) {
                Some(Target::ItemIn(to)) => to,
                // One word that names a module is a variable, and `crate` alone is no import.
                Some(Target::Module(to)) if path.len() > 1 => to,
                _ => continue,
            };
            if to != *from {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                graph.entry(branch(from, shared)).or_default().insert(branch(&to, shared));
            }
        }
    }
    graph
}

/// The child of the first `shared` segments that holds this module, or `self` for that parent's own file.
fn branch(module: &[String], shared: usize) -> String {
    let child = module.get(shared).map_or("self", String::as_str);
    format!("{}::{child}", module[..shared].join("::"))
}

/// `None` for a path that leads out of the crate.
fn resolve(modules: &Modules, from: &[String], path: &[String], hops: usize) -> Option<Target> {
    let mut module = from.to_vec();
    for (index, name) in path.iter().enumerate() {
        match name.as_str() {
            "crate" => module.truncate(1),
            "super" => _ = module.pop(),
            "self" => {}
            _ => match look_up(modules, &module, name, index + 1 == path.len(), hops) {
                Some(Target::Module(inner)) => module = inner,
                Some(item) => return Some(item),
                // A macro defines it there.
                None if index > 0 && module != from => return Some(Target::ItemIn(module)),
                None => return None,
            },
        }
    }
    Some(Target::Module(module))
}

/// A function may have a module's name, and then the module is meant only if the path goes on.
fn look_up(modules: &Modules, at: &[String], name: &str, is_last: bool, hops: usize) -> Option<Target> {
    if hops >= MAX_HOPS {
        return None;
    }
    let module = modules.get(at)?;
    let child = [at, &[name.to_owned()]].concat();
    let is_item = module.defined.contains(name) || module.aliases.contains_key(name);
    if modules.contains_key(&child) && !(is_last && is_item) {
        return Some(Target::Module(child));
    }
    if module.defined.contains(name) {
        return Some(Target::ItemIn(at.to_vec()));
    }
    if let Some(path) = module.aliases.get(name) {
        return resolve(modules, at, path, hops + 1);
    }
    module.globs.iter().find_map(|glob| match resolve(modules, at, glob, hops + 1)? {
        Target::Module(other)
            if !at.starts_with(&other) && modules.get(&other)?.private_aliases.contains(name) =>
        {
            None
        }
        Target::Module(other) => look_up(modules, &other, name, is_last, hops + 1),
        Target::ItemIn(_) => None,
    })
}
