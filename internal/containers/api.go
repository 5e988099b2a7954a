package containers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/text"
)

// mostBytes bounds one answer of an engine.
const mostBytes = 16 << 20

// errGone means that the engine no longer has a container.
var errGone = errors.New("no such container")

var apiVersion = text.Pattern(`^\d+\.\d+$`)

// api speaks the Docker Engine API on a local socket. Podman's service speaks it too.
type api struct {
	client *http.Client
	// prefix has the version that the engine has named, since one drops old versions and refuses new ones.
	prefix atomic.Pointer[string]
}

func newAPI(socket string) *api {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	a := &api{client: &http.Client{
		Transport:     &http.Transport{DialContext: dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	a.prefix.Store(new(""))
	return a
}

func (a *api) send(ctx context.Context, method, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://engine"+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := a.client.Do(request)
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return nil, failure.Err
	} else if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusNotModified {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotFound {
		return nil, errGone
	}
	var complaint struct{ Message string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&complaint)
	return nil, fmt.Errorf("%.200s", cmp.Or(complaint.Message, response.Status))
}

func (a *api) call(ctx context.Context, method, path string, answer any) error {
	response, err := a.send(ctx, method, *a.prefix.Load()+path)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if answer == nil {
		return nil
	}
	return json.NewDecoder(io.LimitReader(response.Body, mostBytes)).Decode(answer)
}

func (a *api) ping(ctx context.Context) error {
	response, err := a.send(ctx, http.MethodGet, "/_ping")
	if errors.Is(err, errGone) {
		return nil // it has answered, and takes paths without a version
	} else if err != nil {
		return err
	}
	if version := response.Header.Get("Api-Version"); apiVersion().MatchString(version) {
		a.prefix.Store(new("/v" + version))
	}
	return response.Body.Close()
}

func (a *api) list(ctx context.Context) (states map[string]string, err error) {
	var listed []struct{ ID, State string }
	err = a.call(ctx, http.MethodGet, "/containers/json?all=1&filters="+url.QueryEscape(`{"status":["created","running","paused"]}`), &listed)
	states = map[string]string{}
	for _, c := range listed {
		states[c.ID] = c.State
	}
	return states, err
}

func (a *api) inspect(ctx context.Context, id string) (i inspection, err error) {
	err = a.call(ctx, http.MethodGet, "/containers/"+id+"/json", &i)
	return i, err
}

// memory leaves out the page cache, as `docker stats` does.
func (a *api) memory(ctx context.Context, id string) int64 {
	var stats struct {
		Memory struct {
			Usage int64
			Stats map[string]int64
		} `json:"memory_stats"`
	}
	_ = a.call(ctx, http.MethodGet, "/containers/"+id+"/stats?stream=false&one-shot=true", &stats)
	return max(stats.Memory.Usage-cmp.Or(stats.Memory.Stats["inactive_file"], stats.Memory.Stats["total_inactive_file"]), 0)
}

func (a *api) stop(ctx context.Context, id string, seconds int) error {
	if seconds == 0 {
		return a.call(ctx, http.MethodPost, "/containers/"+id+"/kill", nil)
	}
	return a.call(ctx, http.MethodPost, "/containers/"+id+"/stop?t="+strconv.Itoa(seconds), nil)
}

// listen tells of each change to a container until the stream breaks. It calls begun once nothing can be missed.
func (a *api) listen(ctx context.Context, begun func(), heard func(action, id string)) error {
	const filters = `{"type":["container"],"event":["create","start","die","destroy","remove","rename","update"]}`
	go begun() // Podman sends no header until its first event
	response, err := a.send(ctx, http.MethodGet, *a.prefix.Load()+"/events?since="+strconv.FormatInt(time.Now().Unix(), 10)+"&filters="+url.QueryEscape(filters))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	bounded := &io.LimitedReader{R: response.Body}
	for stream := json.NewDecoder(bounded); ; {
		var event struct {
			Type, Action string
			Actor        struct{ ID string }
		}
		bounded.N = mostBytes
		if err := stream.Decode(&event); err != nil {
			return err
		} else if event.Type == "container" && !strings.HasPrefix(event.Action, "exec") {
			heard(event.Action, event.Actor.ID)
		}
	}
}
