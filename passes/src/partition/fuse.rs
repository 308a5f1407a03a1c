//! `graph-fuse-by-pattern`.

use super::backend::Selection;
use super::dag::Node;
use super::dataflow::Dataflow;
use super::outline::{Group, Outliner};
use super::pattern::{Composite, Match};
use super::symbols::{Functions, blocks, split_name};
use super::{COMPOSITE, DECLINED, pdl};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// Turns each match of a pattern into a composite function and a call of it.
#[derive(Clone, Default)]
pub struct FuseByPattern {
    /// A file of PDL patterns, which are tried first; empty for none.
    pub file: String,
    /// Patterns that are tried next.
    pub composites: Vec<Composite>,
    /// The backends whose patterns are tried last, in this order.
    pub backends: Selection,
    /// Whether to leave on each op that a pattern declined the reason why.
    pub explain: bool,
}

impl Pass for FuseByPattern {
    const NAME: &str = "graph-fuse-by-pattern";
    const SUMMARY: &str = "Outline each match of a backend's patterns as a composite function";
    const DIALECTS: &[&str] = &["func"];

    fn options(&mut self, options: &mut Options) {
        options.field("patterns", "A file of PDL patterns", &mut self.file);
        options.field("backends", "Backends whose patterns to use, in order", &mut self.backends);
        options.flag("explain", "Record on an op why a pattern declined it", &mut self.explain);
    }

    fn run<'a>(&self, root: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let composites = self.all_composites().map_err(|error| root.location().error(error))?;
        for functions in Functions::of_each_module(root)? {
            let mut outliner = Outliner::new(functions.module, rewriter);
            for host in functions.hosts() {
                for block in blocks(host) {
                    let Some(flow) = Dataflow::of(block, &functions) else { continue };
                    let mut claims = Claims::new(flow, &functions);
                    composites.iter().for_each(|composite| claims.claim_all(composite));
                    if self.explain {
                        claims.record_reasons(rewriter);
                    }
                    claims.outline(&mut outliner, host, rewriter);
                }
            }
        }
        Ok(())
    }
}

impl FuseByPattern {
    fn all_composites(&self) -> Result<Vec<Composite>> {
        let mut all = if self.file.is_empty() { Vec::new() } else { pdl::read(&self.file)? };
        all.extend(self.composites.iter().cloned());
        all.extend(self.backends.resolve()?.iter().flat_map(|backend| backend.patterns()));
        for Composite { name, .. } in &all {
            ensure!(split_name(name).is_some(), "pattern '{name}' is not named BACKEND.PATTERN");
        }
        Ok(all)
    }
}

/// The matches in one block.
struct Claims<'a, 'c> {
    flow: Dataflow<'a>,
    is_free: Vec<bool>,
    /// By its root, each match's name and the constants in it.
    matches: FxHashMap<Node, (&'c str, Vec<Op<'a>>)>,
    /// Why each op's latest match was declined.
    reasons: Vec<Option<String>>,
}

impl<'a, 'c> Claims<'a, 'c> {
    fn new(flow: Dataflow<'a>, functions: &Functions<'a>) -> Self {
        let can_match = |&op: &Op<'a>| {
            op.result_count() > 0
                && op.regions().is_empty()
                && !op.is_constant()
                && functions.called_by(op).is_none()
                && op.next().is_some()
        };
        let is_free: Vec<_> = flow.ops.iter().map(can_match).collect();
        Self { reasons: vec![None; is_free.len()], flow, is_free, matches: FxHashMap::default() }
    }

    /// Consumers first, so that a match is as long as the pattern allows.
    fn claim_all(&mut self, composite: &'c Composite) {
        for root in (0..self.flow.ops.len()).rev() {
            if self.is_free[root] {
                self.claim(root, composite);
            }
        }
    }

    fn claim(&mut self, root: Node, composite: &'c Composite) {
        let Dataflow { ops, nodes, dag, .. } = &mut self.flow;
        let is_free =
            |op: Op<'a>| op.is_constant() || nodes.get(&op).is_some_and(|&node| self.is_free[node]);
        let mut claimed = Vec::new();
        let mut accept = |found: &Match<'a, '_>| {
            let (constants, members): (Vec<_>, Vec<_>) =
                found.ops().into_iter().partition(|op| op.is_constant());
            let members: Vec<_> = members.iter().map(|member| nodes[member]).collect();
            let reason = match composite.check(found) {
                _ if members.is_empty() => return false,
                Ok(()) if dag.try_contract(&members) => {
                    self.matches.insert(root, (&composite.name, constants));
                    claimed = members;
                    return true;
                }
                Ok(()) => "would form a cycle".into(),
                Err(error) => error,
            };
            for member in members {
                self.reasons[member] = Some(format!("{}: {reason}", composite.name));
            }
            false
        };
        ops[root]
            .results()
            .into_iter()
            .any(|value| composite.pattern.find(value, &is_free, &mut accept));
        claimed.into_iter().for_each(|member| self.is_free[member] = false);
    }

    fn record_reasons(&self, rewriter: &Rewriter<'a>) {
        for ((&op, reason), &is_free) in self.flow.ops.iter().zip(&self.reasons).zip(&self.is_free)
        {
            match reason {
                Some(reason) if is_free => {
                    rewriter.set_attribute(op, DECLINED, op.context().string_attr(reason));
                }
                _ if !is_free => rewriter.remove_attribute(op, DECLINED),
                _ => {}
            }
        }
    }

    fn outline(&self, outliner: &mut Outliner<'a, '_>, host: Op<'a>, rewriter: &Rewriter<'a>) {
        if self.matches.is_empty() {
            return;
        }
        for members in self.flow.arrange(rewriter) {
            if let Some((name, constants)) = self.matches.get(&members[members.len() - 1]) {
                let ops: Vec<_> = members.iter().map(|&member| self.flow.ops[member]).collect();
                let stem = format!("{}_", name.replace('.', "_"));
                outliner.outline(
                    &Group { ops: &ops, constants, mark: (COMPOSITE, name), stem: &stem },
                    host,
                );
            }
        }
    }
}
