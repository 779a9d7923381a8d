//! `list`

use super::instance::SettingsArgs;
use super::{Console, Status};
use crate::catalog::Catalog;
use crate::model::{Error, syntax};
use serde_json::json;

/// List the models, or one model's parameters and properties
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  schedfuzz list\n  schedfuzz list ssmutex -p variant=metric")]
pub struct ListArgs {
    /// The model to describe
    model: Option<String>,
    #[command(flatten)]
    settings: SettingsArgs,
}

impl ListArgs {
    pub fn run(self, catalog: &Catalog, console: &Console) -> Result<Status, Error> {
        let Some(name) = self.model else {
            table(console, 0, catalog.0.iter().map(|model| (model.name.into(), model.about.into())));
            let models = catalog.0.iter().map(|model| json!({ "name": model.name, "about": model.about }));
            console.json(&json!({ "models": models.collect::<Vec<_>>() }));
            return Ok(Status::Pass);
        };
        let model = catalog.find(&name)?;
        let described = (model.describe)(&self.settings.setup())?;
        let is_on = |name| described.checked.contains(&name);
        console.line(format_args!("{}  {}", model.name, model.about));
        console.text("\nparameters, as `check` takes them; `fuzz` varies some of those not given:\n");
        table(console, 2, described.params.iter().cloned());
        console.text("\nproperties:\n");
        let rows = model.properties.iter().map(|property| {
            let (kind, off) = (
                syntax::typed_name(&format!("{:?}", property.kind)),
                if is_on(property.name) { "" } else { ", off" },
            );
            (property.name.into(), format!("({kind}{off}) {}", property.about))
        });
        table(console, 2, rows);
        let properties = model
            .properties
            .iter()
            .map(|it| json!({ "name": it.name, "kind": it.kind, "on": is_on(it.name), "about": it.about }));
        console.json(&json!({
            "model": model.name,
            "about": model.about,
            "parameters": described.params.iter().map(|(key, value)| (key.clone(), json!(value))).collect::<serde_json::Map<_, _>>(),
            "properties": properties.collect::<Vec<_>>(),
        }));
        Ok(Status::Pass)
    }
}

fn table(console: &Console, indent: usize, rows: impl Iterator<Item = (String, String)>) {
    let rows: Vec<_> = rows.collect();
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.iter().for_each(|(name, rest)| console.line(format_args!("{:indent$}{name:width$}  {rest}", "")));
}
