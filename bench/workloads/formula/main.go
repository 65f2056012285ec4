// Parses formulas, then differentiates, simplifies, evaluates and prints them: trees of small records.
package main

import (
	"fmt"
	"strconv"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

type (
	Expr     interface{}
	Number   int
	Variable int
	Negate   struct{ operand Expr }
	Binary   struct {
		operator    byte
		left, right Expr
	}
)

const modulus = 1000003

func generate(out []byte, depth int) []byte {
	var kind int
	if depth == 0 {
		kind = random(2)
	} else {
		kind = 1 + random(12)
	}
	switch kind {
	case 0:
		return strconv.AppendInt(out, int64(random(12)), 10)
	case 1:
		return append(out, byte('a'+random(4)))
	case 2:
		return generate(append(out, '-'), depth-1)
	}
	out = generate(append(out, '('), depth-1)
	for range 1 + random(2) {
		out = generate(append(out, [...]string{" + ", " - ", " * "}[random(3)]...), depth-1)
	}
	return append(out, ')')
}

type Parser struct {
	text []byte
	at   int
}

func (p *Parser) peek() byte {
	for p.at < len(p.text) && p.text[p.at] == ' ' {
		p.at++
	}
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *Parser) take() byte {
	c := p.peek()
	p.at++
	return c
}

func (p *Parser) sum() Expr {
	left := p.product()
	for p.peek() == '+' || p.peek() == '-' {
		left = &Binary{p.take(), left, p.product()}
	}
	return left
}

func (p *Parser) product() Expr {
	left := p.factor()
	for p.peek() == '*' {
		left = &Binary{p.take(), left, p.factor()}
	}
	return left
}

func (p *Parser) factor() Expr {
	switch c := p.take(); {
	case c == '-':
		return &Negate{p.factor()}
	case c >= 'a' && c <= 'd':
		return Variable(c - 'a')
	case c >= '0' && c <= '9':
		value := int(c - '0')
		for p.peek() >= '0' && p.peek() <= '9' {
			value = value*10 + int(p.take()-'0')
		}
		return Number(value)
	case c == '(':
		inner := p.sum()
		if p.take() != ')' {
			panic(fmt.Sprint("expected `)` at ", p.at))
		}
		return inner
	}
	panic(fmt.Sprint("expected a factor at ", p.at))
}

func apply(operator byte, a, b int) int {
	switch operator {
	case '+':
		return (a + b) % modulus
	case '-':
		return (a - b) % modulus
	}
	return a * b % modulus
}

func derive(e Expr, by Variable) Expr {
	switch e := e.(type) {
	case Variable:
		if e == by {
			return Number(1)
		}
	case *Negate:
		return &Negate{derive(e.operand, by)}
	case *Binary:
		a, b := derive(e.left, by), derive(e.right, by)
		if e.operator == '*' {
			return &Binary{'+', &Binary{'*', a, e.right}, &Binary{'*', e.left, b}}
		}
		return &Binary{e.operator, a, b}
	}
	return Number(0)
}

func simplify(e Expr) Expr {
	switch e := e.(type) {
	case *Negate:
		switch a := simplify(e.operand).(type) {
		case Number:
			return -a
		case *Negate:
			return a.operand
		default:
			return &Negate{a}
		}
	case *Binary:
		left, right := simplify(e.left), simplify(e.right)
		a, knowsA := left.(Number)
		b, knowsB := right.(Number)
		switch times := e.operator == '*'; {
		case knowsA && knowsB:
			return Number(apply(e.operator, int(a), int(b)))
		case times && (knowsA && a == 0 || knowsB && b == 0):
			return Number(0)
		case knowsA && (times && a == 1 || e.operator == '+' && a == 0):
			return right
		case knowsB && (times && b == 1 || b == 0):
			return left
		}
		return &Binary{e.operator, left, right}
	}
	return e
}

func evaluate(e Expr, values *[4]int) int {
	switch e := e.(type) {
	case Number:
		return int(e)
	case Variable:
		return values[e]
	case *Negate:
		return -evaluate(e.operand, values)
	case *Binary:
		return apply(e.operator, evaluate(e.left, values), evaluate(e.right, values))
	}
	panic("not a formula")
}

func write(out []byte, e Expr) []byte {
	switch e := e.(type) {
	case Number:
		return strconv.AppendInt(out, int64(e), 10)
	case Variable:
		return append(out, byte('a'+e))
	case *Negate:
		return write(append(out, '-'), e.operand)
	case *Binary:
		out = write(append(out, '('), e.left)
		return append(write(append(out, e.operator), e.right), ')')
	}
	panic("not a formula")
}

const inputs = 2000

func main() {
	formulas := make([]Expr, inputs)
	for i := range formulas {
		formulas[i] = (&Parser{text: generate(nil, 6)}).sum()
	}
	sum, size := 0, 0
	for by := range Variable(4) {
		for _, formula := range formulas {
			slope := simplify(derive(formula, by))
			for range 3 {
				values := [4]int{random(100), random(100), random(100), random(100)}
				sum = (sum*31 + evaluate(slope, &values)) % modulus
			}
			size += len(write(nil, slope))
		}
	}
	fmt.Printf("sum %d, %d bytes\n", sum, size)
}
