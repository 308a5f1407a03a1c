//! A list whose items can be moved, and compared by position in constant time.
//!
//! Items carry increasing labels with gaps between them. Where a gap runs out, the smallest
//! surrounding stretch that is sparse enough is labelled afresh, after Dietz and Sleator.

/// The items `0..count`, between two sentinels.
pub struct Order {
    labels: Vec<u64>,
    previous: Vec<usize>,
    next: Vec<usize>,
}

impl Order {
    /// The items in increasing order.
    pub fn new(count: usize) -> Self {
        let (head, tail) = (count, count + 1);
        let mut order = Self {
            labels: vec![0; count + 2],
            previous: vec![head; count + 2],
            next: vec![tail; count + 2],
        };
        order.labels[tail] = u64::MAX;
        order.insert_after(head, &(0..count).collect::<Vec<_>>());
        order
    }

    /// A number that is smaller for earlier items. Any insertion may change it.
    pub fn position(&self, item: usize) -> u64 {
        self.labels[item]
    }

    /// Takes an item out, and returns the item or sentinel that was before it.
    pub fn remove(&mut self, item: usize) -> usize {
        let previous = self.previous[item];
        self.link(previous, self.next[item]);
        previous
    }

    /// Puts back items that were taken out.
    pub fn insert_after(&mut self, anchor: usize, items: &[usize]) {
        let (mut low, mut high) = (anchor, self.next[anchor]);
        let mut last = anchor;
        for &item in items.iter().chain([&high]) {
            self.link(last, item);
            last = item;
        }
        let mut gaps = items.len() as u64 + 1;
        while self.labels[high] - self.labels[low] < gaps * gaps {
            // A sentinel is its own neighbour on the outside.
            let wider = (self.previous[low], self.next[high]);
            gaps += u64::from(wider.0 != low) + u64::from(wider.1 != high);
            (low, high) = wider;
        }
        let step = (self.labels[high] - self.labels[low]) / gaps;
        while self.next[low] != high {
            self.labels[self.next[low]] = self.labels[low] + step;
            low = self.next[low];
        }
    }

    fn link(&mut self, first: usize, second: usize) {
        self.next[first] = second;
        self.previous[second] = first;
    }
}
