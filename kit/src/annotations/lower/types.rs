//! Turns the parser's types into ours, and gives each the tags that stand before it.

use std::collections::HashMap;

use oxc_ast::ast::{self, TSLiteral, TSSignature, TSType};
use oxc_span::{GetSpan, Span};
use serde_json::Value;

use crate::annotations::report::Place;
use crate::annotations::types::{Kind, Link, Property, Tags, Type};

pub struct Types {
    pub file: usize,
    pub anchored: HashMap<u32, Tags>,
    /// The modules named in types such as `import('./list').Msg`, by the names that stand for them.
    pub inline_imports: HashMap<String, Link>,
}

impl Types {
    pub fn claim(&mut self, span: Span) -> Tags {
        self.anchored.remove(&span.start).unwrap_or_default()
    }

    pub fn at(&self, span: Span, kind: Kind) -> Type {
        Type::new(kind, Place { file: self.file, offset: span.start })
    }

    fn lower_all(&mut self, types: &[TSType]) -> Vec<Type> {
        types.iter().map(|each| self.lower(each)).collect()
    }

    pub fn lower(&mut self, node: &TSType) -> Type {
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
            TSType::TSAnyKeyword(_) | TSType::TSUnknownKeyword(_) => Kind::Any,
            TSType::TSLiteralType(it) => literal(&it.literal).map_or(Kind::Opaque(Vec::new()), Kind::Literal),
            TSType::TSArrayType(it) => Kind::Array { element: self.lower(&it.element_type), readonly: false },
            TSType::TSTypeOperatorType(it) => match (it.operator, &it.type_annotation) {
                (ast::TSTypeOperatorOperator::Readonly, TSType::TSArrayType(array)) => {
                    Kind::Array { element: self.lower(&array.element_type), readonly: true }
                }
                (ast::TSTypeOperatorOperator::Readonly, tuple) => Kind::Union(vec![self.lower(tuple)]),
                (ast::TSTypeOperatorOperator::Keyof, object) => Kind::KeyOf(self.lower(object)),
                _ => Kind::Opaque(Vec::new()),
            },
            TSType::TSTupleType(it) => Kind::Tuple {
                elements: it.element_types.iter().map(|each| self.element(each)).collect(),
                fixed: it.element_types.iter().all(is_fixed),
            },
            TSType::TSNamedTupleMember(it) => return self.element(&it.element_type),
            TSType::TSTypeLiteral(it) => self.object(&it.members),
            TSType::TSUnionType(it) => Kind::Union(self.lower_all(&it.types)),
            TSType::TSIntersectionType(it) => Kind::Intersection(self.lower_all(&it.types)),
            TSType::TSTypeReference(it) => self.reference(&it.type_name, it.type_arguments.as_deref()),
            TSType::TSImportType(it) => {
                let arguments = self.arguments(it.type_arguments.as_deref());
                Kind::Reference { name: self.inline_import(it), arguments }
            }
            TSType::TSTypeQuery(it) => match &it.expr_name {
                ast::TSTypeQueryExprName::TSImportType(import) => Kind::TypeOf(self.inline_import(import)),
                name => Kind::TypeOf(name.to_ts_type_name().to_string()),
            },
            TSType::TSIndexedAccessType(it) => {
                Kind::Indexed { object: self.lower(&it.object_type), index: self.lower(&it.index_type) }
            }
            TSType::TSFunctionType(it) => self.function(&it.params, Some(&it.return_type)),
            TSType::TSConditionalType(it) => Kind::Opaque(
                [&it.check_type, &it.true_type, &it.false_type].map(|part| self.lower(part)).into(),
            ),
            TSType::TSMappedType(it) => {
                let parts = std::iter::once(&it.constraint).chain(&it.type_annotation);
                Kind::Opaque(parts.map(|part| self.lower(part)).collect())
            }
            _ => Kind::Opaque(Vec::new()),
        };
        Type { tags, ..self.at(node.span(), kind) }
    }

    fn element(&mut self, element: &ast::TSTupleElement) -> Type {
        match element {
            ast::TSTupleElement::TSOptionalType(it) => self.lower(&it.type_annotation),
            ast::TSTupleElement::TSRestType(it) => element_of(self.lower(&it.type_annotation)),
            plain => self.lower(plain.to_ts_type()),
        }
    }

    fn inline_import(&mut self, import: &ast::TSImportType) -> String {
        let from = import.source.value.to_string();
        let module = format!("import({from:?})");
        self.inline_imports.insert(module.clone(), Link { from: Some(from), name: None });
        match &import.qualifier {
            Some(qualifier) => format!("{module}.{}", qualified(qualifier)),
            None => module,
        }
    }

    pub fn function(
        &mut self,
        parameters: &ast::FormalParameters,
        result: Option<&ast::TSTypeAnnotation>,
    ) -> Kind {
        let written = parameters.items.iter().filter_map(|it| it.type_annotation.as_deref()).chain(result);
        Kind::Function(written.map(|it| self.lower(&it.type_annotation)).collect())
    }

    pub fn arguments(&mut self, list: Option<&ast::TSTypeParameterInstantiation>) -> Vec<Type> {
        list.map(|list| self.lower_all(&list.params)).unwrap_or_default()
    }

    pub fn reference(
        &mut self,
        name: &ast::TSTypeName,
        list: Option<&ast::TSTypeParameterInstantiation>,
    ) -> Kind {
        let name = name.to_string();
        let arguments = self.arguments(list);
        match (name.as_str(), arguments.as_slice()) {
            ("Array" | "ReadonlyArray", [element]) => {
                Kind::Array { element: element.clone(), readonly: name == "ReadonlyArray" }
            }
            _ => Kind::Reference { name, arguments },
        }
    }

    pub fn object(&mut self, members: &[TSSignature]) -> Kind {
        let properties: Vec<_> = members.iter().filter_map(|member| self.property(member)).collect();
        let others = members.iter().filter_map(|member| match member {
            TSSignature::TSIndexSignature(it) => Some(self.lower(&it.type_annotation.type_annotation)),
            // Its key is computed.
            TSSignature::TSPropertySignature(it) if it.key.static_name().is_none() => {
                Some(self.lower(&it.type_annotation.as_ref()?.type_annotation))
            }
            _ => None,
        });
        Kind::Object { open: properties.len() < members.len(), others: others.collect(), properties }
    }

    fn property(&mut self, member: &TSSignature) -> Option<Property> {
        let TSSignature::TSPropertySignature(property) = member else { return None };
        Some(Property {
            name: property.key.static_name()?.into_owned(),
            optional: property.optional,
            tags: self.claim(property.span),
            value: match &property.type_annotation {
                Some(annotation) => self.lower(&annotation.type_annotation),
                None => self.at(property.span, Kind::Any),
            },
        })
    }
}

/// `list[number]`.
pub fn element_of(list: Type) -> Type {
    let place = list.place;
    Type::new(Kind::Indexed { object: list, index: Type::new(Kind::Primitive("number"), place) }, place)
}

fn is_fixed(element: &ast::TSTupleElement) -> bool {
    match element {
        ast::TSTupleElement::TSOptionalType(_) | ast::TSTupleElement::TSRestType(_) => false,
        ast::TSTupleElement::TSNamedTupleMember(it) => !it.optional && is_fixed(&it.element_type),
        _ => true,
    }
}

fn qualified(name: &ast::TSImportTypeQualifier) -> String {
    match name {
        ast::TSImportTypeQualifier::Identifier(it) => it.name.to_string(),
        ast::TSImportTypeQualifier::QualifiedName(it) => format!("{}.{}", qualified(&it.left), it.right.name),
    }
}

/// Through text, so that `7` is written as JavaScript writes it and not as `7.0`.
pub fn number(value: f64) -> Option<Value> {
    value.to_string().parse().ok().map(Value::Number)
}

pub fn signed(expression: &ast::UnaryExpression) -> Option<f64> {
    let ast::Expression::NumericLiteral(digits) = &expression.argument else { return None };
    match expression.operator {
        ast::UnaryOperator::UnaryNegation => Some(-digits.value),
        ast::UnaryOperator::UnaryPlus => Some(digits.value),
        _ => None,
    }
}

fn literal(literal: &TSLiteral) -> Option<Value> {
    match literal {
        TSLiteral::StringLiteral(text) => Some(text.value.as_str().into()),
        TSLiteral::TemplateLiteral(template) => Some(template.single_quasi()?.as_str().into()),
        TSLiteral::BooleanLiteral(flag) => Some(flag.value.into()),
        TSLiteral::NumericLiteral(it) => number(it.value),
        TSLiteral::UnaryExpression(it) => number(signed(it)?),
        TSLiteral::BigIntLiteral(_) => None,
    }
}
