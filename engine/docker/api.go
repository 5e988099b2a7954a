package docker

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
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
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
	}
	if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusNotModified {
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
	}
	if err != nil {
		return err
	}
	if version := response.Header.Get("Api-Version"); apiVersion().MatchString(version) {
		a.prefix.Store(new("/v" + version))
	}
	return response.Body.Close()
}

func (a *api) list(ctx context.Context) (states map[string]string, err error) {
	var listed []struct{ ID, State string }
	notEnded := url.QueryEscape(`{"status":["created","running","paused"]}`)
	err = a.call(ctx, http.MethodGet, "/containers/json?all=1&filters="+notEnded, &listed)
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

// usage leaves the page cache out of the memory, as `docker stats` does.
func (a *api) usage(ctx context.Context, id string) (model.ContainerUsage, error) {
	var stats struct {
		Memory struct {
			Usage int64
			Stats map[string]int64
		} `json:"memory_stats"`
		CPU struct {
			Usage struct {
				Total time.Duration `json:"total_usage"`
			} `json:"cpu_usage"`
		} `json:"cpu_stats"`
		Networks map[string]struct {
			Sent     uint64 `json:"tx_bytes"`
			Received uint64 `json:"rx_bytes"`
		}
		Disks struct {
			Bytes []struct {
				Op    string
				Value uint64
			} `json:"io_service_bytes_recursive"`
		} `json:"blkio_stats"`
	}
	err := a.call(ctx, http.MethodGet, "/containers/"+id+"/stats?stream=false&one-shot=true", &stats)
	cache := cmp.Or(stats.Memory.Stats["inactive_file"], stats.Memory.Stats["total_inactive_file"])
	usage := model.ContainerUsage{Memory: max(stats.Memory.Usage-cache, 0), CPU: stats.CPU.Usage.Total}
	for _, network := range stats.Networks {
		usage.Sent += network.Sent
		usage.Received += network.Received
	}
	for _, count := range stats.Disks.Bytes {
		if strings.EqualFold(count.Op, "write") {
			usage.Written += count.Value
		}
	}
	return usage, err
}

func (a *api) time(ctx context.Context) (time.Time, error) {
	var info struct{ SystemTime time.Time }
	err := a.call(ctx, http.MethodGet, "/info", &info)
	return info.SystemTime, err
}

func (a *api) exec(ctx context.Context, id string) (_ model.Exec, runs bool) {
	var told struct {
		Running       bool
		PID           int
		ProcessConfig struct {
			Entrypoint string
			Arguments  []string
		}
	}
	err := a.call(ctx, http.MethodGet, "/exec/"+id+"/json", &told)
	argv := append([]string{told.ProcessConfig.Entrypoint}, told.ProcessConfig.Arguments...)
	return model.Exec{Argv: argv, PID: told.PID}, err == nil && told.Running
}

func (a *api) stop(ctx context.Context, id string, seconds int) error {
	if seconds == 0 {
		return a.call(ctx, http.MethodPost, "/containers/"+id+"/kill", nil)
	}
	return a.call(ctx, http.MethodPost, "/containers/"+id+"/stop?t="+strconv.Itoa(seconds), nil)
}

// listen tells of these actions on any container, until the stream breaks. It calls begun once nothing can be missed.
func (a *api) listen(ctx context.Context, since time.Time, actions []string, begun func(), heard func(action, id string)) error {
	filters, _ := json.Marshal(map[string][]string{"type": {"container", "network"}, "event": actions})
	query := url.Values{"since": {strconv.FormatInt(since.Unix(), 10)}, "filters": {string(filters)}}
	go begun() // Podman sends no header until its first event
	response, err := a.send(ctx, http.MethodGet, *a.prefix.Load()+"/events?"+query.Encode())
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	bounded := &io.LimitedReader{R: response.Body}
	for stream := json.NewDecoder(bounded); ; {
		var event struct {
			Type, Action string
			Actor        struct {
				ID         string
				Attributes map[string]string
			}
		}
		bounded.N = mostBytes
		if err := stream.Decode(&event); err != nil {
			return err
		}
		id := event.Actor.ID
		if event.Type == "network" {
			id = event.Actor.Attributes["container"]
		}
		if id != "" && slices.Contains(actions, event.Action) {
			heard(event.Action, id)
		}
	}
}
