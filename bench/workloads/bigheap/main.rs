// Keeps about 300 MB of linked records and strings alive, as an indexer does, while replacing parts of it.

struct Symbol {
    name: String,
    doc: String,
    line: usize,
    next: Option<Box<Symbol>>,
}

struct File {
    path: String,
    first: Option<Box<Symbol>>,
}

impl File {
    fn index(id: usize, filler: &str, rng: &mut Rng) -> File {
        let mut first = None;
        for line in 0..100 {
            let name = format!("symbol_{}", rng.below(1_000_000));
            let doc = [&name, ": ", &filler[..40 + rng.below(80)]].concat();
            first = Some(Box::new(Symbol { name, doc, line, next: first }));
        }
        File { path: format!("src/module{}/file{id}.src", id % 100), first }
    }

    fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        std::iter::successors(self.first.as_deref(), |symbol| symbol.next.as_deref())
    }

    fn outline(&self) -> Vec<String> {
        self.symbols()
            .filter(|symbol| symbol.line % 4 == 0)
            .map(|symbol| [&self.path, "#", &symbol.name].concat())
            .collect()
    }
}

const INPUTS: usize = 17000;
const STEPS: usize = 20000;

fn main() {
    let rng = &mut Rng::new();
    let filler = "Returns the value that was stored under this name, or else nothing at all. ".repeat(2);
    let mut files: Vec<File> = (0..INPUTS).map(|id| File::index(id, &filler, rng)).collect();
    let mut listed = 0;
    for _ in 0..STEPS {
        let id = rng.below(files.len());
        files[id] = File::index(id, &filler, rng);
        listed += files[rng.below(files.len())].outline().iter().map(String::len).sum::<usize>();
    }
    let (mut symbols, mut text) = (0, 0);
    for symbol in files.iter().flat_map(File::symbols) {
        symbols += 1;
        text += symbol.name.len() + symbol.doc.len();
    }
    println!("{symbols} symbols, {text} bytes of text, {listed} listed");
    // The process is ending: like Go, leave the index to the operating system.
    std::mem::forget(files);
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
