//! Mutates ONNX models field by field, so that most still decode and reach an op's conversion.

#[path = "../../../onnx/src/proto.rs"]
#[allow(dead_code)]
mod proto;

use fastrand::Rng;
use prost::Message;
use proto::{Attribute, AttributeKind, Dimension, Graph, Model, Node, Shape, Tensor, ValueInfo};

const LARGE: [i64; 10] =
    [64, 65, 1025, 1 << 20, (1 << 31) - 1, 1 << 31, 1 << 32, 1 << 47, 1 << 62, i64::MAX];
const FLOATS: [f32; 10] = [0.0, 1e-40, 1e-9, 0.5, 1.0, 3.0, 1e9, f32::MAX, f32::INFINITY, f32::NAN];
/// The element types that are supported, each with its size.
const TYPES: [(i32, usize); 13] = [
    (1, 4),
    (2, 1),
    (3, 1),
    (4, 2),
    (5, 2),
    (6, 4),
    (7, 8),
    (9, 1),
    (10, 2),
    (11, 8),
    (12, 4),
    (13, 8),
    (16, 2),
];
const FLOAT: i32 = 1;
const MAX_CONSTANT: usize = 4096;

/// One of `seeds` after a few changes, some of which borrow from the others.
pub fn mutant(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut mutator = Mutator { seeds, random };
    let mut model = mutator.seed();
    for _ in 0..mutator.random.choice([1, 1, 2, 2, 3, 6]).unwrap() {
        mutator.model(&mut model);
    }
    let mut bytes = model.encode_to_vec();
    if random.u8(..25) == 0 {
        let place = random.usize(..bytes.len());
        match random.u8(..3) {
            0 => bytes.truncate(place),
            1 => _ = bytes.remove(place),
            _ => bytes[place] = random.u8(..),
        }
    }
    bytes
}

struct Mutator<'a> {
    seeds: &'a [Vec<u8>],
    random: &'a mut Rng,
}

fn names(graph: &Graph) -> Vec<String> {
    let inputs = graph.inputs.iter().map(|input| &input.name);
    let constants = graph.initializers.iter().map(|tensor| &tensor.name);
    inputs
        .chain(constants)
        .chain(graph.nodes.iter().flat_map(|node| &node.outputs))
        .cloned()
        .collect()
}

fn tensor_type(value: &mut ValueInfo) -> &mut proto::TensorType {
    value.r#type.get_or_insert_default().tensor.get_or_insert_default()
}

fn dimensions(value: &mut ValueInfo) -> &mut Vec<Dimension> {
    &mut tensor_type(value).shape.get_or_insert_with(Shape::default).dimensions
}

impl Mutator<'_> {
    fn seed(&mut self) -> Model {
        Model::decode(&self.random.choice(self.seeds).unwrap()[..]).expect("a seed is a model")
    }

    fn pick<'t, T>(&mut self, items: &'t mut [T]) -> Option<&'t mut T> {
        self.random.choice(items)
    }

    fn integer(&mut self) -> i64 {
        match self.random.u8(..8) {
            0 => self.random.choice(LARGE).unwrap(),
            1 => -self.random.choice(LARGE).unwrap() - self.random.i64(0..2),
            2 | 3 => self.random.i64(-5..9),
            _ => self.random.i64(-1..4),
        }
    }

    fn float(&mut self) -> f32 {
        self.random.choice(FLOATS).unwrap() * if self.random.u8(..3) == 0 { -1.0 } else { 1.0 }
    }

    /// Replaces, adds, drops or moves an entry, or drops them all.
    fn list<T>(&mut self, items: &mut Vec<T>, fresh: impl FnOnce(&mut Self) -> T) {
        let (place, other) =
            (self.random.usize(..items.len().max(1)), self.random.usize(..items.len().max(1)));
        match self.random.u8(..12) {
            _ if items.is_empty() => items.push(fresh(self)),
            0 => items.clear(),
            1 => items.swap(place, other),
            2 | 3 => _ = items.remove(place),
            4 => items.insert(place, fresh(self)),
            5 => items.push(fresh(self)),
            _ => items[place] = fresh(self),
        }
    }

    fn model(&mut self, model: &mut Model) -> Option<()> {
        match self.random.u8(..20) {
            0 => self.pick(&mut model.opsets)?.version = self.random.i64(6..31),
            1 => self.outline(model)?,
            2..6 if !model.functions.is_empty() => {
                let function = self.pick(&mut model.functions)?;
                let node = self.pick(&mut function.nodes)?;
                self.node(node, &function.inputs)?;
            }
            _ => self.graph(model.graph.as_mut()?)?,
        }
        Some(())
    }

    /// Moves a node into a function, to which it passes its attributes.
    fn outline(&mut self, model: &mut Model) -> Option<()> {
        let call = self.pick(&mut model.graph.as_mut()?.nodes)?;
        let mut node = Node::decode(&call.encode_to_vec()[..]).ok()?;
        node.attributes.iter_mut().for_each(|own| own.reference = own.name.clone());
        call.op_type = format!("f{}", model.functions.len());
        model.functions.push(proto::Function {
            name: call.op_type.clone(),
            domain: call.domain.clone(),
            inputs: call.inputs.clone(),
            outputs: call.outputs.clone(),
            attribute_names: call.attributes.iter().map(|own| own.name.clone()).collect(),
            nodes: vec![node],
            ..Default::default()
        });
        Some(())
    }

    fn graph(&mut self, graph: &mut Graph) -> Option<()> {
        let names = names(graph);
        match self.random.u8(..20) {
            0..7 => {
                let node = self.pick(&mut graph.nodes)?;
                self.node(node, &names)?;
            }
            7..10 => {
                let input = self.pick(&mut graph.inputs)?;
                self.list(dimensions(input), Self::dimension);
            }
            10 | 11 => {
                // Changing all extents of one size alike keeps them in agreement.
                let own = dimensions(self.pick(&mut graph.inputs)?);
                let (old, new) = (self.pick(own)?.value, self.dimension());
                let all = graph.inputs.iter_mut().flat_map(dimensions);
                for own in all.filter(|own| own.value == old) {
                    (own.value, own.symbol) = (new.value, new.symbol.clone());
                }
            }
            12 => {
                let old = tensor_type(self.pick(&mut graph.inputs)?).data_type;
                let (new, _) = self.random.choice(TYPES)?;
                let all = graph.inputs.iter_mut().map(tensor_type);
                all.filter(|own| own.data_type == old).for_each(|own| own.data_type = new);
                graph.outputs.iter_mut().for_each(|output| output.r#type = None);
            }
            13..16 if !graph.initializers.is_empty() => {
                let tensor = self.pick(&mut graph.initializers)?;
                self.tensor(tensor)?;
            }
            13..17 => {
                let input = self.pick(&mut graph.inputs)?;
                let mut tensor = Tensor { name: input.name.clone(), ..Default::default() };
                tensor.data_type = tensor_type(input).data_type;
                tensor.shape = dimensions(input).iter().map(|own| own.value.unwrap_or(2)).collect();
                self.fill(&mut tensor, false)?;
                graph.initializers.push(tensor);
            }
            17 => self.list(&mut graph.outputs, |own| ValueInfo {
                name: own.random.choice(names).unwrap_or_default(),
                r#type: None,
            }),
            _ => self.append(graph)?,
        }
        Some(())
    }

    /// Has another model go on from one of this one's values.
    fn append(&mut self, graph: &mut Graph) -> Option<()> {
        let (mut other, prefix) = (self.seed().graph?, format!("{}/", graph.nodes.len()));
        let joint =
            (self.pick(&mut other.inputs)?.name.clone(), graph.outputs.first()?.name.clone());
        let values = other.inputs.iter_mut().chain(&mut other.outputs).map(|own| &mut own.name);
        let constants = other.initializers.iter_mut().map(|own| &mut own.name);
        let wires =
            other.nodes.iter_mut().flat_map(|own| own.inputs.iter_mut().chain(&mut own.outputs));
        for name in values.chain(constants).chain(wires).filter(|name| !name.is_empty()) {
            *name = if *name == joint.0 { joint.1.clone() } else { format!("{prefix}{name}") };
        }
        graph.inputs.extend(other.inputs.into_iter().filter(|own| own.name != joint.1));
        graph.initializers.append(&mut other.initializers);
        graph.nodes.append(&mut other.nodes);
        graph.outputs = other.outputs;
        graph.outputs.iter_mut().for_each(|output| output.r#type = None);
        Some(())
    }

    fn dimension(&mut self) -> Dimension {
        match self.random.u8(..3) {
            0 => Dimension {
                value: None,
                symbol: self.random.choice(["", "n", "m"]).unwrap().into(),
            },
            _ => Dimension { value: Some(self.integer()), symbol: String::new() },
        }
    }

    fn node(&mut self, node: &mut Node, names: &[String]) -> Option<()> {
        match self.random.u8(..12) {
            0 => node.op_type = self.seed().graph?.nodes.pop()?.op_type,
            1 | 2 => self.list(&mut node.inputs, |own| {
                own.random.choice(names).cloned().unwrap_or_default()
            }),
            3 => self.pick(&mut node.inputs)?.clear(),
            4 => self.list(&mut node.outputs, |own| format!("extra{}", own.random.u8(..))),
            5 | 6 => {
                // Seeds are in the order of their names, so that one op's lie together.
                let op = node.op_type.as_bytes();
                let has_op = |seed: &&Vec<u8>| {
                    seed.len() < 2000 && seed.windows(op.len().max(1)).any(|own| own == op)
                };
                let start = self.random.usize(..self.seeds.len());
                let related = self.seeds[start..].iter().chain(self.seeds).find(has_op)?;
                let mut donor = Model::decode(&related[..]).ok()?.graph?.nodes.pop()?;
                let attribute = std::mem::take(self.pick(&mut donor.attributes)?);
                self.list(&mut node.attributes, |_| attribute);
            }
            _ => {
                let attribute = self.pick(&mut node.attributes)?;
                self.attribute(attribute)?;
            }
        }
        Some(())
    }

    fn attribute(&mut self, attribute: &mut Attribute) -> Option<()> {
        match attribute.kind() {
            _ if self.random.u8(..30) == 0 => attribute.kind = self.random.i32(0..12),
            AttributeKind::Int => attribute.int = self.integer(),
            AttributeKind::Ints => self.list(&mut attribute.ints, Self::integer),
            AttributeKind::Float => attribute.float = self.float(),
            AttributeKind::Floats => self.list(&mut attribute.floats, Self::float),
            AttributeKind::Tensor => self.tensor(attribute.tensor.as_mut()?)?,
            AttributeKind::Graph => self.graph(attribute.graph.as_mut()?)?,
            AttributeKind::Strings => self.list(&mut attribute.strings, |_| "Affine".into()),
            _ => {
                let mut letters = attribute.string.to_vec();
                self.list(&mut letters, |own| *own.random.choice(b"abij.,-> \xff").unwrap());
                attribute.string = letters.into();
            }
        }
        Some(())
    }

    fn tensor(&mut self, tensor: &mut Tensor) -> Option<()> {
        match self.random.u8(..12) {
            0 => self.list(&mut tensor.shape, Self::integer),
            1 => tensor.data_type = self.random.choice(TYPES)?.0,
            2..5 => self.list(&mut tensor.shape, |own| own.random.i64(0..5)),
            _ => return self.fill(tensor, true),
        }
        self.fill(tensor, false)
    }

    /// Gives it elements to suit its shape, or changes only one of those that it has.
    fn fill(&mut self, tensor: &mut Tensor, changes_one: bool) -> Option<()> {
        let (data_type, size) = TYPES.into_iter().find(|own| own.0 == tensor.data_type)?;
        let times = |count: usize, &extent: &i64| count.checked_mul(extent.try_into().ok()?);
        let count =
            tensor.shape.iter().try_fold(1, times).filter(|&count| count <= MAX_CONSTANT)?;
        let mut bytes = tensor.raw_data.take().unwrap_or_default().to_vec();
        let only = (changes_one && count > 0 && bytes.len() == count * size)
            .then(|| self.random.usize(..count));
        bytes.resize(count * size, 0);
        for (_, element) in
            bytes.chunks_mut(size).enumerate().filter(|own| only.is_none_or(|only| only == own.0))
        {
            let bits =
                if data_type == FLOAT { self.float().to_bits().into() } else { self.integer() };
            element.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        let (name, shape) = (std::mem::take(&mut tensor.name), std::mem::take(&mut tensor.shape));
        *tensor =
            Tensor { name, shape, data_type, raw_data: Some(bytes.into()), ..Default::default() };
        Some(())
    }
}
