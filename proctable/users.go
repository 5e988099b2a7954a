package proctable

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/text"
)

// userNames asks no directory service, which could hang.
var userNames = sync.OnceValue(func() map[int]string {
	const most = 4 << 20
	names := map[int]string{}
	if own := os.Getenv("USER"); own != "" && os.Geteuid() != 0 { // as on macOS, where the file lacks people
		names[os.Geteuid()] = text.Clean(own)
	}
	table, _, _ := files.Read("/etc/passwd", most)
	for _, line := range slices.Backward(strings.Split(string(table), "\n")) { // the first entry wins
		if fields := strings.Split(line, ":"); len(fields) > 2 {
			if uid, err := strconv.Atoi(fields[2]); err == nil {
				names[uid] = text.Clean(fields[0])
			}
		}
	}
	return names
})

// UserName returns a user's name, or else the number. It is empty for an unknown user, whose uid is negative.
func UserName(uid int) string {
	if name, known := userNames()[uid]; known || uid < 0 {
		return name
	}
	return strconv.Itoa(uid)
}
