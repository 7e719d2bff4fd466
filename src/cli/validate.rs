//! `netproof validate`: every check of a recipe that needs no device.

use std::path::PathBuf;

use super::{CliError, Exit, terminal};
use crate::Settings;
use crate::canaries::OF_PROCESS;
use crate::recipe::{self, DeviceKind, Params, Problem, Recipe};
use crate::text::counted;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recipe: RecipeFlags,

    /// More recipes, each checked with the same flags
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,

    /// Also refuse the actions that this kind of device lacks
    #[arg(long, value_name = "KIND")]
    device: Option<DeviceChoice>,

    /// The same as --device none
    #[arg(long, conflicts_with = "device")]
    no_device: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DeviceChoice {
    Browser,
    Mobile,
    None,
}

#[derive(clap::Args)]
pub struct RecipeFlags {
    /// A Recipe v1 document
    #[arg(value_name = "RECIPE")]
    path: PathBuf,

    /// The value of {{params.NAME}}: text, or JSON if paramsSchema asks for another type. Repeat it for more
    #[arg(long, value_name = "NAME=VALUE")]
    param: Vec<String>,
}

impl RecipeFlags {
    /// The recipe and its parameters if they are valid. If not, every problem is shown.
    pub fn load(
        &self,
        read_params: fn(&Recipe, &[String]) -> Params,
        device: Option<DeviceKind>,
        settings: &Settings,
    ) -> Result<(Recipe, Params), CliError> {
        let recipe = Recipe::read(&self.path).map_err(|problem| self.refuse(&[problem]))?;
        let params = read_params(&recipe, &self.param);
        OF_PROCESS.write().add(recipe::canaries::values(&recipe, &params));
        self.check(&recipe, &params, device, settings)?;
        Ok((recipe, params))
    }

    pub fn check(
        &self,
        recipe: &Recipe,
        params: &Params,
        device: Option<DeviceKind>,
        settings: &Settings,
    ) -> Result<(), CliError> {
        let problems = recipe::validate(recipe, params, device, &settings.limits);
        if problems.is_empty() { Ok(()) } else { Err(self.refuse(&problems)) }
    }

    /// The values of the recipe's canaries, if all their variables can be read. Only a run needs them set.
    pub fn canaries(&self, recipe: &Recipe, params: &Params) -> Result<Vec<String>, CliError> {
        let problems = recipe::canaries::problems(recipe, params);
        if problems.is_empty() { Ok(recipe::canaries::values(recipe, params)) } else { Err(self.refuse(&problems)) }
    }

    fn refuse(&self, problems: &[Problem]) -> CliError {
        let path = self.path.display();
        if let [only] = problems {
            return CliError::new(Exit::Invalid, format!("{path}: {only}"));
        }
        problems.iter().for_each(terminal::note);
        CliError::new(Exit::Invalid, format!("{path} has {} problems", problems.len()))
    }
}

pub fn run(args: Args, settings: &Settings) -> Result<Exit, CliError> {
    let device = args.device.or(args.no_device.then_some(DeviceChoice::None)).map(|kind| match kind {
        DeviceChoice::Browser => DeviceKind::Browser,
        DeviceChoice::Mobile => DeviceKind::Mobile,
        DeviceChoice::None => DeviceKind::Core,
    });
    let RecipeFlags { path, param } = args.recipe;
    if args.more.is_empty() {
        return validate(&RecipeFlags { path, param }, device, settings).map(|()| Exit::Done);
    }
    let (count, mut invalid) = (1 + args.more.len(), 0);
    for path in [path].into_iter().chain(args.more) {
        if let Err(error) = validate(&RecipeFlags { path, param: param.clone() }, device, settings) {
            error.report();
            invalid += 1;
        }
    }
    if invalid > 0 {
        return Err(CliError::new(Exit::Invalid, format!("{invalid} of {count} recipes cannot be run")));
    }
    Ok(Exit::Done)
}

fn validate(flags: &RecipeFlags, device: Option<DeviceKind>, settings: &Settings) -> Result<(), CliError> {
    let (recipe, _) = flags.load(Params::partial, device, settings)?;
    let (path, nodes) = (flags.path.display(), counted(recipe.node_count() as u64, "node"));
    for warning in recipe::warnings(&recipe) {
        terminal::note(format_args!("warning: {path}: {warning}"));
    }
    Ok(terminal::print_line(format_args!("{path} is valid: {nodes}"))?)
}
