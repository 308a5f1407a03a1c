//! An acyclic graph whose nodes can be contracted into groups, as long as it stays acyclic.
//!
//! Contracting is illegal if a path leaves the group and comes back. Three things keep the search
//! for one short. A topological order, which is kept up to date, confines it to what lies between
//! the members. It runs from both ends in step and stops when either has nowhere to go, so it costs
//! what the smaller side does. And a path that it finds leaves shortcuts for the searches to come.

use super::order::Order;
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, btree_set};

/// A node's number. A group goes by that of one of its members.
pub type Node = usize;

const FORWARD: usize = 0;
const BACKWARD: usize = 1;

pub struct Dag {
    /// A forest in which each group is a tree.
    parents: Vec<Node>,
    sizes: Vec<usize>,
    /// The groups that each group has an edge to, and those that it has one from.
    neighbours: [Vec<BTreeSet<Node>>; 2],
    /// A node that each group is known to reach, and one that is known to reach it.
    shortcuts: [Vec<Node>; 2],
    order: Order,
}

/// A breadth-first search in one direction.
struct Frontier<'d> {
    /// The members, and then the groups in the order in which they were reached.
    queue: Vec<Node>,
    reached_from: FxHashMap<Node, Node>,
    /// How many of the queue have been started on.
    started: usize,
    edges: btree_set::Iter<'d, Node>,
}

enum Outcome {
    /// A path comes back through this group. Each side tells how it got there.
    Cycle(Node, [FxHashMap<Node, Node>; 2]),
    /// These are all the groups between the members that they reach in this direction.
    Clear(usize, Vec<Node>),
}

impl Dag {
    /// Each edge goes from a smaller number to a larger one.
    pub fn new(count: usize, edges: impl IntoIterator<Item = (Node, Node)>) -> Self {
        let mut neighbours = [(); 2].map(|()| vec![BTreeSet::new(); count]);
        for (from, to) in edges {
            neighbours[FORWARD][from].insert(to);
            neighbours[BACKWARD][to].insert(from);
        }
        let themselves: Vec<_> = (0..count).collect();
        Self {
            shortcuts: [themselves.clone(), themselves.clone()],
            parents: themselves,
            sizes: vec![1; count],
            neighbours,
            order: Order::new(count),
        }
    }

    /// The group that a node is in.
    pub fn group(&self, mut node: Node) -> Node {
        while self.parents[node] != node {
            node = self.parents[node];
        }
        node
    }

    /// The groups that a group has an edge to.
    pub fn successors(&self, group: Node) -> &BTreeSet<Node> {
        &self.neighbours[FORWARD][group]
    }

    /// The groups that a group has an edge from.
    pub fn predecessors(&self, group: Node) -> &BTreeSet<Node> {
        &self.neighbours[BACKWARD][group]
    }

    /// Makes one group of those that `nodes` are in, unless that would form a cycle.
    pub fn try_contract(&mut self, nodes: &[Node]) -> bool {
        let mut members: Vec<_> = nodes.iter().map(|&node| self.group(node)).collect();
        members.sort_unstable_by_key(|&member| self.order.position(member));
        members.dedup();
        if members.len() < 2 {
            return true;
        }
        match self.search(&members) {
            Outcome::Cycle(middle, sides) => {
                for (shortcuts, reached_from) in self.shortcuts.iter_mut().zip(sides) {
                    let mut node = middle;
                    while reached_from[&node] != node {
                        node = reached_from[&node];
                        shortcuts[node] = middle;
                    }
                }
                false
            }
            Outcome::Clear(direction, reached) => {
                let group = self.join(&members);
                self.reorder(&members, group, direction, reached);
                true
            }
        }
    }

    /// `members` are in topological order.
    fn search(&self, members: &[Node]) -> Outcome {
        let [first, last] = [0, members.len() - 1].map(|end| self.order.position(members[end]));
        let mut sides = [(); 2].map(|()| Frontier {
            queue: members.to_vec(),
            reached_from: members.iter().map(|&member| (member, member)).collect(),
            started: 1,
            edges: btree_set::Iter::default(),
        });
        // Each side skips one member: the last leads to nothing in between, and nothing to the first.
        sides[FORWARD].queue.reverse();
        let mut direction = FORWARD;
        loop {
            direction ^= 1;
            let [side, other] =
                sides.get_disjoint_mut([direction, direction ^ 1]).expect("two sides");
            let to = match (side.edges.next(), side.queue.get(side.started)) {
                (Some(&to), _) => to,
                (None, Some(&next)) => {
                    side.started += 1;
                    side.edges = self.neighbours[direction][next].iter();
                    self.group(self.shortcuts[direction][next])
                }
                (None, None) => {
                    return Outcome::Clear(direction, side.queue.split_off(members.len()));
                }
            };
            let (from, is_outside) = (side.queue[side.started - 1], side.started > members.len());
            let middle = match side.reached_from.get(&to) {
                Some(&source) if source == to && is_outside => {
                    other.reached_from.insert(from, to);
                    from
                }
                None if (first..last).contains(&self.order.position(to)) => {
                    side.reached_from.insert(to, from);
                    side.queue.push(to);
                    to
                }
                _ => continue,
            };
            if other.reached_from.contains_key(&middle) {
                return Outcome::Cycle(middle, sides.map(|side| side.reached_from));
            }
        }
    }

    /// The heaviest member takes over the edges of the others, so each edge moves only a few times.
    fn join(&mut self, members: &[Node]) -> Node {
        let weight = |&member: &Node| {
            self.sizes[member] + self.successors(member).len() + self.predecessors(member).len()
        };
        let group = members.iter().copied().max_by_key(weight).expect("there are members");
        for &member in members.iter().filter(|&&member| member != group) {
            self.parents[member] = group;
            self.sizes[group] += self.sizes[member];
            for direction in [FORWARD, BACKWARD] {
                for neighbour in std::mem::take(&mut self.neighbours[direction][member]) {
                    self.neighbours[direction ^ 1][neighbour].remove(&member);
                    if neighbour != group {
                        self.neighbours[direction ^ 1][neighbour].insert(group);
                        self.neighbours[direction][group].insert(neighbour);
                    }
                }
            }
        }
        group
    }

    /// The group takes the last member's place with its descendants after it, or the first member's
    /// with its ancestors before it.
    fn reorder(&mut self, members: &[Node], group: Node, direction: usize, mut moved: Vec<Node>) {
        let place = if direction == FORWARD { members[members.len() - 1] } else { members[0] };
        moved.sort_unstable_by_key(|&node| self.order.position(node));
        for &node in moved.iter().chain(members).filter(|&&node| node != place) {
            self.order.remove(node);
        }
        let anchor = self.order.remove(place);
        moved.insert(if direction == FORWARD { 0 } else { moved.len() }, group);
        self.order.insert_after(anchor, &moved);
    }
}
