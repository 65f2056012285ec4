// Compares two versions of each file by Myers's method, and writes the hunks as a unified diff.
use std::borrow::Cow;
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
enum Edit {
    Keep,
    Delete,
    Insert,
}

fn line(rng: &mut Rng) -> Cow<'static, str> {
    match rng.below(8) {
        0 => "}".into(),
        1 => "".into(),
        2 => format!("    return total_{};", rng.below(20)).into(),
        _ => format!("    let value_{} = compute(input, {});", rng.below(300), rng.below(100)).into(),
    }
}

fn revise(lines: Vec<Cow<'static, str>>, rng: &mut Rng) -> Vec<Cow<'static, str>> {
    let mut revised = Vec::new();
    for old in lines {
        match rng.below(40) {
            0 => {}
            1 => revised.push(line(rng)),
            2 => {
                revised.push(old);
                revised.extend((0..1 + rng.below(5)).map(|_| line(rng)));
            }
            _ => revised.push(old),
        }
    }
    revised
}

/// The shortest script. Row `d` of `rows` holds how far `d` edits reach in `a`, for each count of deletions.
fn script(a: &[usize], b: &[usize]) -> Vec<Edit> {
    let mut rows: Vec<Vec<usize>> = Vec::new();
    loop {
        let d = rows.len();
        let mut row = vec![0; d + 1];
        let above = rows.last().map(Vec::as_slice);
        for (i, reach) in row.iter_mut().enumerate() {
            let mut x = above.map_or(0, |above| if inserts(above, i) { above[i] } else { above[i - 1] + 1 });
            let mut y = x + d - 2 * i;
            while x < a.len() && y < b.len() && a[x] == b[y] {
                x += 1;
                y += 1;
            }
            if x >= a.len() && y >= b.len() {
                return retrace(&rows, i, x);
            }
            *reach = x;
        }
        rows.push(row);
    }
}

fn inserts(above: &[usize], i: usize) -> bool {
    i == 0 || i < above.len() && above[i - 1] < above[i]
}

fn retrace(rows: &[Vec<usize>], mut i: usize, mut x: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    for above in rows.iter().rev() {
        let mut edit = Edit::Insert;
        if !inserts(above, i) {
            (edit, i, x) = (Edit::Delete, i - 1, x - 1);
        }
        edits.resize(edits.len() + x - above[i], Edit::Keep);
        edits.push(edit);
        x = above[i];
    }
    edits.resize(edits.len() + x, Edit::Keep);
    edits.reverse();
    edits
}

fn number<'a>(lines: &[&'a str], ids: &mut Map<&'a str, usize>) -> Vec<usize> {
    let id = |&text| {
        let next = ids.len();
        *ids.entry(text).or_insert(next)
    };
    lines.iter().map(id).collect()
}

fn unified(before: &str, after: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let ids = &mut Map::default();
    let edits = script(&number(&old, ids), &number(&new, ids));
    let mut shown = vec![false; edits.len()];
    for (i, _) in edits.iter().enumerate().filter(|&(_, &edit)| edit != Edit::Keep) {
        shown[i.saturating_sub(3)..edits.len().min(i + 4)].fill(true);
    }
    let (mut out, mut x, mut y) = (String::new(), 0, 0);
    for (i, &edit) in edits.iter().enumerate() {
        if shown[i] {
            if i == 0 || !shown[i - 1] {
                writeln!(out, "@@ -{} +{} @@", x + 1, y + 1).unwrap();
            }
            out.extend(match edit {
                Edit::Keep => [" ", old[x], "\n"],
                Edit::Delete => ["-", old[x], "\n"],
                Edit::Insert => ["+", new[y], "\n"],
            });
        }
        x += usize::from(edit != Edit::Insert);
        y += usize::from(edit != Edit::Delete);
    }
    out
}

const INPUTS: usize = 300;

fn main() {
    let rng = &mut Rng::new();
    let (mut size, mut hunks, mut patch) = (0, 0, String::new());
    for _ in 0..INPUTS {
        let lines: Vec<_> = (0..500 + rng.below(5000)).map(|_| line(rng)).collect();
        patch = unified(&(lines.join("\n") + "\n"), &(revise(lines, rng).join("\n") + "\n"));
        size += patch.len();
        hunks += patch.matches("@@ -").count();
    }
    patch.lines().take(8).for_each(|text| println!("{text}"));
    println!("{hunks} hunks, {size} bytes");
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
