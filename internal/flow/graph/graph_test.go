package graph

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/seeded"
)

type fataler interface{ Fatal(...any) }

func pictureOf(t fataler, source string) *Picture {
	f, err := flow.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return New("</title>", f, nodes.Catalogue())
}

type group struct {
	Class  string   `xml:"class,attr"`
	Node   string   `xml:"data-node,attr"`
	From   string   `xml:"data-from,attr"`
	To     string   `xml:"data-to,attr"`
	Texts  []string `xml:"text"`
	Groups []group  `xml:"g"`
}

func groupsOf(t fataler, svg []byte) []group {
	var root group
	if err := xml.Unmarshal(svg, &root); err != nil {
		t.Fatal(err)
	}
	return root.Groups[0].Groups
}

// switches returns a flow in which each node has two ways on.
func switches(count int, targets func(node int) (int, int)) string {
	var written []string
	for i := range count {
		yes, no := targets(i)
		written = append(written, fmt.Sprintf(`"%d": {"type": "CONDITION_SWITCH", "label": %q, "branches": {"true": "%d", "false": "%d"}}`, i, strings.Repeat("宽", i%9), yes, no))
	}
	return `{"start_node_id": "0", "nodes": {` + strings.Join(written, ",") + "}}"
}

func TestPictureShowsEveryNodeAndReference(t *testing.T) {
	source, err := os.ReadFile("testdata/tangle.json")
	if err != nil {
		t.Fatal(err)
	}
	picture := pictureOf(t, string(source))
	var drawn []string
	for _, g := range groupsOf(t, picture.SVG()) {
		drawn = append(drawn, strings.Join(strings.Fields(g.Class+" "+g.Node+" "+g.From+" "+g.To), " "))
	}
	for _, want := range []string{
		"node open", "node wifi", "node unreachable old", "node unreachable older", "edge next tap again", "edge loop rows again",
		"edge retry again tap", "edge fork split sum", "edge yes tapped rows", "edge no ready ready", "edge no opened report",
	} {
		if !slices.Contains(drawn, want) {
			t.Errorf("%q is not among %q", want, drawn)
		}
	}
	for _, text := range []string{string(picture.SVG()), string(picture.Mermaid())} {
		if !strings.Contains(text, "nowhere ?") || strings.Contains(text, "hunter2") {
			t.Errorf("the dangling reference is not shown, or the password is:\n%s", text)
		}
	}
}

func TestNothingOverlapsAndEveryLaneLeadsToItsBox(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 25).Draw(t, "nodes")
		target := rapid.IntRange(0, count) // the last names no node
		picture := pictureOf(t, switches(count, func(int) (int, int) { return target.Draw(t, "true"), target.Draw(t, "false") }))
		l := layOut(picture)
		for _, r := range l.rows {
			edge := margin - 0.01
			for _, v := range r.vertices {
				if v.x-v.width/2 < edge || v.x+v.width/2 > l.width || v.height > r.bottom-r.top {
					t.Fatalf("%+v overlaps its neighbour or leaves its row", v)
				}
				edge = v.x + v.width/2
			}
		}
		for _, r := range l.routes {
			end := r.label
			for end.onward != nil {
				end = end.onward
			}
			if !slices.Contains(end.below, l.vertices[r.arrow.to]) {
				t.Fatalf("the arrow from %s does not reach %s", r.arrow.from.title, r.arrow.to.title)
			}
		}
		if svg := picture.SVG(); len(l.routes) != 2*count+1 || strings.Contains(string(svg), "NaN") || string(svg) != string(picture.SVG()) {
			t.Fatalf("%d arrows, or a picture that is broken or differs each time:\n%s", len(l.routes), svg)
		}
	})
}

func TestChineseIsAsWideAsItIsHigh(t *testing.T) {
	if got := textWidth("加入购物车，ＯＫ", 10); got != 80 {
		t.Errorf("8 wide characters take %v", got)
	}
}

func TestTextStaysText(t *testing.T) {
	mermaidBox := regexp.MustCompile(`(?m)^  n1\("([^"<>` + "`" + `%*$\n]*)<br/>LOG"\):::c\d$`)
	for _, text := range []string{`"><script>x</script>`, `]]>&amp;#35;`, "`**a**`", `a")-->b("`, "%%{init:{}}%%", "$$x$$", "end", "登录 '页'"} {
		key, _ := json.Marshal(text)
		picture := pictureOf(t, fmt.Sprintf(`{"start_node_id": %s, "nodes": {%[1]s: {"type": "ACTION_LOG", "description": "\u0000\u001b"}}}`, key))
		if !slices.ContainsFunc(groupsOf(t, picture.SVG()), func(g group) bool { return g.Node == text && g.Texts[0] == text }) {
			t.Errorf("%q is altered in\n%s", text, picture.SVG())
		}
		box := mermaidBox.FindStringSubmatch(string(picture.Mermaid()))
		if box == nil || html.UnescapeString(strings.ReplaceAll(box[1], "#", "&#")) != text {
			t.Errorf("%q is altered in\n%s", text, picture.Mermaid())
		}
	}
}

func tangled(i int) (int, int) { return (i + 1) % flow.MaxNodes, i * 7919 % flow.MaxNodes }

func TestLongestArrowsOfAHugeTangleNameTheirTarget(t *testing.T) {
	l := layOut(pictureOf(t, switches(flow.MaxNodes, tangled)))
	if len(l.lanes) > maxLaneVertices+2*flow.MaxNodes || !strings.HasPrefix(l.boxes[len(l.boxes)-1].title, "go to ") {
		t.Errorf("%d lane vertices, and the last box is %q", len(l.lanes), l.boxes[len(l.boxes)-1].title)
	}
}

func BenchmarkSVGOfTheLargestFlow(b *testing.B) {
	for name, targets := range map[string]func(int) (int, int){
		"one handler": func(i int) (int, int) { return i + 1, flow.MaxNodes - 1 },
		"tree":        func(i int) (int, int) { return 2*i + 1, 2*i + 2 },
		"tangle":      tangled,
	} {
		picture := pictureOf(b, switches(flow.MaxNodes, targets))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				picture.SVG()
			}
		})
	}
}
