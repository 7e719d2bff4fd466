//! `netproof actions`: the action manifest.

use serde_json::json;

use super::{CliError, Exit, terminal};
use crate::recipe::catalogue::{Action, actions};

#[derive(clap::Args)]
pub struct Args {
    /// Print the manifest as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, CliError> {
    let text = match args.json {
        true => serde_json::to_string_pretty(&json!({"version": 1, "actions": Vec::from_iter(actions())}))? + "\n",
        false => actions().map(describe).collect::<Vec<_>>().join("\n"),
    };
    terminal::print(&text)?;
    Ok(Exit::Done)
}

fn describe(action: &Action) -> String {
    let devices: Vec<_> = action.devices.iter().map(ToString::to_string).collect();
    let mut text = format!("{} ({})\n  {}\n", action.name, devices.join(", "), action.description);
    for field in action.fields {
        text += &format!("    {:<23}{}{}\n", field.name, field.shape, if field.required { " (required)" } else { "" });
    }
    for (label, names) in [("One of", action.one_of), ("Output", action.output)] {
        if !names.is_empty() {
            text += &format!("  {label}: {}\n", names.join(", "));
        }
    }
    text
}
