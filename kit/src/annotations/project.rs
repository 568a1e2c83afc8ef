//! The files read so far, and the lookup of a name across their imports and exports.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, ensure};
use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_resolver::{Resolution, ResolveOptions, Resolver, TsconfigDiscovery};
use oxc_span::SourceType;

use super::report::{Diagnostic, Findings, Place};
use super::types::{Declaration, Link, Module, Space, Type};
use super::{comments, lower, tags};
use crate::script;

const MAX_FILE_BYTES: usize = 4 << 20;
/// Types that refer to each other multiply as they are written out; this bounds the work.
const MAX_STEPS: usize = 1_000_000;
const MAX_LINKS: usize = 1_000;
const MAX_DIAGNOSTICS: usize = 200;

pub struct File {
    pub path: PathBuf,
    shown: String,
    source: String,
    in_package: bool,
    pub module: Rc<Module>,
}

pub struct Project {
    pub files: Vec<File>,
    pub findings: Findings,
    /// What is wrong with the safety tags of packages. It matters only in the types that a message uses.
    pub package_findings: Findings,
    pub reading: Reading,
    /// Whether imports lead into `node_modules`.
    pub reads_packages: bool,
    /// How many operators, such as `Pick`, are being evaluated.
    pub operator_depth: usize,
    resolver: Resolver,
    resolved: HashMap<(usize, String), Option<PathBuf>>,
    /// The index of each path in `files`.
    numbers: HashMap<PathBuf, usize>,
    steps: usize,
}

/// What has been read of the files, which tells a misplaced tag from one that belongs to another type.
#[derive(Default)]
pub struct Reading {
    /// The declarations that have been written out.
    pub whole: Extents,
    /// The declarations that an operator took parts of, and the tags in those parts.
    pub operands: Extents,
    pub kept_tags: HashSet<Place>,
}

#[derive(Default)]
pub struct Extents(HashSet<(usize, Range<u32>)>);

impl Extents {
    pub fn add(&mut self, declaration: &Declaration) {
        self.0.extend(declaration.extents.iter().map(|extent| (declaration.file, extent.clone())));
    }

    pub fn contain(&self, place: Place) -> bool {
        self.0.iter().any(|(file, extent)| *file == place.file && extent.contains(&place.offset))
    }
}

/// One lookup on its way through imports and exports, which may form a ring.
struct Search {
    space: Space,
    visited: HashSet<(usize, String)>,
    links_left: usize,
}

impl Search {
    fn new(space: Space) -> Self {
        Self { space, visited: HashSet::new(), links_left: MAX_LINKS }
    }
}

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
            package_findings: Findings::default(),
            reading: Reading::default(),
            reads_packages: true,
            operator_depth: 0,
            resolver,
            resolved: HashMap::new(),
            numbers: HashMap::new(),
            steps: 0,
        }
    }

    pub fn add(&mut self, path: PathBuf, shown: String, source: &str) -> usize {
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let in_package = !self.files.is_empty() && is_in_package(&path);
        let module = Rc::new(self.parse(&path, &source, in_package));
        self.numbers.insert(path.clone(), self.files.len());
        self.files.push(File { path, shown, source, in_package, module });
        self.files.len() - 1
    }

    fn parse(&mut self, path: &Path, source: &str, in_package: bool) -> Module {
        let file = self.files.len();
        let allocator = Allocator::default();
        let language = SourceType::from_path(path).ok().filter(|it| it.is_typescript());
        let parsed = script::check_nesting(source).and_then(|()| {
            let parsed = Parser::new(&allocator, source, language.unwrap_or(SourceType::ts())).parse();
            script::first_fault(&parsed.diagnostics).map(|()| parsed.program)
        });
        match parsed {
            Ok(program) => {
                let findings = if in_package { &mut self.package_findings } else { &mut self.findings };
                lower::module(&program, file, comments::read(&program, file, in_package, findings))
            }
            // The author cannot mend a package, and loses only types that are then reported as not found.
            Err(_) if in_package && !tags::mentions_safety(source) => Module::default(),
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

    pub fn instantiate(&mut self, declaration: &Rc<Declaration>, arguments: &[Type]) -> Type {
        match self.operator_depth {
            0 => self.reading.whole.add(declaration),
            _ => self.reading.operands.add(declaration),
        }
        let mut bindings = HashMap::new();
        for (index, (parameter, default)) in declaration.parameters.iter().enumerate() {
            let argument = arguments.get(index).cloned().or_else(|| Some(default.as_ref()?.with(&bindings)));
            bindings.extend(argument.map(|argument| (parameter.as_str(), argument)));
        }
        declaration.body.with(&bindings)
    }

    /// The declaration that `name` means at `place`.
    pub fn lookup(&mut self, place: Place, space: Space, name: &str) -> Option<Rc<Declaration>> {
        let candidates = self.files[place.file].module.qualify(place.offset, name);
        candidates.iter().find_map(|name| self.local(place.file, name, &mut Search::new(space)))
    }

    /// A type that the first file declares, imports or re-exports.
    pub fn root(&mut self, name: &str) -> Option<Rc<Declaration>> {
        self.local(0, name, &mut Search::new(Space::Type))
            .or_else(|| self.exported(0, name, &mut Search::new(Space::Type)))
    }

    /// Where `name` is imported from, if it is.
    pub fn origin(&self, place: Place, name: &str) -> Option<String> {
        let module = &self.files[place.file].module;
        module.qualify(place.offset, name).iter().find_map(|name| module.import_of(name)?.0.from.clone())
    }

    pub fn in_package(&self, place: Place) -> bool {
        self.files[place.file].in_package
    }

    fn local(&mut self, file: usize, name: &str, search: &mut Search) -> Option<Rc<Declaration>> {
        let module = self.files[file].module.clone();
        if let Some(declaration) = module.declarations.get(&(search.space, name.to_owned())) {
            return Some(declaration.clone());
        }
        let (link, tail) = module.import_of(name)?;
        self.follow(file, link, tail, search)
    }

    fn exported(&mut self, file: usize, name: &str, search: &mut Search) -> Option<Rc<Declaration>> {
        if !search.visited.insert((file, name.to_owned())) {
            return None;
        }
        let module = self.files[file].module.clone();
        let (head, tail) = name.split_at(name.find('.').unwrap_or(name.len()));
        match (module.exports.get(head), &module.assigned_export) {
            (Some(link), _) => self.follow(file, link, tail, search),
            (None, Some(whole)) if head == "default" => self.local(file, &format!("{whole}{tail}"), search),
            (None, Some(whole)) => self.local(file, &format!("{whole}.{name}"), search),
            (None, None) => module.star_exports.iter().find_map(|from| {
                let other = self.import(file, from)?;
                self.exported(other, name, search)
            }),
        }
    }

    fn follow(
        &mut self,
        file: usize,
        link: &Link,
        tail: &str,
        search: &mut Search,
    ) -> Option<Rc<Declaration>> {
        search.links_left = search.links_left.checked_sub(1)?;
        let name = match &link.name {
            Some(name) => format!("{name}{tail}"),
            None => tail.strip_prefix('.')?.to_owned(),
        };
        let Some(from) = &link.from else { return self.local(file, &name, search) };
        let other = self.import(file, from)?;
        self.exported(other, &name, search)
            .or_else(|| self.local(other, &format!("{}.{name}", lower::ambient_name(from)), search))
    }

    fn import(&mut self, file: usize, specifier: &str) -> Option<usize> {
        let path = match self.resolved.entry((file, specifier.to_owned())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => {
                let found = self.resolver.resolve_dts(&self.files[file].path, specifier).ok();
                slot.insert(found.map(Resolution::into_path_buf)).clone()
            }
        }?;
        let is_typescript = SourceType::from_path(&path).is_ok_and(|it| it.is_typescript());
        if !is_typescript || (is_in_package(&path) && !self.reads_packages) {
            return None;
        }
        match self.numbers.get(&path) {
            Some(known) => Some(*known),
            None => Some(self.load(path)),
        }
    }

    fn load(&mut self, path: PathBuf) -> usize {
        let here = std::env::current_dir().unwrap_or_default();
        let shown = path.strip_prefix(here).unwrap_or(&path).display().to_string();
        let source = read_source(&path).unwrap_or_else(|error| {
            let (place, message) = (Place { file: self.files.len(), offset: 0 }, format!("{error:#}"));
            if is_in_package(&path) {
                self.findings.warn(place, message);
            } else {
                self.findings.error(place, message);
            }
            String::new()
        });
        self.add(path, shown, &source)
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

fn is_in_package(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "node_modules")
}
