//go:build !linux

package proctable

// InetSockets returns the TCP listeners and open connections of the processes that can be read, in pid order. It is never nil.
func InetSockets(s *Snapshot) []InetSocket {
	descriptors, held := NewDescriptors(), []InetSocket{}
	for i := range s.Processes {
		for _, c := range descriptors.Channels(s, &s.Processes[i]) {
			socket := InetSocket{PID: s.Processes[i].PID, LocalPort: c.Port, Listens: c.Kind == Listener, IsEstablished: c.Kind != Listener}
			if c.Kind == Dialled {
				socket.LocalPort, socket.RemotePort = 0, c.Port
			}
			if c.Port != 0 && c.Kind != Datagram {
				held = append(held, socket)
			}
		}
	}
	return held
}
