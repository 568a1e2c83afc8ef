//! Turns a parsed file into its type declarations, imports and exports.

use std::collections::HashMap;
use std::rc::Rc;

use oxc_ast::ast::{self, Expression, ImportDeclarationSpecifier, Statement, TSLiteral, TSSignature, TSType};
use oxc_span::{GetSpan, Span};
use serde_json::Value;

use super::report::Place;
use super::types::{Declaration, Kind, Link, Module, Property, Tags, Type};

pub fn module(program: &ast::Program, file: usize, anchored: HashMap<u32, Tags>) -> Module {
    let module = Module { tags: anchored.values().flatten().cloned().collect(), ..Module::default() };
    let mut lowering = Lowering { file, anchored, module };
    for statement in &program.body {
        lowering.statement(statement);
    }
    lowering.module
}

struct Lowering {
    file: usize,
    anchored: HashMap<u32, Tags>,
    module: Module,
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
                    self.module.imports.insert(specifier.local().name.to_string(), link);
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
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ast::ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => {
                    let name = self.interface(interface, span);
                    self.export("default".to_owned(), None, Some(name));
                }
                ast::ExportDefaultDeclarationKind::Identifier(local) => {
                    self.export("default".to_owned(), None, Some(local.name.to_string()));
                }
                _ => {}
            },
            Statement::ExportDeclaration(export) => {
                for name in self.declaration(&export.declaration, span) {
                    self.export(name.clone(), None, Some(name));
                }
            }
            _ => {
                if let Some(declaration) = statement.as_declaration() {
                    self.declaration(declaration, span);
                }
            }
        }
    }

    fn export_list(&mut self, specifiers: &[ast::ExportSpecifier], from: Option<String>) {
        for specifier in specifiers {
            self.export(specifier.exported.to_string(), from.clone(), Some(specifier.local.to_string()));
        }
    }

    fn export(&mut self, exported: String, from: Option<String>, name: Option<String>) {
        self.module.exports.insert(exported, Link { from, name });
    }

    /// Returns the names declared.
    fn declaration(&mut self, declaration: &ast::Declaration, statement: Span) -> Vec<String> {
        match declaration {
            ast::Declaration::TSTypeAliasDeclaration(alias) => {
                let body = self.lower(&alias.type_annotation);
                self.declare(&alias.id.name, alias.type_parameters.as_deref(), body, statement);
                vec![alias.id.name.to_string()]
            }
            ast::Declaration::TSInterfaceDeclaration(interface) => vec![self.interface(interface, statement)],
            ast::Declaration::TSEnumDeclaration(members) => {
                let name = members.id.name;
                self.declare(&name, None, self.at(members.span, Kind::Opaque(Vec::new())), statement);
                for member in &members.body.members {
                    self.constant(format!("{name}.{}", member.id.static_name()), member.initializer.as_ref());
                }
                vec![name.to_string()]
            }
            ast::Declaration::VariableDeclaration(variables) if variables.kind.is_const() => variables
                .declarations
                .iter()
                .filter_map(|each| {
                    self.constant(each.id.get_identifier_name()?.to_string(), each.init.as_ref())
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// A string constant can name a variant, as `typeof ADD` or `Kind.Add`.
    fn constant(&mut self, name: String, value: Option<&Expression>) -> Option<String> {
        let Expression::StringLiteral(text) = value?.get_inner_expression() else { return None };
        let body = self.at(text.span, Kind::Literal(text.value.as_str().into()));
        let declaration = Declaration { parameters: Vec::new(), body, extent: 0..0 };
        self.module.declarations.entry(name.clone()).or_insert(Rc::new(declaration));
        Some(name)
    }

    fn interface(&mut self, interface: &ast::TSInterfaceDeclaration, statement: Span) -> String {
        let name = interface.id.name.to_string();
        // Declarations of one name merge.
        let mut parts =
            Vec::from_iter(self.module.declarations.get(&name).map(|earlier| earlier.body.clone()));
        for parent in &interface.extends {
            let kind = self.reference(&parent.type_name, parent.type_arguments.as_deref());
            parts.push(self.at(parent.span, kind));
        }
        let own = self.object(&interface.body.body);
        parts.push(self.at(interface.body.span, own));
        let body = self.at(interface.id.span, Kind::Interface(parts));
        self.declare(&name, interface.type_parameters.as_deref(), body, statement);
        name
    }

    fn declare(
        &mut self,
        name: &str,
        parameters: Option<&ast::TSTypeParameterDeclaration>,
        mut body: Type,
        statement: Span,
    ) {
        let own = self.claim(statement);
        let start = own.first().map_or(statement.start, |tag| tag.place.offset);
        body.tags.extend(own);
        let parameters = parameters
            .iter()
            .flat_map(|list| &list.params)
            .map(|each| {
                (each.name.name.to_string(), each.default.as_ref().map(|default| self.lower(default)))
            })
            .collect();
        let declaration = Declaration { parameters, body, extent: start..statement.end };
        self.module.declarations.insert(name.to_owned(), Rc::new(declaration));
    }

    fn claim(&mut self, span: Span) -> Tags {
        self.anchored.remove(&span.start).unwrap_or_default()
    }

    fn at(&self, span: Span, kind: Kind) -> Type {
        Type::new(kind, Place { file: self.file, offset: span.start })
    }

    fn lower_all(&mut self, types: &[TSType]) -> Vec<Type> {
        types.iter().map(|each| self.lower(each)).collect()
    }

    fn lower(&mut self, node: &TSType) -> Type {
        // A union starts where its first member does, and the comment there is that member's.
        let tags = if matches!(node, TSType::TSUnionType(_)) { Vec::new() } else { self.claim(node.span()) };
        let kind = match node {
            TSType::TSParenthesizedType(parenthesized) => {
                let mut inner = self.lower(&parenthesized.type_annotation);
                inner.tags.extend(tags);
                return inner;
            }
            TSType::TSStringKeyword(_) => Kind::Primitive("string"),
            TSType::TSNumberKeyword(_) => Kind::Primitive("number"),
            TSType::TSBooleanKeyword(_) => Kind::Primitive("boolean"),
            TSType::TSNullKeyword(_) => Kind::Null,
            TSType::TSUndefinedKeyword(_) => Kind::Undefined,
            TSType::TSNeverKeyword(_) => Kind::Never,
            TSType::TSLiteralType(it) => literal(&it.literal).map_or(Kind::Opaque(Vec::new()), Kind::Literal),
            TSType::TSArrayType(it) => Kind::Array { element: self.lower(&it.element_type), readonly: false },
            TSType::TSTypeOperatorType(it) => match (it.operator, &it.type_annotation) {
                (ast::TSTypeOperatorOperator::Readonly, TSType::TSArrayType(array)) => {
                    Kind::Array { element: self.lower(&array.element_type), readonly: true }
                }
                (ast::TSTypeOperatorOperator::Readonly, tuple) => Kind::Opaque(vec![self.lower(tuple)]),
                _ => Kind::Opaque(Vec::new()),
            },
            TSType::TSTupleType(it) => {
                Kind::Opaque(it.element_types.iter().map(|e| self.element(e)).collect())
            }
            TSType::TSNamedTupleMember(it) => Kind::Opaque(vec![self.element(&it.element_type)]),
            TSType::TSTypeLiteral(it) => self.object(&it.members),
            TSType::TSUnionType(it) => Kind::Union(self.lower_all(&it.types)),
            TSType::TSIntersectionType(it) => Kind::Intersection(self.lower_all(&it.types)),
            TSType::TSTypeReference(it) => self.reference(&it.type_name, it.type_arguments.as_deref()),
            TSType::TSTypeQuery(it) => match it.expr_name.as_ts_type_name() {
                Some(name) => self.reference(name, None),
                None => Kind::Opaque(Vec::new()),
            },
            _ => Kind::Opaque(Vec::new()),
        };
        Type { tags, ..self.at(node.span(), kind) }
    }

    fn element(&mut self, element: &ast::TSTupleElement) -> Type {
        self.lower(match element {
            ast::TSTupleElement::TSOptionalType(it) => &it.type_annotation,
            ast::TSTupleElement::TSRestType(it) => &it.type_annotation,
            plain => plain.to_ts_type(),
        })
    }

    fn reference(
        &mut self,
        name: &ast::TSTypeName,
        list: Option<&ast::TSTypeParameterInstantiation>,
    ) -> Kind {
        let name = name.to_string();
        let arguments = list.map(|list| self.lower_all(&list.params)).unwrap_or_default();
        match (name.as_str(), arguments.as_slice()) {
            ("Array" | "ReadonlyArray", [element]) => {
                Kind::Array { element: element.clone(), readonly: name == "ReadonlyArray" }
            }
            _ => Kind::Reference { name, arguments },
        }
    }

    fn object(&mut self, members: &[TSSignature]) -> Kind {
        let properties: Vec<_> = members.iter().filter_map(|member| self.property(member)).collect();
        Kind::Object { open: properties.len() < members.len(), properties }
    }

    fn property(&mut self, member: &TSSignature) -> Option<Property> {
        let TSSignature::TSPropertySignature(property) = member else { return None };
        Some(Property {
            name: property.key.static_name()?.into_owned(),
            optional: property.optional,
            tags: self.claim(property.span),
            value: match &property.type_annotation {
                Some(annotation) => self.lower(&annotation.type_annotation),
                None => self.at(property.span, Kind::Opaque(Vec::new())),
            },
        })
    }
}

fn literal(literal: &TSLiteral) -> Option<Value> {
    match literal {
        TSLiteral::StringLiteral(text) => Some(text.value.as_str().into()),
        TSLiteral::TemplateLiteral(template) => Some(template.single_quasi()?.as_str().into()),
        TSLiteral::BooleanLiteral(flag) => Some(flag.value.into()),
        // Through text, so that `7` is written as JavaScript writes it and not as `7.0`.
        TSLiteral::NumericLiteral(number) => number.value.to_string().parse().ok().map(Value::Number),
        TSLiteral::BigIntLiteral(_) | TSLiteral::UnaryExpression(_) => None,
    }
}
