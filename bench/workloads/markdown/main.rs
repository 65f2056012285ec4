// Turns Markdown into HTML, character by character, with string building.

const WORDS: [&str; 17] = [
    "install", "the", "package", "and", "run", "it", "with", "your", "own", "settings", "before", "a", "release", "is",
    "made", "from", "source",
];

fn phrase(rng: &mut Rng) -> String {
    let word = WORDS[rng.below(WORDS.len())];
    match rng.below(30) {
        0 => format!("*{word}*"),
        1 => format!("**{word} now**"),
        2 => format!("`{word}<T>`"),
        3 => format!("[{word} *page*](https://example.org/{word}?a=1&b=2)"),
        4 => format!("{word} & \"café\""),
        _ => word.to_owned(),
    }
}

fn prose(n: usize, rng: &mut Rng) -> String {
    (0..n).map(|_| phrase(rng)).collect::<Vec<_>>().join(" ")
}

fn generate(count: usize, rng: &mut Rng) -> String {
    let block = |_| match rng.below(8) {
        0 => format!("{} {}", "#".repeat(1 + rng.below(3)), prose(4, rng)),
        1 | 2 => format!("- {}\n- {}\n- {}", prose(6, rng), prose(8, rng), prose(5, rng)),
        3 => format!("```\nif a < b {{ {} }}\n{}\n```", prose(3, rng), prose(5, rng)),
        _ => format!("{}\n{}\n{}", prose(12, rng), prose(12, rng), prose(7, rng)),
    };
    (0..count).map(block).collect::<Vec<_>>().join("\n\n")
}

fn put(out: &mut String, c: char) {
    match c {
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '&' => out.push_str("&amp;"),
        '"' => out.push_str("&quot;"),
        _ => out.push(c),
    }
}

fn escape(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        put(&mut out, c);
    }
    out
}

fn inline(out: &mut String, text: &str) {
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '`' => {
                let (code, rest) = chars.as_str().split_once('`').expect("a closing `");
                out.extend(["<code>", &escape(code), "</code>"]);
                chars = rest.chars();
            }
            '*' => {
                let (body, mark, tag) = match chars.as_str().strip_prefix('*') {
                    Some(body) => (body, "**", "strong"),
                    None => (chars.as_str(), "*", "em"),
                };
                let (inner, rest) = body.split_once(mark).expect("a closing *");
                wrap(out, tag, inner);
                chars = rest.chars();
            }
            '[' => {
                let (label, rest) = chars.as_str().split_once("](").expect("a link target");
                let (target, rest) = rest.split_once(')').expect("a closing )");
                out.extend(["<a href=\"", &escape(target), "\">"]);
                inline(out, label);
                out.push_str("</a>");
                chars = rest.chars();
            }
            _ => put(out, c),
        }
    }
}

fn wrap(out: &mut String, tag: &str, text: &str) {
    out.extend(["<", tag, ">"]);
    inline(out, text);
    out.extend(["</", tag, ">"]);
}

fn render(source: &str) -> String {
    let mut out = String::new();
    for block in source.split("\n\n") {
        let lines: Vec<&str> = block.split('\n').collect();
        if block.starts_with('#') {
            let (marks, title) = block.split_once(' ').unwrap_or((block, ""));
            wrap(&mut out, &format!("h{}", marks.len()), title);
        } else if block.starts_with("- ") {
            out.push_str("<ul>");
            for line in lines {
                wrap(&mut out, "li", line[2..].trim());
            }
            out.push_str("</ul>");
        } else if block.starts_with("```") {
            out.extend(["<pre>", &escape(&lines[1..lines.len() - 1].join("\n")), "</pre>"]);
        } else {
            wrap(&mut out, "p", &lines.join(" "));
        }
        out.push('\n');
    }
    out
}

const INPUTS: usize = 40;

fn main() {
    let rng = &mut Rng::new();
    let pages: Vec<String> = (0..INPUTS).map(|_| generate(200, rng)).collect();
    let (mut size, mut sum) = (0, 0);
    for round in 0..40 {
        for page in &pages {
            let html = render(page);
            size += html.len();
            sum = (sum * 31 + u64::from(html.as_bytes()[round * 97])) % 1_000_000_007;
        }
    }
    println!("{size} bytes, sum {sum}");
    println!("{}", render(&generate(3, rng)).trim());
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
