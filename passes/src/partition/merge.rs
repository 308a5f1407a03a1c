//! `graph-merge-composites`.

use super::dag::Node;
use super::dataflow::Dataflow;
use super::outline::{Group, Outliner};
use super::symbols::{Claimed, Functions, blocks};
use super::{CODEGEN, OFFLOADED};
use crate::buffers::referenced_symbols;
use crate::emit::is_public;
use ferrolect_dialects::graph::{TupleGetOp, TupleOp};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashSet;

/// Turns the connected composite calls of each backend into the largest regions that form no cycle.
#[derive(Clone, Default)]
pub struct MergeComposites;

impl Pass for MergeComposites {
    const NAME: &str = "graph-merge-composites";
    const SUMMARY: &str = "Merge connected composite calls into one function per backend region";
    const DIALECTS: &[&str] = &["func"];

    fn run<'a>(&self, root: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        for functions in Functions::of_each_module(root)? {
            let mut outliner = Outliner::new(functions.module, rewriter);
            let mut reopened = Vec::new();
            for host in functions.hosts() {
                for block in blocks(host) {
                    let Some(mut regions) = Regions::of(block, &functions) else { continue };
                    regions.grow();
                    for members in regions.flow.arrange(rewriter) {
                        let Some(backend) = regions.backends[members[0]] else { continue };
                        let ops = members.iter().map(|&member| regions.flow.ops[member]);
                        let region_of = |op| functions.called_by(op).filter(is_region);
                        if members.len() == 1 && ops.clone().all(|op| region_of(op).is_some()) {
                            continue;
                        }
                        reopened.extend(ops.clone().filter_map(region_of).map(|old| old.function));
                        let ops: Vec<_> =
                            ops.flat_map(|op| open(op, region_of(op), rewriter)).collect();
                        let (mark, stem) = ((CODEGEN, backend), &format!("{backend}_region"));
                        outliner.outline(&Group { ops: &ops, constants: &[], mark, stem }, host);
                    }
                }
            }
            erase_if_unused(reopened, functions.module, rewriter);
        }
        Ok(())
    }
}

fn is_region(callee: &Claimed) -> bool {
    callee.pattern.is_none()
}

/// A region from an earlier run can grow, until a backend has compiled it.
fn can_grow(region: Op) -> bool {
    let is_flat = |block: Block| {
        let ops = block.ops();
        ops.len() > 1 && ops.iter().all(|op| op.regions().is_empty())
    };
    region.attribute(OFFLOADED).is_none()
        && matches!(region.region(0).blocks()[..], [only] if is_flat(only))
}

/// Replaces a call of a region by the ops in that region. Any other op stands for itself.
fn open<'a>(op: Op<'a>, region: Option<Claimed<'a>>, rewriter: &Rewriter<'a>) -> Vec<Op<'a>> {
    let Some(body) = region.and_then(|region| region.function.body()) else { return vec![op] };
    let results = rewriter.before(op).inline(body, &op.operands());
    let before = std::iter::successors(op.previous(), |op| op.previous());
    let mut copies: Vec<_> = before.take(body.ops().len() - 1).collect();
    copies.reverse();
    rewriter.replace(op, &results);
    copies
}

fn erase_if_unused<'a>(regions: Vec<Op<'a>>, module: Op<'a>, rewriter: &Rewriter<'a>) {
    if regions.is_empty() {
        return;
    }
    let used = referenced_symbols(module);
    for region in regions {
        let is_used =
            is_public(region) || region.symbol_name().is_some_and(|name| used.contains(name));
        if !is_used && region.block().is_some() {
            rewriter.erase(region);
        }
    }
}

/// The regions of one block, while they grow.
struct Regions<'a> {
    flow: Dataflow<'a>,
    /// The backend of each node; `None` for the host.
    backends: Vec<Option<&'a str>>,
}

impl<'a> Regions<'a> {
    /// `None` if there is nothing to merge.
    fn of(block: Block<'a>, functions: &Functions<'a>) -> Option<Self> {
        let backend = |op| {
            let callee = functions.called_by(op)?;
            (!is_region(&callee) || can_grow(callee.function)).then_some(callee.backend)
        };
        let backends: Vec<_> = block.ops().into_iter().map(backend).collect();
        backends.iter().flatten().next()?;
        Some(Self { flow: Dataflow::of(block, functions)?, backends })
    }

    fn grow(&mut self) {
        self.merge_along_edges();
        let results = self.flow.ops.iter().flat_map(|op| op.results());
        let taken_apart =
            self.flow.ops.iter().filter_map(|op| Some(op.cast::<TupleGetOp>()?.tuple()));
        let mut seen = FxHashSet::default();
        let from_outside =
            taken_apart.filter(|&tuple| self.producer(tuple).is_none() && seen.insert(tuple));
        let tuples: Vec<_> =
            from_outside.chain(results.filter(|value| value.ty().as_tuple().is_some())).collect();
        // A tuple that joins a region can let more merge, and a merge can let a tuple join.
        let mut has_grown = !tuples.is_empty();
        while has_grown {
            has_grown = false;
            tuples.iter().for_each(|&tuple| has_grown |= self.join_producer(tuple).is_some());
            tuples
                .iter()
                .rev()
                .for_each(|&tuple| has_grown |= self.join_consumers(tuple).is_some());
            has_grown |= self.merge_along_edges();
        }
    }

    /// Tries each edge within a backend, in the block's order, and says whether any merged.
    ///
    /// Without tuples once is enough. By induction, each earlier edge that is left has beside it a
    /// path through the host or another backend, which no merge removes; and a path that refuses
    /// this edge either passes through one of those or starts with such an edge.
    fn merge_along_edges(&mut self) -> bool {
        let (mut has_merged, mut refused) = (false, FxHashSet::default());
        for consumer in (0..self.backends.len()).filter(|&node| self.backends[node].is_some()) {
            for operand in self.flow.ops[consumer].operands() {
                let is_same_backend = |&node: &Node| self.backends[node] == self.backends[consumer];
                let Some(producer) = self.producer(operand).filter(is_same_backend) else {
                    continue;
                };
                let pair = [producer, consumer].map(|node| self.flow.dag.group(node));
                if pair[0] == pair[1] || refused.contains(&pair) {
                    continue;
                }
                if self.flow.dag.try_contract(&pair) {
                    has_merged = true;
                } else {
                    refused.insert(pair);
                }
            }
        }
        has_merged
    }

    fn producer(&self, value: Value<'a>) -> Option<Node> {
        self.flow.node(value.definer()?)
    }

    /// `None` if one of them lies in another block.
    fn users(&self, value: Value<'a>) -> Option<Vec<Node>> {
        value.uses().into_iter().map(|place| self.flow.node(place.user)).collect()
    }

    fn is_on_host(&self, node: Node, name: &str) -> bool {
        self.backends[node].is_none() && self.flow.ops[node].name() == name
    }

    /// Takes a tuple apart in the region that returns it.
    fn join_producer(&mut self, tuple: Value<'a>) -> Option<()> {
        let producer = self.producer(tuple).filter(|&node| self.backends[node].is_some())?;
        let (gets, mut anchors): (Vec<_>, Vec<_>) = self
            .users(tuple)?
            .into_iter()
            .partition(|&user| self.is_on_host(user, TupleGetOp::NAME));
        anchors.push(producer);
        self.absorb(&gets, &anchors)
    }

    /// Builds a tuple, and takes it apart, in the region that uses it and its fields.
    fn join_consumers(&mut self, tuple: Value<'a>) -> Option<()> {
        let (mut joining, mut anchors): (Vec<_>, Vec<_>) = self
            .users(tuple)?
            .into_iter()
            .partition(|&user| self.is_on_host(user, TupleGetOp::NAME));
        for &get in &joining {
            anchors.extend(self.users(self.flow.ops[get].result(0))?);
        }
        let builder = self.producer(tuple).filter(|&node| self.is_on_host(node, TupleOp::NAME));
        joining.extend(builder);
        // A tuple from outside is no edge between the regions that read it.
        let group = |node: &Node| self.flow.dag.group(*node);
        if builder.is_none() && anchors.iter().any(|anchor| group(anchor) != group(&anchors[0])) {
            return None;
        }
        self.absorb(&joining, &anchors)
    }

    /// Makes one region of host ops and the regions of `anchors`, if those have one backend.
    fn absorb(&mut self, joining: &[Node], anchors: &[Node]) -> Option<()> {
        let backend = self.backends[*anchors.first()?]?;
        let joins = !joining.is_empty()
            && anchors.iter().all(|&anchor| self.backends[anchor] == Some(backend))
            && self.flow.dag.try_contract(&[joining, anchors].concat());
        joins.then(|| joining.iter().for_each(|&node| self.backends[node] = Some(backend)))
    }
}
