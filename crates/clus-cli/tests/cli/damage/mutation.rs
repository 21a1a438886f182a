//! Random faults for JSON values and for bytes.

use clus::Generator;
use rand::RngExt;
use serde_json::{Value, json};

pub fn pick<'a, T>(choices: &'a [T], random: &mut Generator) -> &'a T {
    &choices[random.random_range(0..choices.len())]
}

/// Spoils a value in up to three places.
pub fn spoil_json(value: &mut Value, random: &mut Generator) {
    for _ in 0..*pick(&[1, 1, 2, 3], random) {
        let mut places = Vec::new();
        list_places(value, String::new(), random, &mut places);
        let other = value.pointer(pick::<String>(&places, random)).unwrap().clone();
        spoil(value.pointer_mut(pick::<String>(&places, random)).unwrap(), other, random);
    }
}

/// One item stands for each list, so that long lists do not take all the faults.
fn list_places(value: &Value, pointer: String, random: &mut Generator, places: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            // Most faults in a version or a column's name end the run at once.
            for (name, field) in fields.iter().filter(|(name, _)| !["format", "columns"].contains(&name.as_str())) {
                list_places(field, format!("{pointer}/{name}"), random, places);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let at = random.random_range(0..items.len());
            list_places(&items[at], format!("{pointer}/{at}"), random, places);
        }
        _ => {}
    }
    places.push(pointer);
}

fn spoil(value: &mut Value, other: Value, random: &mut Generator) {
    const WORDS: [&str; 9] = ["", "é", "euclidean", "haversine", "correlation", "yule", "full", "tied", "spherical"];
    const REALS: [f64; 10] = [0.0, -1.0, 0.5, 5e-324, 1e-300, 1e-160, 1e38, 1e160, f64::MAX, f64::MIN];
    const WHOLES: [u64; 10] = [0, 1, 2, 3, 64, 1 << 30, (1 << 31) - 1, (1 << 32) - 1, 1 << 63, u64::MAX];
    match (random.random_range(0..8), &mut *value) {
        (0, _) | (_, Value::Null) => *value = other,
        (1, Value::Array(_) | Value::Object(_)) => scale(value, *pick(&REALS, random)),
        (2, Value::Array(_) | Value::Object(_)) => shorten(value, random.random_range(0..3)),
        (1, _) => *value = Value::Null,
        (_, Value::Bool(truth)) => *truth ^= true,
        (_, Value::String(_)) => *value = json!(pick(&WORDS, random)),
        (2, Value::Number(number)) => {
            *value = json!(number.as_i64().unwrap_or(0).wrapping_add(*pick(&[-1, 1], random)))
        }
        (_, Value::Number(number)) if number.is_f64() => *value = json!(pick(&REALS, random)),
        (_, Value::Number(_)) => *value = json!(pick(&WHOLES, random)),
        (3, Value::Array(items)) => items.reverse(),
        (4, Value::Array(items)) => items.extend(items.clone()),
        (5, Value::Array(items)) => items.extend(items.last().cloned()),
        (6, Value::Array(items)) => items.fill(json!(pick(&WHOLES, random))),
        (_, Value::Array(items)) => items.truncate(random.random_range(0..items.len().max(1))),
        (_, Value::Object(fields)) => {
            let (missing, mut places) = (random.random_range(0..fields.len().max(1)), 0..);
            fields.retain(|_, _| places.next() != Some(missing));
        }
    }
}

fn parts(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    }
}

/// Changes every real number alike, which passes more checks than changing one.
fn scale(value: &mut Value, factor: f64) {
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(real) => *value = json!((real * factor).clamp(f64::MIN, f64::MAX)),
        None => parts(value).into_iter().for_each(|part| scale(part, factor)),
    }
}

/// Gives every list the same length, for the same reason.
fn shorten(value: &mut Value, len: usize) {
    if let Value::Array(items) = value {
        items.truncate(len);
    }
    parts(value).into_iter().for_each(|part| shorten(part, len));
}

/// Cuts, repeats and changes bytes, and puts in `tokens`.
pub fn spoil_bytes(bytes: &mut Vec<u8>, tokens: &[&[u8]], random: &mut Generator) {
    for _ in 0..*pick(&[1, 1, 2, 4, 12], random) {
        let start = random.random_range(0..=bytes.len());
        let end = bytes.len().min(start + pick(&[0, 1, 1, 2, 5, 30], random));
        let token = pick(tokens, random).to_vec();
        let (end, new) = match random.random_range(0..16) {
            0 => (bytes.len(), Vec::new()),
            1 | 2 => (end, Vec::new()),
            3 => (end, bytes[start..end].repeat(*pick(&[2, 300], random))),
            4 | 5 => (end, (start..end).map(|_| random.random()).collect()),
            // Binary formats need what follows to stay in place.
            6..11 => (bytes.len().min(start + token.len()), token),
            _ => (end, token),
        };
        bytes.splice(start..end, new);
    }
}
