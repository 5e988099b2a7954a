package proctable

import (
	"net/netip"
	"slices"
	"time"
)

// Clients returns who is connected to each process that the latest call of Ports
// found listening, on TCP or on a Unix socket. Those processes are searched for
// a connection's other end first, and the rest of the table for at most so long.
func (r *Reader) Clients(s *Snapshot, patience time.Duration) map[ID][]Client {
	// A server that has not run has accepted nobody. Those who wait for it, or have left, show a little later.
	const rereadEvery = 4
	c := &r.ports
	if s.Refreshed && c.clients != nil && c.serversRan < c.asked && r.round-c.asked < rereadEvery {
		return c.clients
	}
	servers := map[listener][]ID{}
	for id, h := range c.held {
		for _, inode := range h.inodes {
			if l, ok := c.listeners[inode]; ok {
				servers[l] = append(servers[l], id)
			}
		}
	}
	connections := c.connections(servers)
	c.findOwners(s, connections, time.Now().Add(patience))
	clients := map[ID][]Client{}
	for _, conn := range connections {
		client := Client{ID: c.owners[conn.client], Address: conn.address}
		for _, id := range servers[conn.to] {
			if !slices.Contains(clients[id], client) {
				clients[id] = append(clients[id], client)
			}
		}
	}
	c.clients, c.asked = clients, r.round
	return clients
}

// connection is to a listener, from a socket of this machine or else from an address.
type connection struct {
	to      listener
	client  uint64
	address string
}

func (c *portCache) connections(servers map[listener][]ID) (found []connection) {
	var tcp, local bool
	for l := range servers {
		tcp, local = tcp || l.port != 0, local || l.port == 0
	}
	if local { // an accepted socket bears the name of its listener
		_ = eachUnix(tcpEstablished, 0, c.buffer, func(s unixSocket) {
			if to := (listener{name: s.name}); s.peer != 0 && servers[to] != nil {
				found = append(found, connection{to: to, client: s.peer})
			}
		})
	}
	if !tcp {
		return found
	}
	var accepted []tcpSocket
	dialled := map[[2]netip.AddrPort]uint64{}
	_ = eachTCP(tcpEstablished, c.buffer, func(s tcpSocket) {
		if servers[listener{port: int(s.local.Port())}] != nil {
			accepted = append(accepted, s)
		} else if servers[listener{port: int(s.remote.Port())}] != nil {
			dialled[[2]netip.AddrPort{s.remote, s.local}] = s.inode
		}
	})
	for _, s := range accepted {
		conn := connection{to: listener{port: int(s.local.Port())}, client: dialled[[2]netip.AddrPort{s.local, s.remote}]}
		if conn.client == 0 {
			conn.address = s.remote.Addr().String()
		}
		found = append(found, conn)
	}
	return found
}

// findOwners searches once for the process behind each new connection.
func (c *portCache) findOwners(s *Snapshot, connections []connection, deadline time.Time) {
	owners, wanted := map[uint64]ID{}, map[uint64]bool{}
	for _, conn := range connections {
		id, searched := c.owners[conn.client]
		if owners[conn.client] = id; !searched && conn.client != 0 {
			wanted[conn.client] = true
		}
	}
	c.owners = owners
	for _, inner := range []bool{true, false} {
		for i := len(s.Processes) - 1; i >= 0 && len(wanted) > 0 && (inner || time.Now().Before(deadline)); i-- {
			p := &s.Processes[i]
			if _, held := c.held[p.ID]; held != inner || p.Kernel {
				continue
			}
			eachDescriptor(p.PID, c.buffer, func(link []byte) {
				if inode := bracketed(link, "socket:["); wanted[inode] {
					owners[inode] = p.ID
					delete(wanted, inode)
				}
			})
		}
	}
}
