//! Strongly connected components (Tarjan, "Depth-first search and linear graph algorithms", 1972), without recursion.

const UNVISITED: usize = usize::MAX;

/// The components of the graph in which node `n` leads to `successors[n]`. Each comes after all that it leads to.
pub fn strongly_connected_components(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut components = Vec::new();
    let mut preorder = vec![UNVISITED; successors.len()];
    let mut low_link = vec![0; successors.len()];
    let mut is_open = vec![false; successors.len()];
    // The nodes that have no component yet, in preorder.
    let mut open: Vec<usize> = Vec::new();
    let mut visited = 0;
    for root in 0..successors.len() {
        if preorder[root] != UNVISITED {
            continue;
        }
        // Each node of the search path, with how many of its edges have been followed.
        let mut path = vec![(root, 0)];
        while let Some((node, followed)) = path.pop() {
            if followed == 0 {
                preorder[node] = visited;
                low_link[node] = visited;
                visited += 1;
                open.push(node);
                is_open[node] = true;
            }
            if let Some(&next) = successors[node].get(followed) {
                path.push((node, followed + 1));
                if preorder[next] == UNVISITED {
                    path.push((next, 0));
                } else if is_open[next] {
                    low_link[node] = low_link[node].min(preorder[next]);
                }
                continue;
            }
            if let Some(&(parent, _)) = path.last() {
                low_link[parent] = low_link[parent].min(low_link[node]);
            }
            if low_link[node] == preorder[node] {
                let component = open.split_off(open.partition_point(|&earlier| preorder[earlier] < preorder[node]));
                for &member in &component {
                    is_open[member] = false;
                }
                components.push(component);
            }
        }
    }
    components
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches(successors: &[Vec<usize>], from: usize, to: usize) -> bool {
        let mut seen = vec![from];
        let mut next = 0;
        while let Some(&node) = seen.get(next) {
            next += 1;
            for &successor in &successors[node] {
                if !seen.contains(&successor) {
                    seen.push(successor);
                }
            }
        }
        seen.contains(&to)
    }

    #[test]
    fn components_are_the_nodes_that_reach_each_other_in_bottom_up_order() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.usize(1..10);
            let graph: Vec<Vec<usize>> =
                (0..count).map(|_| (0..random.usize(..3)).map(|_| random.usize(..count)).collect()).collect();
            let components = strongly_connected_components(&graph);
            assert_eq!(components.concat().len(), count);
            let place = |node| components.iter().position(|component| component.contains(&node)).unwrap();
            for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
                assert_eq!(place(a) == place(b), reaches(&graph, a, b) && reaches(&graph, b, a), "seed {seed}");
                assert!(!reaches(&graph, a, b) || place(b) <= place(a), "seed {seed}");
            }
        }
    }

    #[test]
    fn a_long_ring_is_one_component() {
        let ring: Vec<Vec<usize>> = (0..200_000).map(|node| vec![(node + 1) % 200_000]).collect();
        assert_eq!(strongly_connected_components(&ring).len(), 1);
    }
}
