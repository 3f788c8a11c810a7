package standin

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheOfficialSDKAcceptsTheJevServer(t *testing.T) {
	const packageMissing = 77
	server := Jev(t)
	for _, status := range []int{402, 451, 422, 429, 529} {
		server.Fail(status, 1)
	}
	cmd := exec.CommandContext(t.Context(), "node", "testdata/typesafe.js", server.URL, server.Key)
	cmd.Env = []string{"NODE_PATH=" + os.Getenv("NODE_PATH")}
	output, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) || cmd.ProcessState.ExitCode() == packageMissing {
		t.Skip("node is missing or @typesafe-ai/sdk is not in NODE_PATH; .ci/run installs both")
	}
	if err != nil || len(server.Requests()) != 9 {
		t.Fatalf("%v after %d requests\n%s", err, len(server.Requests()), output)
	}
}

func TestRequestsAreHeldToTheSchemas(t *testing.T) {
	jev, chat := Jev(t), OpenAI(t)
	asking := func(question string) string {
		return `{"model":"jev-latest","state":"s","questions":{"q":` + question + `}}`
	}
	chatting := func(more string) string {
		return `{"model":"standin-chat","messages":[{"role":"user","content":"hello"}]` + more + `}`
	}
	for _, c := range []struct {
		server *Server
		body   string
		want   int
	}{
		{jev, asking(`{"type":"noul","instructions":"?"}`), 200},
		{jev, `{"model":"jev-latest","state":null,"questions":{"q":{"type":"noul"}}}`, 422},
		{jev, `{"state":"s","questions":{"q":{"type":"noul"}}}`, 422},
		{jev, `{"model":"jev-latest","state":"s","questions":{}}`, 422},
		{jev, asking(`{"type":"choice","criteria":["a"]}`), 422},
		{jev, asking(`{"type":"choice","criteria":{"a":1}}`), 422},
		{jev, asking(`{"type":"noul","criteria":{"yes":"a"}}`), 422},
		{jev, asking(`{"type":"score","criteria":["a",null]}`), 422},
		{jev, asking(`{"type":"score","criteria":[` + strings.Repeat(`"a",`, 10) + `"a"]}`), 400},
		{jev, asking(`{"type":"essay"}`), 400},
		{jev, asking(`{"type":"noul","instructions":"` + strings.Repeat("x", 60_000) + `"}`), 400},
		{chat, chatting(""), 200},
		{chat, chatting(`,"unheard_of":1`), 400},
		{chat, chatting(`,"response_format":{"type":"json_object"}`), 400},
		{chat, chatting(`,"response_format":{"type":"json_schema","json_schema":{"name":"n","strict":true,"schema":{"type":"object"}}}`), 400},
		{chat, `{"model":"standin-chat","messages":[]}`, 400},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, strings.TrimSuffix(c.server.URL, "/v1")+c.server.api.askPath, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header = http.Header{"Authorization": {"Bearer " + c.server.Key}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%.150s gets %d, want %d", c.body, response.StatusCode, c.want)
		}
	}
}
