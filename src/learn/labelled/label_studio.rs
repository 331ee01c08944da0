//! One task of Label Studio's JSON export.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::regions::{Region, Regions};
use super::{invalid, typed};
use crate::event::Span;
use crate::intake::Rejection;

#[derive(Deserialize)]
struct Task {
    #[serde(default)]
    id: Value,
    data: Data,
    #[serde(default)]
    annotations: Vec<Annotation>,
}

#[derive(Deserialize)]
struct Data {
    text: String,
}

#[derive(Deserialize)]
struct Annotation {
    result: Vec<Item>,
    #[serde(default)]
    was_cancelled: bool,
    #[serde(default)]
    ground_truth: bool,
    updated_at: Option<String>,
}

/// A region's label or one of its choices; those of one region share their `id`.
#[derive(Deserialize)]
struct Item {
    id: Option<String>,
    #[serde(default, rename = "type")]
    kind: String,
    #[serde(default)]
    value: Content,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    start: Option<usize>,
    end: Option<usize>,
    text: Value,
    labels: Vec<String>,
    choices: Vec<String>,
}

pub(super) fn read(json: &Value, path: &Path) -> Result<Regions, Rejection> {
    let task: Task = typed(json)?;
    // Predictions are never read: the model would be checked against its own answers.
    let submitted = task.annotations.iter().filter(|annotation| !annotation.was_cancelled);
    let annotation = submitted.max_by_key(|annotation| (annotation.ground_truth, &annotation.updated_at));
    let items = &annotation.ok_or_else(|| invalid("the task was skipped or has no submitted annotation"))?.result;
    let (mut regions, mut choices) = (Vec::new(), HashMap::<_, Vec<String>>::new());
    for item in items {
        choices.entry(&item.id).or_default().extend(item.value.choices.clone());
    }
    for Item { id, kind, value } in items {
        let (Some(start), Some(end)) = (value.start, value.end) else { continue };
        if value.labels.is_empty() && !["choices", "textarea"].contains(&kind.as_str()) {
            return Err(invalid(format!("the region at {start} has no label from a <Labels> or <Choices> control")));
        }
        regions.extend(value.labels.iter().map(|label| Region {
            span: Span { start, end },
            words: value.text.as_str().map(str::to_owned),
            label: label.clone(),
            values: choices[id].clone(),
        }));
    }
    let note_id = json["data"]["note_id"].as_str().map_or_else(|| format!("task-{}", task.id), str::to_owned);
    let (project, text) = (path.to_owned(), task.data.text);
    Ok(Regions { project, note_id, task: Some(task.id.to_string()), text, regions })
}
