// Splits access-log lines, counts in string-keyed maps, sorts, and formats a report.
use std::fmt::Write;

#[derive(Default)]
struct Stat {
    hits: usize,
    bytes: usize,
    errors: usize,
    times: Vec<usize>,
}

fn generate(count: usize, rng: &mut Rng) -> String {
    const METHODS: [&str; 6] = ["GET", "GET", "GET", "POST", "PUT", "DELETE"];
    const AREAS: [&str; 6] = ["users", "orders", "items", "search", "static/img", "admin/reports"];
    const CODES: [usize; 7] = [200, 200, 200, 200, 304, 404, 500];
    let mut out = String::new();
    for i in 0..count {
        write!(out, "10.{}.{}.{} ", rng.below(4), rng.below(20), rng.below(250)).unwrap();
        let day = 10 + i * 18 / count;
        write!(out, "2024-03-{day}T{}:{}:{}Z ", 10 + rng.below(14), 10 + rng.below(50), 10 + rng.below(50)).unwrap();
        let (method, area, limit) = (METHODS[rng.below(6)], AREAS[rng.below(6)], rng.below(800) + 1);
        write!(out, "{method} /api/{area}/{}?page={} ", rng.below(limit), rng.below(9)).unwrap();
        let code = CODES[rng.below(7)];
        writeln!(out, "{code} {} {}ms agent/{}.0", rng.below(50000), rng.below(900), rng.below(12)).unwrap();
    }
    out
}

fn number(text: &str) -> usize {
    text.parse().expect("a number")
}

fn top(counts: Map<&str, usize>, n: usize) -> Vec<String> {
    let mut entries: Vec<_> = counts.into_iter().collect();
    entries.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(b.0)));
    entries[..n].iter().map(|(key, count)| format!("{key:<16} {count:7}")).collect()
}

fn report(text: &str) -> Vec<String> {
    let (mut clients, mut hours) = (Map::default(), Map::default());
    let mut routes: Map<String, Stat> = Map::default();
    for line in text.lines() {
        let fields: Vec<&str> = line.split(' ').collect();
        *clients.entry(fields[0]).or_default() += 1;
        *hours.entry(&fields[1][..13]).or_default() += 1;
        let path = fields[3].split_once('?').map_or(fields[3], |(path, _)| path);
        let stat = routes.entry([fields[2], path].join(" ")).or_default();
        stat.hits += 1;
        stat.bytes += number(fields[5]);
        if number(fields[4]) >= 400 {
            stat.errors += 1;
        }
        stat.times.push(number(fields[6].strip_suffix("ms").unwrap_or(fields[6])));
    }
    let mut out = top(clients, 2);
    out.extend(top(hours, 2));
    let mut sorted: Vec<_> = routes.iter_mut().collect();
    sorted.sort_unstable_by_key(|&(route, _)| route);
    for (route, stat) in sorted {
        stat.times.sort_unstable();
        let mean = stat.bytes as f64 / stat.hits as f64;
        let p95 = stat.times[stat.hits * 95 / 100];
        out.push(format!("{route:<32} {:6} {} {mean:.1} {p95}", stat.hits, stat.errors));
    }
    out
}

const INPUTS: usize = 100000;

fn main() {
    let text = generate(INPUTS, &mut Rng::new());
    let (mut size, mut lines) = (0, Vec::new());
    for _ in 0..6 {
        lines = report(&text);
        size += lines.join("\n").len();
    }
    println!("{}", lines[..6].join("\n"));
    println!("{} lines, {size} bytes", lines.len());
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
