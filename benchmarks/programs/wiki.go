// Turns the pages of an invented wiki into HTML, and writes a search index for them.
package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/format"
	"html"
	"html/template"
	"math/rand"
	"net/url"
	"regexp"
	"sort"
	"strings"
	"unicode"
)

const pages = 450

type block struct {
	kind  string
	lines []string
}

type heading struct{ Anchor, Title string }

type page struct {
	Title    string
	Contents []heading
	Body     template.HTML
}

var (
	link   = regexp.MustCompile(`^\[([^\]]+)\]\(([^)]+)\)`)
	layout = template.Must(template.New("page").Parse(`<title>{{.Title}}</title><nav>
{{range .Contents}}<a href="#{{.Anchor}}">{{.Title}}</a>{{end}}</nav><main>{{.Body}}</main>`))
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func inventWord(random *rand.Rand) string {
	syllables := []string{"ka", "lo", "min", "te", "sur", "a", "ing", "ed", "ro", "s"}
	word := ""
	for left := 1 + random.Intn(4); left > 0; left-- {
		word += syllables[random.Intn(len(syllables))]
	}
	return word
}

func inventLine(random *rand.Rand, count int) string {
	marks := []string{"*%s*", "`%s`", "[%[1]s](../%[1]s?from=wiki)", "%s & co,"}
	words := make([]string, count)
	for i := range words {
		words[i] = inventWord(random)
		if mark := random.Intn(30); mark < len(marks) {
			words[i] = fmt.Sprintf(marks[mark], words[i])
		}
	}
	return strings.Join(words, " ")
}

func inventPage(random *rand.Rand) string {
	var text strings.Builder
	for section := 0; section < 5; section++ {
		fmt.Fprintf(&text, "# %s\n\n", inventLine(random, 3))
		fmt.Fprintf(&text, "%s\n%s\n\n", inventLine(random, 30), inventLine(random, 30))
		fmt.Fprintf(&text, "- %s\n- %s\n\n", inventLine(random, 6), inventLine(random, 6))
	}
	fmt.Fprintf(&text, "\tfunc %s(n int)int{\n\tif n<2{return 1}\n\treturn n*2}\n", inventWord(random))
	return text.String()
}

func splitBlocks(source string) []block {
	prefixes := map[string]string{"# ": "heading", "- ": "list", "\t": "code"}
	var blocks []block
	for _, chunk := range strings.Split(source, "\n\n") {
		next := block{"paragraph", strings.Split(chunk, "\n")}
		for prefix, kind := range prefixes {
			if strings.HasPrefix(chunk, prefix) {
				next.kind = kind
				for i, line := range next.lines {
					next.lines[i] = strings.TrimPrefix(line, prefix)
				}
			}
		}
		blocks = append(blocks, next)
	}
	return blocks
}

func resolveLink(target string) string {
	parsed, err := url.Parse(target)
	check(err)
	parsed.RawQuery = parsed.Query().Encode()
	return (&url.URL{Path: "/wiki/pages/"}).ResolveReference(parsed).String()
}

func renderInline(out *strings.Builder, text string) {
	for len(text) > 0 {
		plain := strings.IndexAny(text, "*`[")
		if plain < 0 {
			out.WriteString(html.EscapeString(text))
			return
		}
		out.WriteString(html.EscapeString(text[:plain]))
		text = text[plain:]
		if match := link.FindStringSubmatch(text); match != nil {
			fmt.Fprintf(out, `<a href="%s">%s</a>`, resolveLink(match[2]), match[1])
			text = text[len(match[0]):]
			continue
		}
		tag := "em"
		if text[0] == '`' {
			tag = "code"
		}
		inner, rest, _ := strings.Cut(text[1:], text[:1])
		fmt.Fprintf(out, "<%s>%s</%[1]s>", tag, html.EscapeString(inner))
		text = rest
	}
}

func anchorFor(title string) string {
	var anchor []rune
	for _, letter := range title {
		if unicode.IsLetter(letter) {
			anchor = append(anchor, unicode.ToLower(letter))
		} else if len(anchor) > 0 && anchor[len(anchor)-1] != '-' {
			anchor = append(anchor, '-')
		}
	}
	return strings.TrimSuffix(string(anchor), "-")
}

func renderPage(title, source string) page {
	result := page{Title: title}
	var out strings.Builder
	for _, next := range splitBlocks(source) {
		text := strings.Join(next.lines, "\n")
		switch next.kind {
		case "heading":
			anchor := anchorFor(text)
			result.Contents = append(result.Contents, heading{anchor, text})
			fmt.Fprintf(&out, `<h2 id="%s">%s</h2>`, anchor, html.EscapeString(text))
		case "code":
			code, err := format.Source([]byte(text))
			check(err)
			fmt.Fprintf(&out, "<pre>%s</pre>", html.EscapeString(string(code)))
		case "list":
			for _, line := range next.lines {
				out.WriteString("<li>")
				renderInline(&out, line)
			}
		default:
			out.WriteString("<p>")
			renderInline(&out, text)
		}
	}
	result.Body = template.HTML(out.String())
	return result
}

func stem(word string) string {
	for _, suffix := range []string{"ing", "ed", "s"} {
		if len(word) > len(suffix)+2 && strings.HasSuffix(word, suffix) {
			return stem(word[:len(word)-len(suffix)])
		}
	}
	return word
}

func indexPage(index map[string][]int, number int, source string) {
	start := 0
	for end, letter := range source {
		if unicode.IsLetter(letter) {
			continue
		}
		if end-start > 2 {
			word := stem(strings.ToLower(source[start:end]))
			if found := index[word]; len(found) == 0 || found[len(found)-1] != number {
				index[word] = append(found, number)
			}
		}
		start = end + 1
	}
}

func commonest(index map[string][]int) []string {
	var words []string
	for word := range index {
		words = append(words, word)
	}
	sort.Strings(words)
	sort.SliceStable(words, func(a, b int) bool { return len(index[words[a]]) > len(index[words[b]]) })
	return words[:5]
}

func main() {
	random := rand.New(rand.NewSource(1))
	index := map[string][]int{}
	var archive bytes.Buffer
	packer, err := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	check(err)
	for number := 0; number < pages; number++ {
		source := inventPage(random)
		check(layout.Execute(packer, renderPage(inventWord(random), source)))
		indexPage(index, number, source)
	}
	check(json.NewEncoder(packer).Encode(index))
	check(packer.Close())
	fmt.Printf("%x %v\n", sha256.Sum256(archive.Bytes()), commonest(index))
}
