// Reads a build file into a graph. After each change it finds the stale targets, and schedules them on eight cores.
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet, VecDeque};
use std::fmt::Write;

type Set = HashSet<u64, std::hash::BuildHasherDefault<Fx>>;

struct Target<'a> {
    name: &'a str,
    cost: usize,
    needs: Vec<usize>,
    users: Vec<usize>,
}

fn generate(count: usize, rng: &mut Rng) -> String {
    let mut out = String::new();
    for id in 0..count {
        write!(out, "//pkg{}:lib{} {}", id / 20, id % 20, 1 + rng.below(200)).unwrap();
        for _ in 0..id.min(rng.below(6)) {
            let need = id - 1 - rng.below(id.min(2000));
            write!(out, " //pkg{}:lib{}", need / 20, need % 20).unwrap();
        }
        out.push('\n');
    }
    out
}

/// A target comes after all that it needs.
fn parse(text: &str) -> Vec<Target<'_>> {
    let mut targets: Vec<Target> = Vec::new();
    let mut ids: Map<&str, usize> = Map::default();
    for (id, line) in text.lines().enumerate() {
        let mut words = line.split_ascii_whitespace();
        let (name, cost) = (words.next().expect("a name"), words.next().expect("a cost").parse().expect("a number"));
        let target = Target { name, cost, needs: words.map(|word| ids[word]).collect(), users: Vec::new() };
        for &need in &target.needs {
            targets[need].users.push(id);
        }
        ids.insert(target.name, id);
        targets.push(target);
    }
    targets
}

fn stale(targets: &[Target], changed: usize) -> Set {
    let mut found = Set::from_iter([changed as u64]);
    let mut queue = VecDeque::from([changed]);
    while let Some(id) = queue.pop_front() {
        queue.extend(targets[id].users.iter().filter(|&&user| found.insert(user as u64)));
    }
    found
}

/// When the last one ends. Of those that are ready, the one with the longest path ahead of it starts first.
fn schedule(targets: &[Target], wanted: &Set) -> usize {
    let (mut ahead, mut waiting) = (vec![0; targets.len()], vec![0; targets.len()]);
    let mut ready = BinaryHeap::new();
    let mut order: Vec<usize> = wanted.iter().map(|&id| id as usize).collect();
    order.sort_unstable();
    for &id in order.iter().rev() {
        let target = &targets[id];
        ahead[id] = target.cost + target.users.iter().fold(0, |most, &user| ahead[user].max(most));
        waiting[id] = target.needs.iter().filter(|&&need| wanted.contains(&(need as u64))).count();
        if waiting[id] == 0 {
            ready.push((ahead[id], Reverse(id)));
        }
    }
    let (mut running, mut now) = (BinaryHeap::new(), 0);
    loop {
        while running.len() < 8 {
            let Some((_, Reverse(id))) = ready.pop() else { break };
            running.push(Reverse((now + targets[id].cost, id)));
        }
        let Some(Reverse((end, id))) = running.pop() else { return now };
        now = end;
        for &user in &targets[id].users {
            waiting[user] -= 1;
            if waiting[user] == 0 {
                ready.push((ahead[user], Reverse(user)));
            }
        }
    }
}

const INPUTS: usize = 40000;

fn main() {
    let rng = &mut Rng::new();
    let text = generate(INPUTS, rng);
    let (mut built, mut time) = (0, 0);
    for _ in 0..5 {
        let targets = parse(&text);
        for _ in 0..12 {
            let wanted = stale(&targets, rng.below(targets.len()));
            built += wanted.len();
            time += schedule(&targets, &wanted);
        }
    }
    println!("{built} targets built in {time} ms");
}

struct Rng(usize);

impl Rng {
    fn new() -> Self {
        Rng(20240229)
    }

    fn below(&mut self, n: usize) -> usize {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % n
    }
}

/// A small multiplicative hasher, in the style of Fx.
#[derive(Default)]
struct Fx(u64);

type Map<K, V> = std::collections::HashMap<K, V, std::hash::BuildHasherDefault<Fx>>;

impl std::hash::Hasher for Fx {
    fn write(&mut self, mut bytes: &[u8]) {
        while let Some((word, rest)) = bytes.split_first_chunk() {
            self.write_u64(u64::from_le_bytes(*word));
            bytes = rest;
        }
        if let Some((half, rest)) = bytes.split_first_chunk() {
            self.write_u64(u32::from_le_bytes(*half).into());
            bytes = rest;
        }
        for &byte in bytes {
            self.write_u8(byte);
        }
    }

    fn write_u8(&mut self, n: u8) {
        self.write_u64(n.into());
    }

    fn write_u64(&mut self, n: u64) {
        self.0 = (self.0.rotate_left(5) ^ n).wrapping_mul(0x517c_c1b7_2722_0a95);
    }

    fn finish(&self) -> u64 {
        // The table indexes by the low bits, and the well-mixed ones are at the top.
        self.0.rotate_left(26)
    }
}
