//! Reads a crate's modules: the names that each defines, brings in and mentions.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::{Context, Result};
use proc_macro2::{TokenStream, TokenTree};
use syn::{Item, ItemMod, ItemUse, UseTree, Visibility, visit::Visit};

/// Such as `["crate", "tabs", "state"]`.
pub type Segments = Vec<String>;
pub type Modules = BTreeMap<Segments, Module>;

#[derive(Default)]
pub struct Module {
    pub defined: BTreeSet<String>,
    /// What each `use` names, by the name that it gives it.
    pub aliases: BTreeMap<String, Segments>,
    /// The aliases that only this module and those under it can see.
    pub private_aliases: BTreeSet<String>,
    pub globs: Vec<Segments>,
    /// Every path in its code and its private `use`s, as written.
    pub mentions: BTreeSet<Segments>,
}

pub fn load(root: &Path) -> Result<Modules> {
    let mut modules = Modules::new();
    add(&mut modules, vec!["crate".into()], &items_of(root)?, root.parent().unwrap_or(root))?;
    Ok(modules)
}

fn items_of(file: &Path) -> Result<Vec<Item>> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(syn::parse_file(&text).with_context(|| format!("cannot parse {}", file.display()))?.items)
}

/// `folder` holds the files of the module's children.
fn add(modules: &mut Modules, path: Segments, items: &[Item], folder: &Path) -> Result<()> {
    let mut module = Module::default();
    for item in items {
        let Item::Mod(child) = item else {
            module.defined.extend(name_of(item));
            module.visit_item(item);
            continue;
        };
        if is_for_tests(child) {
            continue;
        }
        let name = child.ident.to_string();
        let child_folder = folder.join(&name);
        let child_items = match &child.content {
            Some((_, items)) => items.clone(),
            None if child_folder.join("mod.rs").exists() => items_of(&child_folder.join("mod.rs"))?,
            None => items_of(&child_folder.with_extension("rs"))?,
        };
        add(modules, [path.as_slice(), &[name]].concat(), &child_items, &child_folder)?;
    }
    modules.insert(path, module);
    Ok(())
}

fn is_for_tests(module: &ItemMod) -> bool {
    let mut conditions = module.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.any(|condition| condition.parse_args::<syn::Ident>().is_ok_and(|name| name == "test"))
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

impl Module {
    fn add_use(&mut self, mut path: Segments, tree: &UseTree, is_private: bool) {
        let (name, alias) = match tree {
            UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.add_use(path, &inner.tree, is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree, is_private));
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        let Some(alias) = alias.or(path.last().cloned()) else { return };
        if is_private {
            self.mentions.insert(path.clone());
            self.private_aliases.insert(alias.clone());
        }
        self.aliases.insert(alias, path);
    }

    /// A macro's input is not parsed, so any names in it that `::` joins count as a path.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Segments::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(name) if colons == 2 => path.push(name.to_string()),
                TokenTree::Ident(name) => path = vec![name.to_string()],
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => path.clear(),
            }
            colons = 0;
            self.mentions.insert(path.clone());
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        // A leading `::` names another crate, even one that shares its name with a module.
        if item.leading_colon.is_none() {
            self.add_use(Segments::new(), &item.tree, matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_tokens(call.tokens.clone());
    }

    /// `pub(crate)` and `pub(super)` hold paths, which import nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
