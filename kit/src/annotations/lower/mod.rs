//! Turns a parsed file into its declarations, imports and exports.

mod types;
mod values;

use std::collections::HashMap;
use std::rc::Rc;

use oxc_ast::ast::{self, Expression, ImportDeclarationSpecifier, Statement};
use oxc_span::{GetSpan, Span};

use super::types::{Declaration, Kind, Link, Module, Property, Space, Tags, Type};
use types::Types;

pub fn module(program: &ast::Program, file: usize, anchored: HashMap<u32, Tags>) -> Module {
    let lists_exports = |it: &Statement| {
        matches!(it, Statement::ExportNamedDeclaration(_) | Statement::TSExportAssignment(_))
    };
    let mut lowering = Lowering {
        module: Module { tags: anchored.values().flatten().cloned().collect(), ..Module::default() },
        types: Types { file, anchored, inline_imports: HashMap::new() },
        prefix: String::new(),
        previous_end: 0,
        exports_all: program.source_type.is_typescript_definition()
            && !program.body.iter().any(lists_exports),
    };
    for statement in &program.body {
        lowering.statement(statement);
    }
    lowering.module.imports.extend(lowering.types.inline_imports);
    lowering.module
}

/// The namespace that stands for `declare module 'specifier' { … }`.
pub fn ambient_name(specifier: &str) -> String {
    format!("{specifier:?}")
}

struct Lowering {
    types: Types,
    module: Module,
    /// The namespaces that we are in, each followed by a dot.
    prefix: String,
    /// Where the statement before this one ends.
    previous_end: u32,
    /// A declaration file exports all that it declares, unless it has a list of exports.
    exports_all: bool,
}

impl Lowering {
    fn statement(&mut self, statement: &Statement) {
        let span = statement.span();
        match statement {
            Statement::ImportDeclaration(import) => {
                for specifier in import.specifiers.iter().flatten() {
                    let name = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => {
                            Some(named.imported.to_string())
                        }
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default".to_owned()),
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
                    };
                    let link = Link { from: Some(import.source.value.to_string()), name };
                    self.import(&specifier.local().name, link);
                }
            }
            Statement::ExportNamedDeclaration(export) => self.export_list(&export.specifiers, None),
            Statement::ExportFromDeclaration(export) => {
                self.export_list(&export.specifiers, Some(export.source.value.to_string()));
            }
            Statement::ExportAllDeclaration(export) => {
                let from = export.source.value.to_string();
                match &export.exported {
                    Some(name) => self.export(name.to_string(), Some(from), None),
                    None => self.module.star_exports.push(from),
                }
            }
            Statement::ExportDefaultDeclaration(export) => {
                let name = match &export.declaration {
                    ast::ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => {
                        Some(self.interface(it, span))
                    }
                    ast::ExportDefaultDeclarationKind::ClassDeclaration(it) => self.class(it, span),
                    ast::ExportDefaultDeclarationKind::FunctionDeclaration(it) => self.function(it, span),
                    ast::ExportDefaultDeclarationKind::Identifier(local) => Some(local.name.to_string()),
                    _ => None,
                };
                if name.is_some() {
                    self.export("default".to_owned(), None, name);
                }
            }
            Statement::TSExportAssignment(export) if self.prefix.is_empty() => {
                self.module.assigned_export = values::dotted_name(&export.expression);
            }
            Statement::ExportDeclaration(export) => {
                let names = self.declaration(&export.declaration, span);
                self.export_own(names);
            }
            _ => {
                let names = statement.as_declaration().map(|it| self.declaration(it, span));
                if self.exports_all {
                    self.export_own(names.unwrap_or_default());
                }
            }
        }
        self.previous_end = span.end;
    }

    fn import(&mut self, name: &str, link: Link) {
        self.module.imports.insert(format!("{}{name}", self.prefix), link);
    }

    fn export_list(&mut self, specifiers: &[ast::ExportSpecifier], from: Option<String>) {
        for specifier in specifiers {
            self.export(specifier.exported.to_string(), from.clone(), Some(specifier.local.to_string()));
        }
    }

    /// What a namespace declares is found by its dotted name, and needs no export.
    fn export_own(&mut self, names: Vec<String>) {
        if self.prefix.is_empty() {
            for name in names {
                self.export(name.clone(), None, Some(name));
            }
        }
    }

    fn export(&mut self, exported: String, from: Option<String>, name: Option<String>) {
        if self.prefix.is_empty() {
            self.module.exports.insert(exported, Link { from, name });
        } else {
            self.import(&exported, Link { from, name });
        }
    }

    /// Returns the names declared.
    fn declaration(&mut self, declaration: &ast::Declaration, statement: Span) -> Vec<String> {
        match declaration {
            ast::Declaration::TSTypeAliasDeclaration(alias) => {
                let body = self.types.lower(&alias.type_annotation);
                self.declare(Space::Type, &alias.id.name, alias.type_parameters.as_deref(), body, statement);
                vec![alias.id.name.to_string()]
            }
            ast::Declaration::TSInterfaceDeclaration(it) => vec![self.interface(it, statement)],
            ast::Declaration::TSEnumDeclaration(it) => vec![self.enumeration(it, statement)],
            ast::Declaration::ClassDeclaration(it) => Vec::from_iter(self.class(it, statement)),
            ast::Declaration::FunctionDeclaration(it) => Vec::from_iter(self.function(it, statement)),
            ast::Declaration::VariableDeclaration(variables) if variables.kind.is_const() => {
                variables.declarations.iter().filter_map(|each| self.constant(each)).collect()
            }
            ast::Declaration::TSNamespaceDeclaration(it) => vec![self.namespace(it)],
            ast::Declaration::TSExternalModuleDeclaration(it) => {
                let statements = it.body.iter().flat_map(|block| &block.body);
                self.within(&ambient_name(&it.id.value), it.span, |this| {
                    statements.for_each(|statement| this.statement(statement));
                });
                Vec::new()
            }
            ast::Declaration::TSImportEqualsDeclaration(it) => {
                self.import(&it.id.name, link_to(&it.module_reference));
                vec![it.id.name.to_string()]
            }
            _ => Vec::new(),
        }
    }

    fn namespace(&mut self, namespace: &ast::TSNamespaceDeclaration) -> String {
        self.within(&namespace.id.name, namespace.span, |this| match &namespace.body {
            ast::TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                this.namespace(inner);
            }
            ast::TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                block.body.iter().for_each(|statement| this.statement(statement));
            }
        });
        namespace.id.name.to_string()
    }

    fn within(&mut self, namespace: &str, span: Span, lower_body: impl FnOnce(&mut Self)) {
        let inner = format!("{}{namespace}.", self.prefix);
        let outer = std::mem::replace(&mut self.prefix, inner);
        self.previous_end = span.start;
        lower_body(self);
        let inner = std::mem::replace(&mut self.prefix, outer);
        self.module.namespaces.push((span.start..span.end, inner));
    }

    fn constant(&mut self, constant: &ast::VariableDeclarator) -> Option<String> {
        let name = constant.id.get_identifier_name()?.to_string();
        let initial = constant.init.as_ref();
        let body = match (initial.map(Expression::get_inner_expression), &constant.type_annotation) {
            // A string constant can name a variant, as `typeof ADD`, whatever it is declared as.
            (Some(text @ Expression::StringLiteral(_)), _) => values::of_constant(&mut self.types, text),
            (_, Some(declared)) => self.types.lower(&declared.type_annotation),
            (_, None) => values::of_constant(&mut self.types, initial?),
        };
        self.declare(Space::Value, &name, None, body, constant.span);
        Some(name)
    }

    fn function(&mut self, function: &ast::Function, statement: Span) -> Option<String> {
        let name = function.id.as_ref()?.name.to_string();
        let signature = self.types.function(&function.params, function.return_type.as_deref());
        self.declare(Space::Value, &name, None, self.types.at(function.span, signature), statement);
        Some(name)
    }

    /// An enum is a union of its members, a type for each, and an object.
    fn enumeration(&mut self, declaration: &ast::TSEnumDeclaration, statement: Span) -> String {
        let name = declaration.id.name.to_string();
        let members = values::enum_members(&self.types, declaration);
        for Property { name: member, value, .. } in &members {
            self.declare(Space::Type, &format!("{name}.{member}"), None, value.clone(), statement);
        }
        let union = Kind::Union(members.iter().map(|member| member.value.clone()).collect());
        self.declare(Space::Type, &name, None, self.types.at(declaration.span, union), statement);
        let object = Kind::Object { properties: members, open: false, others: Vec::new() };
        self.declare(Space::Value, &name, None, self.types.at(declaration.span, object), statement);
        name
    }

    /// An instance has no schema, but its properties may hold messages.
    fn class(&mut self, class: &ast::Class, statement: Span) -> Option<String> {
        let name = class.id.as_ref()?.name.to_string();
        let mut parts = Vec::new();
        if let Some(parent) = &class.heritage
            && let Some(name) = values::dotted_name(&parent.expression)
        {
            let arguments = self.types.arguments(parent.type_arguments.as_deref());
            parts.push(self.types.at(parent.expression.span(), Kind::Reference { name, arguments }));
        }
        for element in &class.body.body {
            if let ast::ClassElement::PropertyDefinition(property) = element
                && let Some(declared) = &property.type_annotation
            {
                parts.push(self.types.lower(&declared.type_annotation));
            }
        }
        let body = self.types.at(class.span, Kind::Opaque(parts));
        self.declare(Space::Type, &name, class.type_parameters.as_deref(), body, statement);
        Some(name)
    }

    fn interface(&mut self, interface: &ast::TSInterfaceDeclaration, statement: Span) -> String {
        let name = interface.id.name.to_string();
        // Declarations of one name merge.
        let earlier = self.module.declarations.get(&(Space::Type, format!("{}{name}", self.prefix)));
        let mut parts = Vec::from_iter(earlier.map(|earlier| earlier.body.clone()));
        for parent in &interface.extends {
            let kind = self.types.reference(&parent.type_name, parent.type_arguments.as_deref());
            parts.push(self.types.at(parent.span, kind));
        }
        let own = self.types.object(&interface.body.body);
        parts.push(self.types.at(interface.body.span, own));
        let body = self.types.at(interface.id.span, Kind::Interface(parts));
        self.declare(Space::Type, &name, interface.type_parameters.as_deref(), body, statement);
        name
    }

    fn declare(
        &mut self,
        space: Space,
        name: &str,
        parameters: Option<&ast::TSTypeParameterDeclaration>,
        mut body: Type,
        statement: Span,
    ) {
        body.tags.extend(self.types.claim(statement));
        let parameters = parameters
            .iter()
            .flat_map(|list| &list.params)
            .map(|each| {
                (each.name.name.to_string(), each.default.as_ref().map(|default| self.types.lower(default)))
            })
            .collect();
        let key = (space, format!("{}{name}", self.prefix));
        let mut extents = self.module.declarations.get(&key).map(|it| it.extents.clone()).unwrap_or_default();
        extents.push(self.previous_end..statement.end);
        let declaration = Declaration { parameters, body, file: self.types.file, extents };
        self.module.declarations.insert(key, Rc::new(declaration));
    }
}

/// The right side of `import name = …`.
fn link_to(target: &ast::TSModuleReference) -> Link {
    match target {
        ast::TSModuleReference::ExternalModuleReference(it) => {
            Link { from: Some(it.expression.value.to_string()), name: None }
        }
        ast::TSModuleReference::IdentifierReference(it) => {
            Link { from: None, name: Some(it.name.to_string()) }
        }
        ast::TSModuleReference::QualifiedName(it) => Link { from: None, name: Some(it.to_string()) },
    }
}
