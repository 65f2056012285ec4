// Parses formulas, then differentiates, simplifies, evaluates and prints them: trees of small records.
use std::io::Write;
use std::rc::Rc;

use Expr::{Binary, Negate, Number, Variable};

/// A derivative shares subtrees with its formula. Leaves need no allocation.
#[derive(Clone)]
enum Expr {
    Number(i64),
    Variable(u8),
    Negate(Rc<Expr>),
    Binary(u8, Rc<(Expr, Expr)>),
}

fn binary(operator: u8, left: Expr, right: Expr) -> Expr {
    Binary(operator, Rc::new((left, right)))
}

const MODULUS: i64 = 1_000_003;

fn generate(out: &mut Vec<u8>, depth: usize, rng: &mut Rng) {
    match if depth == 0 { rng.below(2) } else { 1 + rng.below(12) } {
        0 => write!(out, "{}", rng.below(12)).unwrap(),
        1 => out.push(b'a' + rng.below(4) as u8),
        2 => {
            out.push(b'-');
            generate(out, depth - 1, rng);
        }
        _ => {
            out.push(b'(');
            generate(out, depth - 1, rng);
            for _ in 0..1 + rng.below(2) {
                out.extend([b" + ", b" - ", b" * "][rng.below(3)]);
                generate(out, depth - 1, rng);
            }
            out.push(b')');
        }
    }
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl Parser<'_> {
    fn peek(&mut self) -> u8 {
        while self.text.get(self.at) == Some(&b' ') {
            self.at += 1;
        }
        self.text.get(self.at).copied().unwrap_or(0)
    }

    fn take(&mut self) -> u8 {
        let c = self.peek();
        self.at += 1;
        c
    }

    fn sum(&mut self) -> Expr {
        let mut left = self.product();
        while matches!(self.peek(), b'+' | b'-') {
            left = binary(self.take(), left, self.product());
        }
        left
    }

    fn product(&mut self) -> Expr {
        let mut left = self.factor();
        while self.peek() == b'*' {
            left = binary(self.take(), left, self.factor());
        }
        left
    }

    fn factor(&mut self) -> Expr {
        match self.take() {
            b'-' => Negate(Rc::new(self.factor())),
            c @ b'a'..=b'd' => Variable(c - b'a'),
            c @ b'0'..=b'9' => {
                let mut value = i64::from(c - b'0');
                while self.peek().is_ascii_digit() {
                    value = value * 10 + i64::from(self.take() - b'0');
                }
                Number(value)
            }
            b'(' => {
                let inner = self.sum();
                assert!(self.take() == b')', "expected `)` at {}", self.at);
                inner
            }
            _ => panic!("expected a factor at {}", self.at),
        }
    }
}

fn apply(operator: u8, a: i64, b: i64) -> i64 {
    match operator {
        b'+' => (a + b) % MODULUS,
        b'-' => (a - b) % MODULUS,
        _ => a * b % MODULUS,
    }
}

fn derive(e: &Expr, by: u8) -> Expr {
    match e {
        Number(_) => Number(0),
        Variable(index) => Number(i64::from(*index == by)),
        Negate(a) => Negate(Rc::new(derive(a, by))),
        Binary(b'*', pair) => {
            let (a, b) = &**pair;
            binary(b'+', binary(b'*', derive(a, by), b.clone()), binary(b'*', a.clone(), derive(b, by)))
        }
        Binary(operator, pair) => binary(*operator, derive(&pair.0, by), derive(&pair.1, by)),
    }
}

fn simplify(e: &Expr) -> Expr {
    match e {
        Negate(operand) => match simplify(operand) {
            Number(n) => Number(-n),
            Negate(a) => Rc::unwrap_or_clone(a),
            a => Negate(Rc::new(a)),
        },
        Binary(operator, pair) => match (*operator, simplify(&pair.0), simplify(&pair.1)) {
            (_, Number(a), Number(b)) => Number(apply(*operator, a, b)),
            (b'*', Number(0), _) | (b'*', _, Number(0)) => Number(0),
            (b'*', Number(1), a) | (b'*', a, Number(1)) | (b'+', Number(0), a) | (_, a, Number(0)) => a,
            (_, a, b) => binary(*operator, a, b),
        },
        _ => e.clone(),
    }
}

fn evaluate(e: &Expr, values: &[i64; 4]) -> i64 {
    match e {
        Number(n) => *n,
        Variable(index) => values[usize::from(*index)],
        Negate(a) => -evaluate(a, values),
        Binary(operator, pair) => apply(*operator, evaluate(&pair.0, values), evaluate(&pair.1, values)),
    }
}

fn write(out: &mut Vec<u8>, e: &Expr) {
    match e {
        Number(n) => write!(out, "{n}").unwrap(),
        Variable(index) => out.push(b'a' + index),
        Negate(a) => {
            out.push(b'-');
            write(out, a);
        }
        Binary(operator, pair) => {
            out.push(b'(');
            write(out, &pair.0);
            out.push(*operator);
            write(out, &pair.1);
            out.push(b')');
        }
    }
}

const INPUTS: usize = 2000;

fn main() {
    let rng = &mut Rng::new();
    let make = |_| {
        let mut text = Vec::new();
        generate(&mut text, 6, rng);
        Parser { text: &text, at: 0 }.sum()
    };
    let formulas: Vec<Expr> = (0..INPUTS).map(make).collect();
    let (mut sum, mut size) = (0, 0);
    for by in 0..4 {
        for formula in &formulas {
            let slope = simplify(&derive(formula, by));
            for _ in 0..3 {
                sum = (sum * 31 + evaluate(&slope, &std::array::from_fn(|_| rng.below(100) as i64))) % MODULUS;
            }
            let mut out = Vec::new();
            write(&mut out, &slope);
            size += out.len();
        }
    }
    println!("sum {sum}, {size} bytes");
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
