//! Matches `[NAME=]VALUE` arguments to a model's inputs.

use anyhow::{Context, Result, bail, ensure};
use ferrolect::{Extent, Input, Model, TensorType};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[derive(clap::Args)]
pub struct Shapes {
    /// Pin an input's dimensions, by position or by name, as in 1x3x224x224; ? keeps one dynamic
    #[arg(long = "shape", value_name = "[NAME=]SHAPE")]
    shapes: Vec<String>,
}

impl Shapes {
    pub fn pin(&self, model: &mut Model) -> Result<()> {
        for (index, shape) in assign(model.inputs(), &self.shapes)?.into_iter().enumerate() {
            if let Some(shape) = shape {
                let element_type = model.inputs()[index].element_type;
                let extents = parse_shape(&shape.to_string_lossy())?;
                model.pin(index, &TensorType { element_type, extents })?;
            }
        }
        Ok(())
    }
}

fn parse_shape(text: &str) -> Result<Vec<Extent>> {
    let extent = |part: &str| {
        if part == "?" { Ok(Extent::Dynamic) } else { part.parse().map(Extent::Static) }
    };
    text.split_terminator('x')
        .map(extent)
        .collect::<Result<_, _>>()
        .with_context(|| format!("'{text}' is not a shape like 1x3x224x224"))
}

/// The value given for each input. Named ones go first; the rest fill the gaps in order.
///
/// Both names and paths may hold `=`, so an argument is named only if it starts with a real name.
pub fn assign<'v>(
    inputs: &[Input],
    given: &'v [impl AsRef<OsStr>],
) -> Result<Vec<Option<&'v OsStr>>> {
    let mut assigned = vec![None; inputs.len()];
    let mut positional = Vec::new();
    for argument in given.iter().map(AsRef::as_ref) {
        let named = inputs.iter().enumerate().filter_map(|(index, input)| {
            Some((
                index,
                argument
                    .as_bytes()
                    .strip_prefix(input.name.as_ref()?.as_bytes())?
                    .strip_prefix(b"=")?,
            ))
        });
        match named.min_by_key(|(_, value)| value.len()) {
            Some((index, value)) => ensure!(
                assigned[index].replace(OsStr::from_bytes(value)).is_none(),
                "{} is given twice",
                describe(inputs, index)
            ),
            None => positional.push(argument),
        }
    }
    for argument in &positional {
        if let Some((name, _)) = argument
            .to_str()
            .and_then(|text| text.split_once('='))
            .filter(|_| !std::path::Path::new(argument).exists())
        {
            let names: Vec<_> = inputs
                .iter()
                .filter_map(|input| Some(format!("'{}'", input.name.as_ref()?)))
                .collect();
            let known = if names.is_empty() {
                "its inputs have no names".into()
            } else {
                format!("it has {}", names.join(", "))
            };
            bail!("the model has no input named '{name}'; {known}");
        }
    }
    ensure!(
        given.len() <= inputs.len(),
        "the model takes {}, but {} were given",
        count(inputs.len(), "input"),
        given.len()
    );
    assigned
        .iter_mut()
        .filter(|slot| slot.is_none())
        .zip(positional)
        .for_each(|(slot, value)| *slot = Some(value));
    Ok(assigned)
}

pub fn describe(inputs: &[Input], index: usize) -> String {
    inputs[index]
        .name
        .as_ref()
        .map_or_else(|| format!("input {index}"), |name| format!("input '{name}'"))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
