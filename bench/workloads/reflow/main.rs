// Lays out a manual at several widths: paragraphs with the best line breaks, nested lists and tables.

const WORDS: [&str; 18] = [
    "a",
    "the",
    "of",
    "option",
    "is",
    "file",
    "naïve",
    "reads",
    "directory",
    "when",
    "configuration",
    "größe",
    "→",
    "each",
    "writes",
    "unless",
    "設定",
    "it",
];

/// The columns that a text takes in a terminal.
fn width_of(text: &str) -> usize {
    text.chars().map(|c| if c >= '\u{2e80}' { 2 } else { 1 }).sum()
}

trait Block {
    fn lay_out(&self, width: usize) -> Vec<String>;
}

struct Heading(String);
struct Paragraph(String);
struct Items(Vec<Box<dyn Block>>);
struct Table(Vec<[String; 3]>);

impl Block for Heading {
    fn lay_out(&self, width: usize) -> Vec<String> {
        let size = width_of(&self.0);
        let margin = " ".repeat(width.saturating_sub(size) / 2);
        vec![margin.clone() + &self.0, margin + &"=".repeat(size)]
    }
}

impl Block for Paragraph {
    /// Breaks the lines so that the sum of the cubes of their slack is least, and justifies all but the last.
    fn lay_out(&self, width: usize) -> Vec<String> {
        let parts: Vec<&str> = self.0.split_ascii_whitespace().collect();
        let sizes: Vec<usize> = parts.iter().map(|part| width_of(part)).collect();
        let (mut costs, mut ends) = (vec![0.0; parts.len() + 1], vec![0; parts.len()]);
        for start in (0..parts.len()).rev() {
            let mut used = -1;
            for end in start + 1..parts.len() + 1 {
                used += sizes[end - 1] as isize + 1;
                if used > width as isize && end > start + 1 {
                    break;
                }
                let slack = if end == parts.len() { 0.0 } else { (width as isize - used) as f64 / width as f64 };
                let cost = slack * slack * slack + costs[end];
                if end == start + 1 || cost < costs[start] {
                    (costs[start], ends[start]) = (cost, end);
                }
            }
        }
        let (mut lines, mut start) = (Vec::new(), 0);
        while start < parts.len() {
            let end = ends[start];
            let mut spaces =
                if end == parts.len() { end - start - 1 } else { width - sizes[start..end].iter().sum::<usize>() };
            let mut line = String::with_capacity(width * 5 / 4);
            line.push_str(parts[start]);
            for (i, part) in (start + 1..end).zip(&parts[start + 1..]) {
                let gap = spaces / (end - i);
                line.extend(std::iter::repeat_n(' ', gap));
                line.push_str(part);
                spaces -= gap;
            }
            lines.push(line);
            start = end;
        }
        lines
    }
}

impl Block for Items {
    fn lay_out(&self, width: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for (i, item) in self.0.iter().enumerate() {
            let number = format!("{:2}. ", i + 1);
            let mut mark = number.as_str();
            for line in item.lay_out(width - 4) {
                lines.push([mark, &line].concat());
                mark = "    ";
            }
        }
        lines
    }
}

impl Block for Table {
    fn lay_out(&self, width: usize) -> Vec<String> {
        let sizes = [0, 1, 2].map(|i| self.0.iter().fold(width / 8, |most, row| most.max(width_of(&row[i]))));
        let pad = |cell: &str, size: usize| [cell, &" ".repeat(size - width_of(cell))].concat();
        self.0.iter().map(|row| [0, 1, 2].map(|i| pad(&row[i], sizes[i])).join(" | ")).collect()
    }
}

fn phrase(count: usize, rng: &mut Rng) -> String {
    (0..count).map(|_| WORDS[rng.below(WORDS.len())]).collect::<Vec<_>>().join(" ")
}

fn generate(depth: usize, rng: &mut Rng) -> Box<dyn Block> {
    match rng.below(8) {
        0 => Box::new(Heading(phrase(3, rng))),
        1 => Box::new(Table(
            (0..2 + rng.below(6)).map(|_| std::array::from_fn(|_| phrase(1 + rng.below(2), rng))).collect(),
        )),
        2 | 3 if depth < 2 => Box::new(Items((0..2 + rng.below(4)).map(|_| generate(depth + 1, rng)).collect())),
        _ => Box::new(Paragraph(phrase(10 + rng.below(90), rng))),
    }
}

const INPUTS: usize = 3000;

fn main() {
    let rng = &mut Rng::new();
    let mut manual: Vec<_> = (0..INPUTS).map(|_| generate(0, rng)).collect();
    let (mut size, mut sum) = (0, 0);
    for step in 0..20 {
        let blocks: Vec<String> = manual.iter().map(|block| block.lay_out(40 + 4 * step).join("\n")).collect();
        let text = blocks.join("\n\n");
        size += text.len();
        sum = (sum * 31 + u64::from(text.as_bytes()[text.len() / 2])) % 1_000_000_007;
    }
    manual.truncate(2);
    Items(manual).lay_out(60).iter().take(8).for_each(|line| println!("{line}"));
    println!("{size} bytes, sum {sum}");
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
