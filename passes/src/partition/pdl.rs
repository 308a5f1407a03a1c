//! Reads patterns that are written in MLIR's `pdl` dialect.

use super::pattern::{Composite, Match, Pattern};
use super::symbols::split_name;
use ferrolect_framework::prelude::*;
use ferrolect_framework::{Source, melior};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// The matcher recurses on a pattern's parts.
const MAX_PARTS: usize = 1000;

/// A name, and what it asks of a value.
type Constraint = (&'static str, fn(Value) -> bool);

/// Those that `pdl.apply_native_constraint` can name.
const CONSTRAINTS: [Constraint; 3] = [
    ("has_one_use", |value| value.has_one_use()),
    ("has_static_shape", |value| value.ty().static_shape().is_some()),
    ("is_constant", |value| value.constant().is_some()),
];

/// The patterns of a file: those of higher benefit first, and otherwise in the file's order.
pub fn read(path: &str) -> Result<Vec<Composite>> {
    let text = std::fs::read(path).map_err(|cause| format!("cannot read '{path}': {cause}"))?;
    let context = melior::Context::new_with_threading(false);
    crate::EXTENSION.register(&context);
    let refuse = |diagnostics| format!("cannot use the patterns in '{path}':\n{diagnostics}");
    let (source, module) = Source::parse(&context, path, &text).map_err(refuse)?;
    let mut patterns = Op::from(&module).body().map(Block::ops).unwrap_or_default();
    patterns
        .sort_by_key(|pattern| Reverse(pattern.attribute("benefit").and_then(Attr::as_integer)));
    let composites = patterns.into_iter().map(|pattern| pattern.blame(translate(pattern)));
    composites.collect::<Result<_>>().map_err(|_| refuse(source.take_diagnostics()).into())
}

/// Finds in a match the type or attribute that a PDL value stands for.
type Probe = Box<dyn for<'a> Fn(&Match<'a, '_>) -> Option<Attr<'a>> + Send + Sync>;

/// One `pdl.pattern` while it is read.
#[derive(Default)]
struct Reader<'a> {
    /// What each `!pdl.value` and `!pdl.operation` has become.
    parts: FxHashMap<Value<'a>, Pattern>,
    /// The places that each `!pdl.type` and `!pdl.attribute` describes.
    probes: FxHashMap<Value<'a>, Vec<Probe>>,
    constraints: Vec<(Constraint, Pattern)>,
}

fn translate(pattern: Op) -> Result<Composite> {
    ensure!(pattern.name() == "pdl.pattern", "is not a pdl.pattern");
    let mut ops = pattern.body().map(Block::ops).unwrap_or_default();
    let rewrite = ops.pop().ok_or("is empty")?;
    let size: usize = ops.iter().map(|op| 1 + op.operand_count()).sum();
    ensure!(size <= MAX_PARTS, "has more than {MAX_PARTS} ops and operands");
    let root = rewrite.operands().pop().filter(|_| rewrite.operand_count() == 1);
    let name =
        rewrite.attribute("name").and_then(Attr::as_str).filter(|name| split_name(name).is_some());
    let Some((root, name)) = root.zip(name) else {
        return Err(rewrite.error("must read `pdl.rewrite %root with \"BACKEND.PATTERN\"`"));
    };

    let mut reader = Reader::default();
    for &op in &ops {
        op.blame(reader.read(op))?;
        let leads_on = |user: Op| !matches!(user.name(), "pdl.apply_native_constraint");
        let is_loose = |result: &Value| result.all_uses(|place| !leads_on(place.user));
        if op.results().iter().any(is_loose) {
            return Err(op.error("must lead to the root, through operands"));
        }
    }
    let root = reader.parts.get(&root).ok_or("has a root that is no pdl.operation")?;
    let mut composite = Composite::new(name, root.clone());
    for op in ops.iter().filter(|op| op.result_count() == 1) {
        if let Some(probes) = reader.probes.remove(&op.result(0)) {
            composite = composite.when(agree(*op, probes));
        }
    }
    Ok(reader.constraints.into_iter().fold(composite, |composite, ((name, holds), part)| {
        composite.when(move |found| {
            ensure!(found.value(&part).is_some_and(holds), "{name} does not hold");
            Ok(())
        })
    }))
}

/// All places must hold the same thing, which the `pdl.type` or `pdl.attribute` may also fix.
fn agree(handle: Op, probes: Vec<Probe>) -> impl Fn(&Match) -> Result + use<> {
    // The graph lives in another context, so the two can only be compared as text.
    let fixed = handle.attribute("constantType").or(handle.attribute("value"));
    let fixed = fixed.map(|fixed| fixed.to_string());
    move |found| {
        let all: Option<Vec<_>> = probes.iter().map(|probe| probe(found)).collect();
        let all = all.ok_or("an attribute or a result is missing")?;
        if let Some(other) = all.iter().find(|&&other| other != all[0]) {
            bail!("needs {} and {other} to be the same", all[0]);
        }
        match fixed.as_ref().filter(|&fixed| *fixed != all[0].to_string()) {
            Some(fixed) => bail!("needs {fixed}, not {}", all[0]),
            None => Ok(()),
        }
    }
}

impl<'a> Reader<'a> {
    fn read(&mut self, op: Op<'a>) -> Result {
        let part = match op.name() {
            "pdl.type" => return Ok(()),
            "pdl.types" | "pdl.operands" | "pdl.attribute" => {
                let is_typed = op.operand_count() > 0 || op.attribute("constantTypes").is_some();
                ensure!(!is_typed, "with a type is not supported");
                ensure!(
                    op.name() == "pdl.attribute" || op.result(0).uses().len() <= 1,
                    "can be used only once"
                );
                return Ok(());
            }
            "pdl.apply_native_constraint" => return self.constraint(op),
            "pdl.operand" => {
                let part = Pattern::any();
                for r#type in op.operands() {
                    let part = part.clone();
                    self.probe(
                        r#type,
                        Box::new(move |found| Some(found.value(&part)?.ty().into())),
                    );
                }
                part
            }
            "pdl.result" => {
                let index = op.attribute("index").and_then(Attr::as_integer).unwrap_or(0);
                self.part(op.operand(0))?.such_that(move |value| value.position() as i64 == index)
            }
            "pdl.operation" => self.operation(op)?,
            _ => bail!("is not supported in a composite's pattern"),
        };
        self.parts.insert(op.result(0), part);
        Ok(())
    }

    fn part(&self, value: Value<'a>) -> Result<Pattern> {
        let part = self.parts.get(&value).cloned();
        part.ok_or_else(|| format!("cannot take a {} here", value.ty()).into())
    }

    fn probe(&mut self, handle: Value<'a>, probe: Probe) {
        self.probes.entry(handle).or_default().push(probe);
    }

    fn operation(&mut self, op: Op<'a>) -> Result<Pattern> {
        let sizes = op.attribute("operandSegmentSizes").and_then(Attr::as_segment_sizes);
        let (all, sizes) = (op.operands(), sizes.ok_or("has no operand segments")?);
        let (operands, rest) = all.split_at(sizes[0]);
        let (attributes, types) = rest.split_at(sizes[1]);
        let operands = match operands {
            [range] if range.defined_by("pdl.operands").is_some() => None,
            _ => Some(operands.iter().map(|&operand| self.part(operand)).collect::<Result<_>>()?),
        };
        let part = Pattern::op_where(op.attribute("opName").and_then(Attr::as_str), operands);

        let names =
            op.attribute("attributeValueNames").and_then(Attr::as_array).unwrap_or_default();
        for (&attribute, name) in attributes.iter().zip(names) {
            let (part, name) = (part.clone(), name.as_str().unwrap_or_default().to_owned());
            self.probe(
                attribute,
                Box::new(move |found| found.value(&part)?.definer()?.attribute(&name)),
            );
        }
        if types.iter().any(|r#type| r#type.defined_by("pdl.types").is_some()) {
            ensure!(types.len() == 1, "cannot take pdl.types beside other types");
            return Ok(part);
        }
        for (index, &r#type) in types.iter().enumerate() {
            let (part, count) = (part.clone(), types.len());
            let probe: Probe = Box::new(move |found| {
                let op = found.value(&part)?.definer().filter(|op| op.result_count() == count)?;
                Some(op.result(index).ty().into())
            });
            self.probe(r#type, probe);
        }
        Ok(part)
    }

    fn constraint(&mut self, op: Op<'a>) -> Result {
        let asked = op.attribute("name").and_then(Attr::as_str);
        let constraint = (CONSTRAINTS.into_iter().find(|known| Some(known.0) == asked))
            .ok_or_else(|| {
                format!("can only be {}", CONSTRAINTS.map(|known| known.0).join(", "))
            })?;
        let is_negated = op.attribute("isNegated").and_then(Attr::as_bool) == Some(true);
        ensure!(!is_negated && op.result_count() == 0, "cannot be negated or have results");
        for operand in op.operands() {
            self.constraints.push((constraint, self.part(operand)?));
        }
        Ok(())
    }
}
