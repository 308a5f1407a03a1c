//! `convert-to-tosa`.

mod builder;
mod elementwise;

use super::{TARGET, element_of};
use crate::{Level, ValidateImage};
use builder::Tosa;
use ferrolect_dialects::dims::known_entries;
use ferrolect_dialects::graph::{
    BroadcastToOp, ConstantOp, ElementwiseOp, MatmulOp, PermuteDimsOp, ReshapeOp, TileOp,
};
use ferrolect_dialects::image::{ResizeMode, ResizeOp};
use ferrolect_dialects::is_own_dialect;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::ScalarType;

/// Builds an op's replacement. All that can go wrong was ruled out in making it.
type Recipe<'a> = Box<dyn FnOnce(&Tosa<'a>) -> Value<'a> + 'a>;

/// Turns `graph` and `image` ops into TOSA 1.0, with the `int16` and `bf16` extensions as needed.
#[derive(Clone, Default)]
pub struct ConvertToTosa {
    /// The level that the result has to meet.
    pub level: Level,
}

impl Pass for ConvertToTosa {
    const NAME: &str = "convert-to-tosa";
    const SUMMARY: &str = "Convert graph and image ops to TOSA 1.0, or say why that changes values";
    const DIALECTS: &[&str] = &["tosa"];

    fn options(&mut self, options: &mut Options) {
        options.field("level", Level::HELP, &mut self.level);
    }

    /// `root` may also be a single function.
    fn run<'a>(&self, root: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let mut ops = root.descendants();
        ops.retain(|op| is_own_dialect(op.dialect()));
        // Constants and shapes matter only if something still uses them in the end.
        let computations = ops.iter().filter(|op| !op.is_constant() && op.dialect() != "dims");
        let outcomes: Vec<_> = computations.map(|&op| op.blame(self.check(op))).collect();
        outcomes.into_iter().collect::<Result>()?;

        for op in ops.into_iter().rev() {
            if op.is_trivially_dead() {
                rewriter.erase(op);
            } else {
                let value = op.blame(self.recipe(op))?(&Tosa(rewriter.before(op)));
                rewriter.replace(op, &[value]);
            }
        }
        let is_unmarked = root.name() == "builtin.module" && root.attribute(TARGET).is_none();
        if let Some(target) = self.target(root).filter(|_| is_unmarked) {
            rewriter.set_attribute(root, TARGET, target);
        }
        Ok(())
    }
}

impl ConvertToTosa {
    /// Succeeds if TOSA can compute the values of `op`, and else says why it cannot.
    ///
    /// The answer may rest on an operand being a constant, so it holds only while that is visible.
    /// `dims` ops are refused: the ops that take shapes need them known, and absorb them.
    pub fn check(&self, op: Op) -> Result {
        self.recipe(op).map(drop)
    }

    fn recipe<'a>(&self, op: Op<'a>) -> Result<Recipe<'a>> {
        let recipe = || {
            for value in op.operands().into_iter().chain(op.results()) {
                if value.ty().is_tensor() {
                    self.check_tensor(value)?;
                }
            }
            if let Some(op) = op.cast::<ElementwiseOp>() {
                elementwise::recipe(op, self.level)
            } else if let Some(op) = op.cast::<ResizeOp>() {
                ValidateImage { level: self.level }.check(op)?;
                resize(op)
            } else if let Some(op) = op.cast::<BroadcastToOp>() {
                repeat(op.input(), op.shape(), op.output())
            } else if let Some(op) = op.cast::<TileOp>() {
                repeat(op.input(), op.repeats(), op.output())
            } else if let Some(op) = op.cast::<ReshapeOp>() {
                reshape(op)
            } else if let Some(op) = op.cast::<ConstantOp>() {
                Ok(Box::new(move |tosa: &Tosa<'a>| tosa.constant(op.value())) as Recipe)
            } else if let Some(op) = op.cast::<MatmulOp>() {
                matmul(op, self.level)
            } else if let Some(op) = op.cast::<PermuteDimsOp>() {
                transpose(op)
            } else {
                bail!("TOSA 1.0 has no such op")
            }
        };
        recipe().map_err(|reason| format!("cannot be expressed in TOSA: {reason}").into())
    }

    fn check_tensor(&self, tensor: Value) -> Result {
        let (r#type, element) = (tensor.ty(), element_of(tensor)?);
        let is_unsigned = element.unsigned && element.scalar != ScalarType::I1;
        ensure!(
            !is_unsigned && element.scalar.width() < 64,
            "TOSA 1.0 does not compute on {}",
            r#type.element()
        );
        ensure!(r#type.rank().is_some(), "the rank of {type} is unknown");
        ensure!(
            self.level == Level::None || r#type.static_shape().is_some(),
            "level 8k needs static shapes, not {type}"
        );
        self.level.check_size(r#type)
    }

    /// The level and the extensions in use, unless `tosa-validate` assumes them anyway.
    fn target<'a>(&self, module: Op<'a>) -> Option<Attr<'a>> {
        let mut extensions = std::collections::BTreeSet::new();
        for op in module.descendants().into_iter().filter(|op| op.dialect() == "tosa") {
            for value in op.operands().into_iter().chain(op.results()) {
                extensions.extend(match element_of(value).map(|element| element.scalar) {
                    Ok(ScalarType::BF16) => Some("bf16"),
                    Ok(ScalarType::I48) => Some("int16"),
                    Ok(ScalarType::I16) if matches!(op.name(), "tosa.resize" | "tosa.clamp") => {
                        Some("int16")
                    }
                    _ => None,
                });
            }
        }
        if extensions.is_empty() {
            if self.level == Level::EightK {
                return None;
            }
            // MLIR 22 cannot parse an empty list here.
            extensions.insert("int16");
        }
        Some(module.context().parse_attr(&format!(
            "#{TARGET}<specification_version = \"1.0\", level = \"{}\", \
             profiles = [pro_int, pro_fp], extensions = [{}]>",
            self.level,
            Vec::from_iter(extensions).join(", ")
        )))
    }
}

fn constant_shape(shape: Value, role: &str) -> Result<Vec<i64>> {
    let entries = known_entries(shape).into_iter().collect::<Option<_>>();
    entries.ok_or_else(|| format!("its {role} is not known until run time").into())
}

fn static_shape(tensor: Value) -> Result<Vec<i64>> {
    let shape = tensor.ty().static_shape();
    shape
        .ok_or_else(|| format!("it would have to reshape {}, which is dynamic", tensor.ty()).into())
}

fn resize<'a>(op: ResizeOp<'a>) -> Result<Recipe<'a>> {
    let shapes = [
        constant_shape(op.scale(), "scale")?,
        constant_shape(op.offset(), "offset")?,
        constant_shape(op.border(), "border")?,
    ];
    let mode = match op.mode() {
        ResizeMode::Nearest => "#tosa.resize_mode<NEAREST_NEIGHBOR>",
        ResizeMode::Bilinear => "#tosa.resize_mode<BILINEAR>",
    };
    Ok(Box::new(move |tosa| {
        let shapes = shapes.map(|entries| tosa.shape(&entries));
        (tosa.0.op("tosa.resize").operands([op.input()]).operands(shapes))
            .attribute("mode", op.context().parse_attr(mode))
            .value(op.output().ty())
    }))
}

/// A broadcast or a tiling.
fn repeat<'a>(input: Value<'a>, shape: Value<'a>, output: Value<'a>) -> Result<Recipe<'a>> {
    ensure!(element_of(input)?.scalar != ScalarType::I48, "TOSA cannot tile i48");
    constant_shape(shape, "shape")?;
    let (_, to) = (static_shape(input)?, static_shape(output)?);
    Ok(Box::new(move |tosa| tosa.repeat(input, &to)))
}

fn reshape<'a>(op: ReshapeOp<'a>) -> Result<Recipe<'a>> {
    ensure!(element_of(op.input())?.scalar != ScalarType::I48, "TOSA cannot reshape i48");
    constant_shape(op.shape(), "shape")?;
    let (_, to) = (static_shape(op.input())?, static_shape(op.output())?);
    Ok(Box::new(move |tosa| tosa.reshape(op.input(), &to)))
}

fn transpose<'a>(op: PermuteDimsOp<'a>) -> Result<Recipe<'a>> {
    ensure!(element_of(op.input())?.scalar != ScalarType::I48, "TOSA cannot transpose i48");
    let permutation = op.permutation().unwrap_or_default();
    Ok(Box::new(move |tosa| {
        if permutation.is_empty() {
            return op.input();
        }
        (tosa.0.op("tosa.transpose").operands([op.input()]))
            .attribute("perms", op.context().segment_sizes_attr(&permutation))
            .value(op.output().ty())
    }))
}

/// TOSA multiplies batches of matrices of rank 3, and sums in 32 bits.
fn matmul<'a>(op: MatmulOp<'a>, level: Level) -> Result<Recipe<'a>> {
    let (scalar, element) = (element_of(op.lhs())?.scalar, op.lhs().ty().element());
    ensure!(
        scalar.is_float() || scalar == ScalarType::I8,
        "TOSA has no matmul of {element} that wraps"
    );
    let (mut left, mut right) = (static_shape(op.lhs())?, static_shape(op.rhs())?);
    let shape = static_shape(op.output())?;
    let batch = shape[..left.len().max(right.len()).saturating_sub(2)].to_vec();
    if left.len() == 1 {
        left.insert(0, 1);
    }
    if right.len() == 1 {
        right.push(1);
    }
    let [rows, inner, columns] =
        [left[left.len() - 2], left[left.len() - 1], right[right.len() - 1]];
    let count = batch.iter().product();
    let accumulator = if scalar.is_float() { op.context().f32() } else { op.context().integer(32) };
    let sum = accumulator.tensor(&[count, rows, columns].map(Some));
    level.check_size(sum)?;
    level.check_size(element.tensor(&[count, inner, rows.max(columns)].map(Some)))?;
    Ok(Box::new(move |tosa| {
        let [lhs, rhs] = [(op.lhs(), left), (op.rhs(), right)].map(|(operand, own)| {
            let matrix = &own[own.len() - 2..];
            let all = tosa.repeat(tosa.reshape(operand, &own), &[&batch, matrix].concat());
            tosa.reshape(all, &[count, matrix[0], matrix[1]])
        });
        let zero = tosa.splat(element, 1, 0);
        let product = tosa.0.value("tosa.matmul", &[lhs, rhs, zero, zero], sum);
        tosa.reshape(tosa.cast(product, element), &shape)
    }))
}
