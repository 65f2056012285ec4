// SHA-256, CRC-32 and Adler-32, all by hand, over bytes.
use std::fmt::Write;

const ROUND_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98,
    0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
    0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8,
    0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
    0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819,
    0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
    0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
    0xc67178f2,
];

struct Sha256 {
    state: [u32; 8],
    pending: [u8; 64],
    length: usize,
}

impl Sha256 {
    fn new() -> Self {
        let state = [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];
        Sha256 { state, pending: [0; 64], length: 0 }
    }

    fn update(&mut self, mut data: &[u8]) {
        let held = self.length % 64;
        self.length += data.len();
        if held > 0 {
            let (head, rest) = data.split_at(data.len().min(64 - held));
            self.pending[held..held + head.len()].copy_from_slice(head);
            if held + head.len() < 64 {
                return;
            }
            compress(&mut self.state, &self.pending);
            data = rest;
        }
        let (blocks, tail) = data.as_chunks();
        for block in blocks {
            compress(&mut self.state, block);
        }
        self.pending[..tail.len()].copy_from_slice(tail);
    }

    fn hex(mut self) -> String {
        let bits = self.length as u64 * 8;
        self.update(&[0x80]);
        self.update(&[0; 64][..(120 - self.length % 64) % 64]);
        self.update(&bits.to_be_bytes());
        let mut text = String::with_capacity(64);
        for word in self.state {
            write!(text, "{word:08x}").unwrap();
        }
        text
    }
}

fn compress(state: &mut [u32; 8], block: &[u8; 64]) {
    let mut w = [0u32; 64];
    for (word, bytes) in w.iter_mut().zip(block.as_chunks().0) {
        *word = u32::from_be_bytes(*bytes);
    }
    for i in 16..64 {
        let (x, y) = (w[i - 15], w[i - 2]);
        let s0 = x.rotate_right(7) ^ x.rotate_right(18) ^ (x >> 3);
        let s1 = y.rotate_right(17) ^ y.rotate_right(19) ^ (y >> 10);
        w[i] = w[i - 16].wrapping_add(s0).wrapping_add(w[i - 7]).wrapping_add(s1);
    }
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *state;
    for (&k, &word) in ROUND_CONSTANTS.iter().zip(&w) {
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let t1 = h.wrapping_add(s1).wrapping_add((e & f) ^ (!e & g)).wrapping_add(k).wrapping_add(word);
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
        (h, g, f, e, d, c, b, a) = (g, f, e, d.wrapping_add(t1), c, b, a, t1.wrapping_add(t2));
    }
    for (word, add) in state.iter_mut().zip([a, b, c, d, e, f, g, h]) {
        *word = word.wrapping_add(add);
    }
}

fn crc_table() -> [u32; 256] {
    std::array::from_fn(|n| (0..8).fold(n as u32, |c, _| if c & 1 == 1 { 0xedb88320 ^ (c >> 1) } else { c >> 1 }))
}

fn crc32(table: &[u32; 256], data: &[u8]) -> u32 {
    !data.iter().fold(u32::MAX, |crc, &byte| table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8))
}

fn adler32(data: &[u8]) -> u32 {
    let (mut a, mut b) = (1, 0);
    for &byte in data {
        a = (a + u32::from(byte)) % 65521;
        b = (b + a) % 65521;
    }
    b << 16 | a
}

const INPUTS: usize = 64;

fn main() {
    let rng = &mut Rng::new();
    let table = crc_table();
    let mut files: Vec<Vec<u8>> =
        (0..INPUTS).map(|_| (0..1000 + rng.below(64000)).map(|_| rng.below(256) as u8).collect()).collect();
    let mut manifest = Sha256::new();
    let (mut crcs, mut adlers) = (0, 0);
    for round in 0..32 {
        for file in &mut files {
            file[round] = rng.below(256) as u8;
            let mut sha = Sha256::new();
            sha.update(file);
            manifest.update(sha.hex().as_bytes());
            crcs ^= crc32(&table, file);
            adlers ^= adler32(file);
        }
    }
    println!("sha256 {}\ncrc32 {crcs:08x}\nadler32 {adlers:08x}", manifest.hex());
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
