package proctable

// InetSockets returns those of this network that have a holder which can be read, in pid order. It is never nil.
func InetSockets(s *Snapshot) []InetSocket {
	buffer, byInode := make([]byte, 32<<10), map[uint64]InetSocket{}
	add := func(socket tcpSocket, isUDP bool) {
		byInode[socket.inode] = InetSocket{
			LocalPort: int(socket.local.Port()), RemotePort: int(socket.remote.Port()), IsUDP: isUDP, IsV6: socket.local.Addr().Is6(),
			Listens: socket.state == tcpListen, IsEstablished: socket.state == tcpEstablished,
		}
	}
	if eachTCP(anyState, buffer, func(socket tcpSocket) { add(socket, false) }) != nil {
		for _, socket := range readInetTables("/proc/net/tcp") {
			add(socket, false)
		}
	}
	for _, socket := range readInetTables("/proc/net/udp") {
		add(socket, true)
	}
	delete(byInode, 0)

	held := []InetSocket{}
	for i := 0; i < len(s.Processes) && len(byInode) > 0; i++ {
		pid := s.Processes[i].PID
		eachDescriptor(pid, buffer, func(link []byte) {
			if socket, isInet := byInode[bracketed(link, "socket:[")]; isInet {
				socket.PID = pid
				held = append(held, socket)
			}
		})
	}
	return held
}
