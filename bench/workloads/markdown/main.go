// Turns Markdown into HTML, character by character, with string building.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

var seed = 20240229

func random(n int) int {
	seed = seed * 48271 % 2147483647
	return seed % n
}

var words = strings.Fields("install the package and run it with your own settings before a release is made from source")

func phrase() string {
	word := words[random(len(words))]
	switch random(30) {
	case 0:
		return "*" + word + "*"
	case 1:
		return "**" + word + " now**"
	case 2:
		return "`" + word + "<T>`"
	case 3:
		return "[" + word + " *page*](https://example.org/" + word + "?a=1&b=2)"
	case 4:
		return word + " & \"café\""
	}
	return word
}

func generate(count int) string {
	text := func(n int) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = phrase()
		}
		return strings.Join(parts, " ")
	}
	blocks := make([]string, count)
	for i := range blocks {
		switch random(8) {
		case 0:
			blocks[i] = strings.Repeat("#", 1+random(3)) + " " + text(4)
		case 1, 2:
			blocks[i] = "- " + text(6) + "\n- " + text(8) + "\n- " + text(5)
		case 3:
			blocks[i] = "```\nif a < b { " + text(3) + " }\n" + text(5) + "\n```"
		default:
			blocks[i] = text(12) + "\n" + text(12) + "\n" + text(7)
		}
	}
	return strings.Join(blocks, "\n\n")
}

func put(out *strings.Builder, c byte) {
	switch c {
	case '<':
		out.WriteString("&lt;")
	case '>':
		out.WriteString("&gt;")
	case '&':
		out.WriteString("&amp;")
	case '"':
		out.WriteString("&quot;")
	default:
		out.WriteByte(c)
	}
}

func escape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		put(&out, text[i])
	}
	return out.String()
}

func inline(out *strings.Builder, text string) {
	for i := 0; i < len(text); {
		switch c := text[i]; c {
		case '`':
			end := i + 1 + strings.Index(text[i+1:], "`")
			out.WriteString("<code>" + escape(text[i+1:end]) + "</code>")
			i = end + 1
		case '*':
			mark, tag := "*", "em"
			if text[i+1] == '*' {
				mark, tag = "**", "strong"
			}
			end := i + len(mark) + strings.Index(text[i+len(mark):], mark)
			wrap(out, tag, text[i+len(mark):end])
			i = end + len(mark)
		case '[':
			middle := i + strings.Index(text[i:], "](")
			end := middle + strings.Index(text[middle:], ")")
			out.WriteString("<a href=\"" + escape(text[middle+2:end]) + "\">")
			inline(out, text[i+1:middle])
			out.WriteString("</a>")
			i = end + 1
		default:
			put(out, c)
			i++
		}
	}
}

func wrap(out *strings.Builder, tag, text string) {
	out.WriteString("<" + tag + ">")
	inline(out, text)
	out.WriteString("</" + tag + ">")
}

func render(source string) string {
	var out strings.Builder
	for _, block := range strings.Split(source, "\n\n") {
		lines := strings.Split(block, "\n")
		if strings.HasPrefix(block, "#") {
			marks, title, _ := strings.Cut(block, " ")
			wrap(&out, "h"+strconv.Itoa(len(marks)), title)
		} else if strings.HasPrefix(block, "- ") {
			out.WriteString("<ul>")
			for _, line := range lines {
				wrap(&out, "li", strings.TrimSpace(line[2:]))
			}
			out.WriteString("</ul>")
		} else if strings.HasPrefix(block, "```") {
			out.WriteString("<pre>" + escape(strings.Join(lines[1:len(lines)-1], "\n")) + "</pre>")
		} else {
			wrap(&out, "p", strings.Join(lines, " "))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

const inputs = 40

func main() {
	pages := make([]string, inputs)
	for i := range pages {
		pages[i] = generate(200)
	}
	size, sum := 0, 0
	for round := 0; round < 40; round++ {
		for _, page := range pages {
			html := render(page)
			size += len(html)
			sum = (sum*31 + int(html[round*97])) % 1000000007
		}
	}
	fmt.Printf("%d bytes, sum %d\n", size, sum)
	fmt.Println(strings.TrimSpace(render(generate(3))))
}
