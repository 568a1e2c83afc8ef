//! The files read so far, and the lookup of a name across their imports and exports.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, ensure};
use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_resolver::{ResolveOptions, Resolver, TsconfigDiscovery};
use oxc_span::SourceType;

use super::report::{Diagnostic, Findings, Place};
use super::types::{Declaration, Kind, Link, Module, Type};
use super::{comments, lower};
use crate::script;

const MAX_FILE_BYTES: usize = 4 << 20;
/// Types that refer to each other multiply as they are written out; this bounds the work.
const MAX_STEPS: usize = 1_000_000;
const MAX_REEXPORTS: usize = 10_000;
const MAX_DIAGNOSTICS: usize = 200;

pub struct File {
    pub path: PathBuf,
    shown: String,
    source: String,
    pub module: Rc<Module>,
}

pub struct Project {
    pub files: Vec<File>,
    pub findings: Findings,
    /// The declarations that have been written out, by their place.
    pub expanded: HashMap<Place, Rc<Declaration>>,
    resolver: Resolver,
    resolved: HashMap<(usize, String), Option<usize>>,
    steps: usize,
}

type Visited = HashSet<(usize, String)>;

pub fn read_source(path: &Path) -> anyhow::Result<String> {
    let read = || {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
        String::from_utf8(bytes).context("it is not saved as UTF-8")
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

impl Project {
    pub fn new() -> Self {
        let resolver = Resolver::new(ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            condition_names: vec!["import".into()],
            ..ResolveOptions::default()
        });
        Self {
            files: Vec::new(),
            findings: Findings::default(),
            expanded: HashMap::new(),
            resolver,
            resolved: HashMap::new(),
            steps: 0,
        }
    }

    pub fn add(&mut self, path: PathBuf, shown: String, source: &str) -> usize {
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let module = Rc::new(self.parse(&path, &source));
        self.files.push(File { path, shown, source, module });
        self.files.len() - 1
    }

    fn parse(&mut self, path: &Path, source: &str) -> Module {
        let file = self.files.len();
        let allocator = Allocator::default();
        let language = SourceType::from_path(path).ok().filter(|it| it.is_typescript());
        let parsed = script::check_nesting(source).and_then(|()| {
            let parsed = Parser::new(&allocator, source, language.unwrap_or(SourceType::ts())).parse();
            script::first_fault(&parsed.diagnostics).map(|()| parsed.program)
        });
        match parsed {
            Ok(program) => lower::module(&program, file, comments::read(&program, file, &mut self.findings)),
            Err(fault) => {
                let place = Place { file, offset: fault.offset };
                self.findings.error(place, format!("the file does not parse as TypeScript: {fault}"));
                Module::default()
            }
        }
    }

    /// Counts one step of work, and says whether to go on.
    pub fn step(&mut self, place: Place) -> bool {
        self.steps += 1;
        if self.steps == MAX_STEPS {
            self.findings.error(place, "the types are too large to write out; split or simplify this one");
        }
        self.steps < MAX_STEPS
    }

    /// The type that a reference stands for, its arguments filled in and its tags kept.
    pub fn expand(&mut self, reference: &Type) -> Option<Type> {
        let Kind::Reference { name, arguments } = &*reference.kind else { return None };
        let mut target = match self.lookup(reference.place.file, name) {
            Some(declaration) => self.instantiate(&declaration, arguments),
            None if name == "Readonly" => arguments.first()?.clone(),
            None => return None,
        };
        target.tags.extend_from_slice(&reference.tags);
        Some(target)
    }

    pub fn instantiate(&mut self, declaration: &Rc<Declaration>, arguments: &[Type]) -> Type {
        self.expanded.insert(declaration.body.place, declaration.clone());
        let mut bindings = HashMap::new();
        for (index, (parameter, default)) in declaration.parameters.iter().enumerate() {
            let argument = arguments.get(index).cloned().or_else(|| Some(default.as_ref()?.with(&bindings)));
            bindings.extend(argument.map(|argument| (parameter.as_str(), argument)));
        }
        declaration.body.with(&bindings)
    }

    pub fn lookup(&mut self, file: usize, name: &str) -> Option<Rc<Declaration>> {
        self.local(file, name, &mut Visited::new())
    }

    /// Where `name` is imported from, if it is.
    pub fn origin(&self, file: usize, name: &str) -> Option<String> {
        self.files[file].module.imports.get(split_name(name).0)?.from.clone()
    }

    fn local(&mut self, file: usize, name: &str, visited: &mut Visited) -> Option<Rc<Declaration>> {
        let module = self.files[file].module.clone();
        if let Some(declaration) = module.declarations.get(name) {
            return Some(declaration.clone());
        }
        let (head, tail) = split_name(name);
        self.follow(file, module.imports.get(head)?, tail, visited)
    }

    pub fn exported(&mut self, file: usize, name: &str, visited: &mut Visited) -> Option<Rc<Declaration>> {
        if visited.len() > MAX_REEXPORTS || !visited.insert((file, name.to_owned())) {
            return None;
        }
        let module = self.files[file].module.clone();
        let (head, tail) = split_name(name);
        match module.exports.get(head) {
            Some(link) => self.follow(file, link, tail, visited),
            None => module.star_exports.iter().find_map(|from| {
                let other = self.import(file, from)?;
                self.exported(other, name, visited)
            }),
        }
    }

    fn follow(
        &mut self,
        file: usize,
        link: &Link,
        tail: &str,
        visited: &mut Visited,
    ) -> Option<Rc<Declaration>> {
        let name = match &link.name {
            Some(name) => format!("{name}{tail}"),
            None => tail.strip_prefix('.')?.to_owned(),
        };
        match &link.from {
            Some(from) => self.import(file, from).and_then(|other| self.exported(other, &name, visited)),
            None => self.local(file, &name, visited),
        }
    }

    fn import(&mut self, file: usize, specifier: &str) -> Option<usize> {
        let key = (file, specifier.to_owned());
        if let Some(known) = self.resolved.get(&key) {
            return *known;
        }
        let loaded = self.load(file, specifier);
        self.resolved.insert(key, loaded);
        loaded
    }

    fn load(&mut self, importer: usize, specifier: &str) -> Option<usize> {
        let path = self.resolver.resolve_dts(&self.files[importer].path, specifier).ok()?.into_path_buf();
        let is_typescript = SourceType::from_path(&path).is_ok_and(|it| it.is_typescript());
        if !is_typescript || path.components().any(|part| part.as_os_str() == "node_modules") {
            return None;
        }
        if let Some(known) = self.files.iter().position(|file| file.path == path) {
            return Some(known);
        }
        let here = std::env::current_dir().unwrap_or_default();
        let shown = path.strip_prefix(here).unwrap_or(&path).display().to_string();
        let source = read_source(&path).unwrap_or_else(|error| {
            self.findings.error(Place { file: self.files.len(), offset: 0 }, format!("{error:#}"));
            String::new()
        });
        Some(self.add(path, shown, &source))
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut findings: Vec<_> = self.findings.all.iter().collect();
        // Errors come last, where a terminal leaves them in view.
        findings.sort_by_key(|(_, severity, _)| *severity);
        let surplus = findings.len().saturating_sub(MAX_DIAGNOSTICS);
        let describe = |(place, severity, message): &(Place, _, String)| {
            let file = &self.files[place.file];
            Diagnostic::new(*severity, &file.shown, &file.source, place.offset, message.clone())
        };
        findings.into_iter().skip(surplus).map(describe).collect()
    }
}

/// `a.b.c` as `a` and `.b.c`.
fn split_name(name: &str) -> (&str, &str) {
    name.split_at(name.find('.').unwrap_or(name.len()))
}
