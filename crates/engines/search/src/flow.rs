//! Minimum-cost flow on arcs without capacities, by the primal-dual method.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

pub(crate) struct Arc {
    pub from: u32,
    pub to: u32,
    pub cost: i64,
}

/// The cheapest flow that takes each node's positive `excess` to the nodes with a negative one.
/// The excesses sum to zero, and the graph is strongly connected.
pub(crate) fn cheapest(arcs: &[Arc], excess: Vec<i64>) -> Vec<i64> {
    let nodes = excess.len();
    let mut around = vec![Vec::new(); nodes];
    for (index, arc) in arcs.iter().enumerate().filter(|(_, arc)| arc.from != arc.to) {
        around[arc.from as usize].push((index as u32, true));
        around[arc.to as usize].push((index as u32, false));
    }
    let mut network =
        Network { arcs, around, flow: vec![0; arcs.len()], price: vec![0; nodes], excess };
    while network.excess.iter().any(|&excess| excess > 0) {
        network.reprice();
        while network.push_along_free_arcs() {}
    }
    network.flow
}

struct Network<'a> {
    arcs: &'a [Arc],
    /// Each node's arcs, with whether it is their tail.
    around: Vec<Vec<(u32, bool)>>,
    flow: Vec<i64>,
    price: Vec<i64>,
    excess: Vec<i64>,
}

impl Network<'_> {
    /// Where flow can go along or against an arc, and at what reduced cost.
    fn residual(&self, (index, forward): (u32, bool)) -> Option<(usize, i64)> {
        let Arc { from, to, cost } = self.arcs[index as usize];
        let reduced = cost + self.price[from as usize] - self.price[to as usize];
        match forward {
            true => Some((to as usize, reduced)),
            false => (self.flow[index as usize] > 0).then_some((from as usize, -reduced)),
        }
    }

    fn sources(&self) -> Vec<usize> {
        (0..self.excess.len()).filter(|&node| self.excess[node] > 0).collect()
    }

    /// Adds each node's distance from the sources to its price, so that shortest paths are free.
    fn reprice(&mut self) {
        let mut distance = vec![None; self.excess.len()];
        let mut heap: BinaryHeap<_> = self.sources().into_iter().map(|n| Reverse((0, n))).collect();
        while let Some(Reverse((far, node))) = heap.pop() {
            if distance[node].is_none() {
                distance[node] = Some(far);
                let steps = self.around[node].iter().filter_map(|&arc| self.residual(arc));
                let open = steps.filter(|&(next, _)| distance[next].is_none());
                heap.extend(open.map(|(next, cost)| Reverse((far + cost, next))));
            }
        }
        for (price, distance) in self.price.iter_mut().zip(distance) {
            *price += distance.expect("the graph is strongly connected");
        }
    }

    /// One round of Dinic's blocking flow. Says whether anything moved.
    fn push_along_free_arcs(&mut self) -> bool {
        let sources = self.sources();
        let mut level = vec![usize::MAX; self.excess.len()];
        sources.iter().for_each(|&node| level[node] = 0);
        let mut queue = VecDeque::from(sources.clone());
        while let Some(node) = queue.pop_front() {
            for (next, cost) in self.around[node].iter().filter_map(|&arc| self.residual(arc)) {
                if cost == 0 && level[next] == usize::MAX {
                    level[next] = level[node] + 1;
                    queue.push_back(next);
                }
            }
        }
        let (mut tried, mut moved) = (vec![0; level.len()], false);
        for source in sources {
            let mut path = vec![source];
            while let (Some(&node), true) = (path.last(), self.excess[source] > 0) {
                if self.excess[node] < 0 {
                    self.augment(&path, &tried);
                    moved = true;
                    path.truncate(1);
                    continue;
                }
                match self.around[node].get(tried[node]).map(|&arc| self.residual(arc)) {
                    Some(Some((next, 0))) if level[next] == level[node] + 1 => path.push(next),
                    Some(_) => tried[node] += 1,
                    None => {
                        path.pop();
                        path.last().into_iter().for_each(|&before| tried[before] += 1);
                    }
                }
            }
        }
        moved
    }

    fn augment(&mut self, path: &[usize], tried: &[usize]) {
        let (source, sink) = (path[0], path[path.len() - 1]);
        let arcs = path[..path.len() - 1].iter().map(|&node| self.around[node][tried[node]]);
        let undone =
            arcs.clone().filter(|&(_, forward)| !forward).map(|(i, _)| self.flow[i as usize]);
        let amount = undone.fold(self.excess[source].min(-self.excess[sink]), i64::min);
        for (index, forward) in arcs {
            self.flow[index as usize] += if forward { amount } else { -amount };
        }
        self.excess[source] -= amount;
        self.excess[sink] += amount;
    }
}
