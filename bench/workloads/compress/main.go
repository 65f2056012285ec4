// Compresses and expands text, by LZ77 with hash chains and an adaptive range coder: tight loops over bytes.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

const (
	window   = 32768
	shortest = 4
	longest  = 258
)

func generate(size int) (out []byte) {
	words := make([][]byte, 2000)
	for i := range words {
		for range 2 + random(8) {
			words[i] = append(words[i], byte('a'+random(26)))
		}
	}
	for len(out) < size {
		out = append(out, words[random(random(2000)+1)]...)
		if random(12) == 0 {
			out = append(out, ";\n    "...)
		} else {
			out = append(out, ' ')
		}
	}
	return out
}

// A Model is a binary tree of the chances, in 4096, that the next bit is 0.
type Model [256]uint16

func models() (all [4]Model) {
	for i := range all {
		for j := range all[i] {
			all[i][j] = 2048
		}
	}
	return all
}

type Encoder struct {
	out       []byte
	low, high uint32
}

func (e *Encoder) put(model *Model, value byte) {
	node := 1
	for i := range 8 {
		bit := int(value >> (7 - i) & 1)
		middle := e.low + (e.high-e.low)>>12*uint32(model[node])
		if bit == 0 {
			e.high = middle
			model[node] += (4096 - model[node]) >> 5
		} else {
			e.low = middle + 1
			model[node] -= model[node] >> 5
		}
		node = node*2 + bit
		for (e.low^e.high)>>24 == 0 {
			e.out = append(e.out, byte(e.low>>24))
			e.low <<= 8
			e.high = e.high<<8 | 0xff
		}
	}
}

type Decoder struct {
	data            []byte
	at              int
	code, low, high uint32
}

func (d *Decoder) get(model *Model) int {
	node := 1
	for node < 256 {
		middle := d.low + (d.high-d.low)>>12*uint32(model[node])
		if d.code <= middle {
			d.high = middle
			model[node] += (4096 - model[node]) >> 5
			node = node * 2
		} else {
			d.low = middle + 1
			model[node] -= model[node] >> 5
			node = node*2 + 1
		}
		for (d.low^d.high)>>24 == 0 {
			d.low <<= 8
			d.high = d.high<<8 | 0xff
			d.code = d.code<<8 | uint32(d.data[d.at])
			d.at++
		}
	}
	return node - 256
}

func compress(data []byte) []byte {
	coder, model := Encoder{high: 0xffffffff}, models()
	var newest [1 << 15]int32
	var earlier [window]int32
	for i := range newest {
		newest[i] = -1
	}
	next := 0
	for i := range data {
		limit, candidate := min(longest, len(data)-i), -1
		if limit >= shortest {
			hash := binary.BigEndian.Uint32(data[i:]) * 506832829 >> 17
			candidate = int(newest[hash])
			earlier[i%window] = newest[hash]
			newest[hash] = int32(i)
		}
		if i < next {
			continue
		}
		best, distance := 0, 0
		for tries := 0; tries < 32 && candidate >= 0 && i-candidate < window; tries++ {
			length := 0
			for length < limit && data[candidate+length] == data[i+length] {
				length++
			}
			if length > best {
				best, distance = length, i-candidate
			}
			candidate = int(earlier[candidate%window])
		}
		if best >= shortest {
			coder.put(&model[0], byte(best-shortest+1))
			coder.put(&model[1], byte(distance>>8))
			coder.put(&model[2], byte(distance))
			next = i + best
		} else {
			coder.put(&model[0], 0)
			coder.put(&model[3], data[i])
		}
	}
	return binary.BigEndian.AppendUint32(coder.out, coder.low)
}

func expand(data []byte, size int) []byte {
	coder, model := Decoder{data: data, at: 4, code: binary.BigEndian.Uint32(data), high: 0xffffffff}, models()
	out := make([]byte, 0, size)
	for len(out) < size {
		if length := coder.get(&model[0]); length == 0 {
			out = append(out, byte(coder.get(&model[3])))
		} else {
			distance := coder.get(&model[1])<<8 | coder.get(&model[2])
			for range length + shortest - 1 {
				out = append(out, out[len(out)-distance])
			}
		}
	}
	return out
}

const inputs = 100

func main() {
	plain, packed, sum := 0, 0, 0
	for range inputs {
		data := generate(20000 + random(60000))
		small := compress(data)
		if !bytes.Equal(expand(small, len(data)), data) {
			panic("the text has changed")
		}
		plain += len(data)
		packed += len(small)
		for _, value := range small {
			sum = (sum*31 + int(value)) % 1000000007
		}
	}
	fmt.Printf("%d bytes became %d, sum %d\n", plain, packed, sum)
}
