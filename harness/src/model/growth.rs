//! Which part of a state has grown, for the report of a search that runs out of memory.

use super::Value;

/// Says which part has grown most from the sketch `old` to the sketch `new`: a collection, or else a number.
pub(crate) fn growth(old: &Value, new: &Value) -> Option<String> {
    let (path, before, after) = heaviest(Some(old), new, false, String::new());
    if after > 2 * before + 16 {
        return Some(format!("`{path}` has grown from {before} to about {after} items"));
    }
    let (path, before, after) = heaviest(Some(old), new, true, String::new());
    (after > before + 16).then(|| format!("`{path}` has grown from {before} to {after}"))
}

fn children(value: &Value) -> Vec<(String, &Value)> {
    match value {
        Value::Struct(_, fields) | Value::StructVariant(_, fields) => {
            fields.iter().map(|(name, field)| (format!(".{name}"), field)).collect()
        }
        Value::List(items) | Value::Tuple(items) | Value::Variant(_, items) => {
            items.iter().enumerate().map(|(at, item)| (format!("[{at}]"), item)).collect()
        }
        Value::Map(entries) => entries.iter().map(|(key, item)| (format!("[{key}]"), item)).collect(),
        Value::Option(Some(inner)) => vec![(String::new(), inner)],
        _ => Vec::new(),
    }
}

/// How many items `value` holds, or else its largest number.
fn weight(value: &Value, numbers: bool) -> i128 {
    let inner = || children(value).into_iter().map(|(_, child)| weight(child, numbers));
    match value {
        Value::Int(number) if numbers => *number,
        _ if numbers => inner().max().unwrap_or(0),
        Value::Omitted(count) => *count as i128,
        Value::Text(text) => text.len() as i128,
        _ => inner().map(|items| items.max(1)).sum(),
    }
}

/// The part that has gained the most weight, with its weight before and after.
fn heaviest(old: Option<&Value>, new: &Value, numbers: bool, path: String) -> (String, i128, i128) {
    let weights =
        |old: Option<&Value>, new| (old.map_or(0, |old| weight(old, numbers)), weight(new, numbers));
    let (earlier, (before, after)) = (old.map(children).unwrap_or_default(), weights(old, new));
    let parts = children(new)
        .into_iter()
        .filter(|(_, part)| !matches!((new, part), (Value::List(_), Value::Omitted(_))));
    let parts = parts.map(|(name, part)| {
        let old = earlier.iter().find(|(other, _)| *other == name).map(|(_, old)| *old);
        let (before, after) = weights(old, part);
        (after - before, name, old, part)
    });
    // A list that has got longer is itself what grows.
    let is_longer =
        !numbers && matches!(new, Value::List(_) | Value::Map(_)) && children(new).len() > earlier.len();
    match parts.max_by_key(|part| part.0).filter(|part| part.0 > 0 && !is_longer) {
        Some((_, name, old, part)) => heaviest(old, part, numbers, path + &name),
        None => (format!("state{path}").trim_start_matches("state.").into(), before, after),
    }
}
