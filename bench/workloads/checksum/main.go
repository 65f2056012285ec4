// SHA-256 from the library, and CRC-32 and Adler-32 by hand, over bytes.
package main

import (
	"crypto/sha256"
	"fmt"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

var table [256]uint32

func init() {
	for n := range table {
		c := uint32(n)
		for bit := 0; bit < 8; bit++ {
			if c&1 == 1 {
				c = 0xedb88320 ^ (c >> 1)
			} else {
				c >>= 1
			}
		}
		table[n] = c
	}
}

func crc32(data []byte) uint32 {
	crc := uint32(0xffffffff)
	for _, b := range data {
		crc = table[byte(crc)^b] ^ (crc >> 8)
	}
	return ^crc
}

func adler32(data []byte) uint32 {
	a, b := uint32(1), uint32(0)
	for _, c := range data {
		a = (a + uint32(c)) % 65521
		b = (b + a) % 65521
	}
	return b<<16 | a
}

const inputs = 64

func main() {
	files := make([][]byte, inputs)
	for i := range files {
		files[i] = make([]byte, 1000+random(64000))
		for j := range files[i] {
			files[i][j] = byte(random(256))
		}
	}
	manifest := sha256.New()
	var crcs, adlers uint32
	for round := 0; round < 32; round++ {
		for _, file := range files {
			file[round] = byte(random(256))
			fmt.Fprintf(manifest, "%x", sha256.Sum256(file))
			crcs ^= crc32(file)
			adlers ^= adler32(file)
		}
	}
	fmt.Printf("sha256 %x\ncrc32 %08x\nadler32 %08x\n", manifest.Sum(nil), crcs, adlers)
}
