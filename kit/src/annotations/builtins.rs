//! The names that a predicate may use without declaring them.

/// Not `eval` or `Function`, which a strict CSP blocks, nor `name`, `status` and the like, which are typos.
pub const GLOBALS: &str = "undefined NaN Infinity Array BigInt Boolean Date Error Intl JSON Map Math Number \
    Object Reflect RegExp Set String Symbol Temporal TextEncoder URL URLSearchParams atob btoa decodeURI \
    decodeURIComponent encodeURI encodeURIComponent isFinite isNaN parseFloat parseInt \
    globalThis window document location navigator";

pub const OBJECT: &str =
    "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf";

pub const NUMBER: &str = "toExponential toFixed toPrecision";

pub const STRING: &str = "length at charAt charCodeAt codePointAt concat endsWith includes indexOf isWellFormed \
    lastIndexOf localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search slice \
    split startsWith substr substring toLocaleLowerCase toLocaleUpperCase toLowerCase toUpperCase toWellFormed \
    trim trimEnd trimLeft trimRight trimStart";

pub const ARRAY: &str = "length at concat copyWithin entries every fill filter find findIndex findLast \
    findLastIndex flat flatMap forEach includes indexOf join keys lastIndexOf map pop push reduce reduceRight \
    reverse shift slice some sort splice toReversed toSorted toSpliced unshift values with";

pub fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}
