//! TypeScript's operators and utility types. Each gives none where the answer would be a guess.

use std::rc::Rc;

use serde_json::Value;

use super::report::Place;
use super::shape::Shape;
use super::types::{DISCRIMINANT, Kind, Property, Tags, Type};

/// How an operator sees into its operands, which may hold operators themselves.
pub trait Evaluate {
    fn shapes_of(&mut self, of: &Type) -> Vec<Shape>;
}

pub fn utility(types: &mut impl Evaluate, name: &str, arguments: &[Type], place: Place) -> Option<Type> {
    let shapes = match (name, arguments) {
        ("Pick", [object, keys]) => vec![pick(common(types, object)?, &names(types, keys)?)?],
        ("Omit", [object, keys]) => vec![omit(common(types, object)?, &names(types, keys)?)],
        ("Partial", [object]) => with_each_property(types, object, |it| it.optional = true)?,
        ("Required", [object]) => with_each_property(types, object, require)?,
        ("Record", [keys, value]) => {
            let properties =
                names(types, keys)?.into_iter().map(|key| Property::required(key, value.clone()));
            vec![Shape { properties: properties.collect(), ..Shape::empty(place) }]
        }
        ("Extract", [members, pattern]) => filter(types, members, pattern, true)?,
        ("Exclude", [members, pattern]) => filter(types, members, pattern, false)?,
        ("NonNullable", [members]) => {
            let mut shapes = types.shapes_of(members);
            shapes.retain(|it| !matches!(it.kind(), Some(Kind::Null | Kind::Undefined)));
            shapes
        }
        _ => return None,
    };
    Some(union(shapes.into_iter().map(Shape::into_type).collect(), place))
}

pub fn key_of(types: &mut impl Evaluate, object: &Type, place: Place) -> Option<Type> {
    let shape = common(types, object)?;
    // We do not keep whether such a key was written as a number or as a string.
    let has_numeric_key = shape.properties.iter().any(|it| it.name.starts_with(|c: char| c.is_ascii_digit()));
    if shape.open || has_numeric_key {
        return None;
    }
    let keys = shape.properties.into_iter().map(|it| Type::new(Kind::Literal(it.name.into()), place));
    Some(union(keys.collect(), place))
}

pub fn indexed(types: &mut impl Evaluate, object: &Type, index: &Type, place: Place) -> Option<Type> {
    let keys = types.shapes_of(index);
    let mut found = Vec::new();
    for shape in types.shapes_of(object) {
        for key in &keys {
            found.extend(values_at(&shape, key.kind()?)?);
        }
    }
    Some(union(found, place))
}

/// The field tags of the one property that `object[index]` names.
pub fn indexed_tags(types: &mut impl Evaluate, object: &Type, index: &Type) -> Option<Tags> {
    let [shape] = types.shapes_of(object).try_into().ok()?;
    let [name] = names(types, index)?.try_into().ok()?;
    Some(shape.property(&name)?.tags.iter().filter(|tag| tag.name.is_for_fields()).cloned().collect())
}

fn values_at(shape: &Shape, key: &Kind) -> Option<Vec<Type>> {
    match (shape.kind(), key) {
        (Some(Kind::Array { element, .. }), _) if key.primitive() == Some("number") => {
            Some(vec![element.clone()])
        }
        (Some(Kind::Tuple { elements, .. }), Kind::Primitive("number")) => Some(elements.clone()),
        (Some(Kind::Tuple { elements, fixed: true }), Kind::Literal(Value::Number(index))) => {
            Some(vec![elements.get(usize::try_from(index.as_u64()?).ok()?)?.clone()])
        }
        _ => {
            let property = shape.property(&name_of(key)?)?;
            let mut value = property.value.clone();
            // In a table of messages, a message's tags may stand on its entry or on the table.
            if shape.property(DISCRIMINANT).is_none() {
                let around = property.tags.iter().chain(shape.tags.iter().filter(|tag| tag.name.is_safety()));
                value.tags.extend(around.filter(|tag| !tag.name.is_for_fields()).cloned());
            }
            let mut values = vec![value];
            if property.optional {
                values.push(Type::new(Kind::Undefined, property.value.place));
            }
            Some(values)
        }
    }
}

fn union(members: Vec<Type>, place: Place) -> Type {
    match <[Type; 1]>::try_from(members) {
        Ok([only]) => only,
        Err(members) => Type::new(Kind::Union(members), place),
    }
}

fn name_of(key: &Kind) -> Option<String> {
    match key {
        Kind::Literal(Value::String(name)) => Some(name.clone()),
        Kind::Literal(Value::Number(index)) => Some(index.to_string()),
        _ => None,
    }
}

fn names(types: &mut impl Evaluate, keys: &Type) -> Option<Vec<String>> {
    types.shapes_of(keys).iter().map(|key| name_of(key.kind()?)).collect()
}

/// `keyof`, `Pick` and `Omit` see a union as one object, with the properties that all its members have.
fn common(types: &mut impl Evaluate, object: &Type) -> Option<Shape> {
    let shapes = types.shapes_of(object);
    if shapes.iter().any(|shape| shape.unreadable.is_some()) {
        return None;
    }
    let merge = |first: &Property| {
        let all: Vec<_> = shapes.iter().map(|shape| shape.property(&first.name)).collect::<Option<_>>()?;
        Some(Property {
            name: first.name.clone(),
            optional: all.iter().any(|it| it.optional),
            value: union(all.iter().map(|it| it.value.clone()).collect(), first.value.place),
            tags: all.iter().flat_map(|it| it.tags.clone()).collect(),
        })
    };
    let first = shapes.first()?;
    Some(Shape {
        properties: first.properties.iter().filter_map(merge).collect(),
        tags: shapes.iter().flat_map(|it| it.tags.clone()).collect(),
        open: shapes.iter().any(|it| it.open),
        others: shapes.iter().flat_map(|it| it.others.clone()).collect(),
        ..Shape::empty(first.place)
    })
}

fn pick(mut shape: Shape, keys: &[String]) -> Option<Shape> {
    if keys.iter().any(|key| shape.property(key).is_none()) {
        return None;
    }
    shape.properties.retain(|it| keys.contains(&it.name));
    Some(Shape { open: false, others: Vec::new(), ..shape })
}

fn omit(mut shape: Shape, keys: &[String]) -> Shape {
    shape.properties.retain(|it| !keys.contains(&it.name));
    shape
}

fn with_each_property(
    types: &mut impl Evaluate,
    object: &Type,
    change: fn(&mut Property),
) -> Option<Vec<Shape>> {
    let mut shapes = types.shapes_of(object);
    if !shapes.iter().all(|shape| shape.kind().is_none_or(is_scalar)) {
        return None;
    }
    shapes.iter_mut().flat_map(|shape| &mut shape.properties).for_each(change);
    Some(shapes)
}

fn require(property: &mut Property) {
    if let (true, Kind::Union(members)) = (property.optional, &*property.value.kind) {
        let defined = members.iter().filter(|it| !matches!(*it.kind, Kind::Undefined)).cloned().collect();
        property.value.kind = Rc::new(Kind::Union(defined));
    }
    property.optional = false;
}

fn is_scalar(kind: &Kind) -> bool {
    kind.primitive().is_some() || matches!(kind, Kind::Null | Kind::Undefined)
}

/// The members that do, or do not, fit `pattern`.
fn filter(types: &mut impl Evaluate, members: &Type, pattern: &Type, wanted: bool) -> Option<Vec<Shape>> {
    let patterns = types.shapes_of(pattern);
    let mut kept = Vec::new();
    for member in types.shapes_of(members) {
        if any_true(patterns.iter().map(|pattern| fits(types, &member, pattern)))? == wanted {
            kept.push(member);
        }
    }
    Some(kept)
}

/// Compares scalars, and objects by their scalar properties.
fn fits(types: &mut impl Evaluate, member: &Shape, pattern: &Shape) -> Option<bool> {
    if member.unreadable.is_some() || pattern.unreadable.is_some() {
        return scalar_fits(member, pattern);
    }
    let properties = pattern.properties.iter().map(|wanted| match member.property(&wanted.name) {
        None if member.open => None,
        None => Some(wanted.optional),
        Some(own) if own.optional && !wanted.optional => Some(false),
        Some(own) if Rc::ptr_eq(&own.value.kind, &wanted.value.kind) => Some(true),
        Some(own) => {
            let allowed = types.shapes_of(&wanted.value);
            let is_allowed = |value| any_true(allowed.iter().map(|it| scalar_fits(value, it)));
            all_true(types.shapes_of(&own.value).iter().map(is_allowed))
        }
    });
    let unseen_properties = if pattern.open { None } else { Some(true) };
    all_true(properties.chain([unseen_properties]))
}

fn scalar_fits(member: &Shape, pattern: &Shape) -> Option<bool> {
    match (member.kind(), pattern.kind()) {
        (_, Some(Kind::Any)) => Some(true),
        (None | Some(Kind::Array { .. }), Some(wanted)) if is_scalar(wanted) => Some(false),
        (Some(own), Some(wanted)) if is_scalar(own) && is_scalar(wanted) && pattern.properties.is_empty() => {
            match (own, wanted) {
                // `boolean` is a union, of which only a part would fit.
                (Kind::Primitive("boolean"), Kind::Literal(Value::Bool(_))) => None,
                (Kind::Literal(own), Kind::Literal(wanted)) => Some(own == wanted),
                (_, Kind::Primitive(name)) => Some(own.primitive() == Some(name)),
                _ => Some(matches!(
                    (own, wanted),
                    (Kind::Null, Kind::Null) | (Kind::Undefined, Kind::Undefined)
                )),
            }
        }
        (Some(Kind::Null | Kind::Undefined), None) => Some(false),
        _ => None,
    }
}

/// Or, where none is "cannot tell".
fn any_true(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return Some(true),
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

fn all_true(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    any_true(answers.map(|answer| answer.map(|it| !it))).map(|it| !it)
}
