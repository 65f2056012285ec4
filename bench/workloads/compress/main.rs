// Compresses and expands text, by LZ77 with hash chains and an adaptive range coder: tight loops over bytes.

const WINDOW: usize = 32768;
const SHORTEST: usize = 4;
const LONGEST: usize = 258;
const NONE: u32 = u32::MAX;

fn generate(size: usize, rng: &mut Rng) -> Vec<u8> {
    let words: Vec<Vec<u8>> =
        (0..2000).map(|_| (0..2 + rng.below(8)).map(|_| b'a' + rng.below(26) as u8).collect()).collect();
    let mut out = Vec::new();
    while out.len() < size {
        let limit = rng.below(2000) + 1;
        out.extend_from_slice(&words[rng.below(limit)]);
        out.extend_from_slice(if rng.below(12) == 0 { b";\n    " } else { b" " });
    }
    out
}

/// A binary tree of the chances, in 4096, that the next bit is 0.
type Model = [u16; 256];

struct Encoder {
    out: Vec<u8>,
    low: u32,
    high: u32,
}

impl Encoder {
    fn put(&mut self, model: &mut Model, byte: u8) {
        let mut node = 1;
        for i in (0..8).rev() {
            let bit = usize::from((byte >> i) & 1);
            let middle = self.low + ((self.high - self.low) >> 12) * u32::from(model[node]);
            if bit == 0 {
                self.high = middle;
                model[node] += (4096 - model[node]) >> 5;
            } else {
                self.low = middle + 1;
                model[node] -= model[node] >> 5;
            }
            node = node * 2 + bit;
            while (self.low ^ self.high) >> 24 == 0 {
                self.out.push((self.low >> 24) as u8);
                self.low <<= 8;
                self.high = (self.high << 8) | 0xff;
            }
        }
    }
}

struct Decoder<'a> {
    data: &'a [u8],
    at: usize,
    code: u32,
    low: u32,
    high: u32,
}

impl Decoder<'_> {
    fn get(&mut self, model: &mut Model) -> usize {
        let mut node = 1;
        while node < 256 {
            let middle = self.low + ((self.high - self.low) >> 12) * u32::from(model[node]);
            if self.code <= middle {
                self.high = middle;
                model[node] += (4096 - model[node]) >> 5;
                node *= 2;
            } else {
                self.low = middle + 1;
                model[node] -= model[node] >> 5;
                node = node * 2 + 1;
            }
            while (self.low ^ self.high) >> 24 == 0 {
                self.low <<= 8;
                self.high = (self.high << 8) | 0xff;
                self.code = (self.code << 8) | u32::from(self.data[self.at]);
                self.at += 1;
            }
        }
        node - 256
    }
}

fn word_at(data: &[u8], i: usize) -> u32 {
    u32::from_be_bytes(data[i..i + 4].try_into().unwrap())
}

fn compress(data: &[u8]) -> Vec<u8> {
    let (mut coder, mut model) = (Encoder { out: Vec::new(), low: 0, high: u32::MAX }, [[2048; 256]; 4]);
    let (mut newest, mut earlier) = ([NONE; 1 << 15], [NONE; WINDOW]);
    let mut next = 0;
    for i in 0..data.len() {
        let (limit, mut link) = (LONGEST.min(data.len() - i), NONE);
        if limit >= SHORTEST {
            let hash = word_at(data, i).wrapping_mul(506832829) >> 17;
            link = std::mem::replace(&mut newest[hash as usize], i as u32);
            earlier[i % WINDOW] = link;
        }
        if i < next {
            continue;
        }
        let (mut best, mut distance) = (0, 0);
        for _ in 0..32 {
            let candidate = link as usize;
            if link == NONE || i - candidate >= WINDOW {
                break;
            }
            let length = data[candidate..].iter().zip(&data[i..i + limit]).take_while(|(a, b)| a == b).count();
            if length > best {
                (best, distance) = (length, i - candidate);
            }
            link = earlier[candidate % WINDOW];
        }
        if best >= SHORTEST {
            coder.put(&mut model[0], (best - SHORTEST + 1) as u8);
            coder.put(&mut model[1], (distance >> 8) as u8);
            coder.put(&mut model[2], distance as u8);
            next = i + best;
        } else {
            coder.put(&mut model[0], 0);
            coder.put(&mut model[3], data[i]);
        }
    }
    coder.out.extend(coder.low.to_be_bytes());
    coder.out
}

fn expand(data: &[u8], size: usize) -> Vec<u8> {
    let mut coder = Decoder { data, at: 4, code: word_at(data, 0), low: 0, high: u32::MAX };
    let mut model = [[2048; 256]; 4];
    let mut out = Vec::with_capacity(size);
    while out.len() < size {
        match coder.get(&mut model[0]) {
            0 => out.push(coder.get(&mut model[3]) as u8),
            length => {
                let distance = (coder.get(&mut model[1]) << 8) | coder.get(&mut model[2]);
                for _ in 0..length + SHORTEST - 1 {
                    out.push(out[out.len() - distance]);
                }
            }
        }
    }
    out
}

const INPUTS: usize = 100;

fn main() {
    let rng = &mut Rng::new();
    let (mut plain, mut packed, mut sum) = (0, 0, 0);
    for _ in 0..INPUTS {
        let data = generate(20000 + rng.below(60000), rng);
        let small = compress(&data);
        assert!(expand(&small, data.len()) == data);
        plain += data.len();
        packed += small.len();
        sum = small.iter().fold(sum, |sum, &byte| (sum * 31 + u64::from(byte)) % 1_000_000_007);
    }
    println!("{plain} bytes became {packed}, sum {sum}");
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
