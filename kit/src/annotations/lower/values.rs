//! The types of constants and of an enum's members, as far as their text shows them.

use oxc_ast::ast::{self, ArrayExpressionElement, Expression, ObjectPropertyKind};
use oxc_span::GetSpan;
use serde_json::Value;

use super::types::{Types, element_of, number, signed};
use crate::annotations::types::{Kind, Property, Type};

/// How much of a value its type keeps.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    /// Inside `as const`: everything.
    Exact,
    /// A constant keeps its own literal, but not those inside it.
    Constant,
    /// `'a'` is a `string`.
    Widened,
}

pub fn of_constant(types: &mut Types, value: &Expression) -> Type {
    type_of(types, value, Precision::Constant)
}

fn type_of(types: &mut Types, value: &Expression, precision: Precision) -> Type {
    let inside = if precision == Precision::Exact { Precision::Exact } else { Precision::Widened };
    let kind = match value {
        Expression::ParenthesizedExpression(it) => return type_of(types, &it.expression, precision),
        Expression::TSSatisfiesExpression(it) => return type_of(types, &it.expression, precision),
        Expression::TSAsExpression(it) => return asserted(types, &it.expression, &it.type_annotation),
        Expression::TSTypeAssertion(it) => return asserted(types, &it.expression, &it.type_annotation),
        Expression::NullLiteral(_) => Kind::Null,
        Expression::ArrayExpression(it) => array(types, it, inside),
        Expression::ObjectExpression(it) => object(types, it, inside),
        Expression::ArrowFunctionExpression(it) => types.function(&it.params, it.return_type.as_deref()),
        Expression::FunctionExpression(it) => types.function(&it.params, it.return_type.as_deref()),
        _ => match (literal(value).map(Kind::Literal), dotted_name(value)) {
            (Some(exact), _) if precision == Precision::Widened => {
                exact.primitive().map_or(exact, Kind::Primitive)
            }
            (Some(exact), _) => exact,
            (None, Some(name)) if precision != Precision::Widened => Kind::TypeOf(name),
            (None, _) => Kind::Opaque(Vec::new()),
        },
    };
    types.at(value.span(), kind)
}

fn asserted(types: &mut Types, value: &Expression, assertion: &ast::TSType) -> Type {
    if assertion.is_const_type_reference() {
        type_of(types, value, Precision::Exact)
    } else {
        types.lower(assertion)
    }
}

fn array(types: &mut Types, array: &ast::ArrayExpression, precision: Precision) -> Kind {
    let element = |element: &ArrayExpressionElement| match element {
        ArrayExpressionElement::SpreadElement(it) => element_of(type_of(types, &it.argument, precision)),
        ArrayExpressionElement::Elision(it) => types.at(it.span, Kind::Undefined),
        plain => type_of(types, plain.to_expression(), precision),
    };
    let elements: Vec<_> = array.elements.iter().map(element).collect();
    if precision == Precision::Exact {
        return Kind::Tuple {
            elements,
            fixed: !array.elements.iter().any(ArrayExpressionElement::is_spread),
        };
    }
    // `[]` does not say what it will hold.
    let element = if elements.is_empty() { Kind::Opaque(elements) } else { Kind::Union(elements) };
    Kind::Array { element: types.at(array.span, element), readonly: false }
}

fn object(types: &mut Types, object: &ast::ObjectExpression, precision: Precision) -> Kind {
    let property = |member: &ObjectPropertyKind| {
        let ObjectPropertyKind::ObjectProperty(it) = member else { return None };
        Some(Property::required(it.key.static_name()?.into_owned(), type_of(types, &it.value, precision)))
    };
    // A spread or a computed key may replace any property.
    match object.properties.iter().map(property).collect() {
        Some(properties) => Kind::Object { properties, open: false, others: Vec::new() },
        None => Kind::Opaque(Vec::new()),
    }
}

pub fn enum_members(types: &Types, declaration: &ast::TSEnumDeclaration) -> Vec<Property> {
    // In `declare enum`, a member with no value is not counted up from the last.
    let counts = !declaration.declare || declaration.r#const;
    let mut next = Some(0.0);
    let member = |member: &ast::TSEnumMember| {
        let value = match &member.initializer {
            Some(initializer) => literal(initializer),
            None if counts => next.and_then(number),
            None => None,
        };
        next = value.as_ref().and_then(Value::as_f64).map(|it| it + 1.0);
        let kind = value.map_or(Kind::Opaque(Vec::new()), Kind::Literal);
        Property::required(member.id.static_name().to_string(), types.at(member.span, kind))
    };
    declaration.body.members.iter().map(member).collect()
}

fn literal(value: &Expression) -> Option<Value> {
    match value.get_inner_expression() {
        Expression::StringLiteral(it) => Some(it.value.as_str().into()),
        Expression::TemplateLiteral(it) => Some(it.single_quasi()?.as_str().into()),
        Expression::BooleanLiteral(it) => Some(it.value.into()),
        Expression::NumericLiteral(it) => number(it.value),
        Expression::UnaryExpression(it) => number(signed(it)?),
        _ => None,
    }
}

/// `a` or `a.b.c`.
pub fn dotted_name(value: &Expression) -> Option<String> {
    match value {
        Expression::Identifier(it) => Some(it.name.to_string()),
        Expression::StaticMemberExpression(it) => {
            Some(format!("{}.{}", dotted_name(&it.object)?, it.property.name))
        }
        _ => None,
    }
}
