// A DPLL solver with unit propagation, as in a dependency resolver: int-keyed maps and small records.

type Literal = i64;

struct Clause {
    literals: Vec<Literal>,
}

struct Choice {
    value: bool,
    level: usize,
}

struct Solver<'a> {
    clauses: &'a [Clause],
    uses: &'a Map<Literal, Vec<&'a Clause>>,
    chosen: Map<Literal, Choice>,
    trail: Vec<Literal>,
    decisions: usize,
}

impl Solver<'_> {
    fn assign(&mut self, literal: Literal, level: usize) {
        self.chosen.insert(literal.abs(), Choice { value: literal > 0, level });
        self.trail.push(literal);
    }

    /// The literals of a clause that are still open, or `None` if it is satisfied.
    fn open(&self, clause: &Clause) -> Option<Vec<Literal>> {
        let mut free = Vec::new();
        for &literal in &clause.literals {
            match self.chosen.get(&literal.abs()) {
                None => free.push(literal),
                Some(choice) if choice.value == (literal > 0) => return None,
                Some(_) => {}
            }
        }
        Some(free)
    }

    fn propagate(&mut self, mut next: usize, level: usize) -> bool {
        while let Some(&literal) = self.trail.get(next) {
            for clause in self.uses.get(&-literal).into_iter().flatten() {
                match self.open(clause).as_deref() {
                    Some([]) => return false,
                    Some(&[only]) => self.assign(only, level),
                    _ => {}
                }
            }
            next += 1;
        }
        true
    }

    fn pick(&self) -> Option<Literal> {
        let mut scores: Map<Literal, usize> = Map::default();
        let (mut best, mut highest) = (None, 0);
        for free in self.clauses.iter().filter_map(|clause| self.open(clause)) {
            for &literal in &free {
                let score = scores.entry(literal.abs()).or_default();
                *score += if free.len() == 2 { 5 } else { 1 };
                if *score > highest {
                    (best, highest) = (Some(literal), *score);
                }
            }
        }
        best
    }

    fn solve(&mut self, level: usize) -> bool {
        let Some(literal) = self.pick() else { return true };
        for attempt in [literal, -literal] {
            self.decisions += 1;
            let mark = self.trail.len();
            self.assign(attempt, level);
            if self.propagate(mark, level) && self.solve(level + 1) {
                return true;
            }
            for undone in self.trail.drain(mark..) {
                self.chosen.remove(&undone.abs());
            }
        }
        false
    }
}

fn literal(rng: &mut Rng) -> Literal {
    let id = 1000 + rng.below(110) as Literal * 37;
    if rng.below(2) == 0 {
        id
    } else {
        -id
    }
}

const INPUTS: usize = 30;

fn main() {
    let rng = &mut Rng::new();
    let (mut solved, mut decisions, mut depths) = (0, 0, 0);
    for _ in 0..INPUTS {
        let clauses: Vec<Clause> =
            (0..465).map(|_| Clause { literals: vec![literal(rng), literal(rng), literal(rng)] }).collect();
        let mut uses: Map<Literal, Vec<&Clause>> = Map::default();
        for clause in &clauses {
            for &literal in &clause.literals {
                uses.entry(literal).or_default().push(clause);
            }
        }
        let mut solver =
            Solver { clauses: &clauses, uses: &uses, chosen: Map::default(), trail: Vec::new(), decisions: 0 };
        if solver.solve(1) {
            solved += 1;
        }
        decisions += solver.decisions;
        depths += solver.chosen.values().map(|choice| choice.level).sum::<usize>();
    }
    println!("{solved} solved, {decisions} decisions, depths {depths}");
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
