"""Serves the real Docker on another socket, and changes its answers."""

import argparse
import datetime
import re
import socket
import socketserver
import threading

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("socket")
parser.add_argument("--break", dest="broken", help="the id of a container that cannot be inspected")
parser.add_argument("--ahead", type=float, default=0, help="how many seconds the engine's clock is ahead")
parser.add_argument("--mount-prefix", default="", help="what comes before the source of each mount")
options = parser.parse_args()


def shift(stamp: re.Match[bytes]) -> bytes:
    moved = datetime.datetime.fromisoformat(stamp[0].decode()) + datetime.timedelta(seconds=options.ahead)
    return moved.isoformat().encode()


def rewrite(answer: bytes) -> bytes:
    answer = re.sub(rb"(?<=\")2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d", shift, answer)
    answer = answer.replace(b'"Source":"', b'"Source":"' + options.mount_prefix.encode())
    return re.sub(rb"Content-Length: \d+\r\n", b"", answer)


def copy(source: socket.socket, sink: socket.socket) -> None:
    while chunk := source.recv(1 << 16):
        sink.sendall(chunk)
    sink.shutdown(socket.SHUT_WR)


class Handler(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        request: bytes = self.request.recv(1 << 16)
        # agtree makes one request on each connection, and the docker command several.
        is_agtrees = b"Host: engine" in request
        if is_agtrees and f"/containers/{options.broken}/json".encode() in request:
            self.request.sendall(b'HTTP/1.0 500 Broken\r\n\r\n{"message": "RWLayer of container is unexpectedly nil"}')
            return
        with socket.socket(socket.AF_UNIX) as engine:
            engine.connect("/run/docker.sock")
            if is_agtrees and b"/events" not in request:
                engine.sendall(request.replace(b"HTTP/1.1", b"HTTP/1.0", 1))  # for an answer that is not in chunks
                self.request.sendall(rewrite(engine.makefile("rb").read()))
                return
            engine.sendall(request)
            threading.Thread(target=copy, args=(self.request, engine), daemon=True).start()
            copy(engine, self.request)


socketserver.ThreadingUnixStreamServer(options.socket, Handler).serve_forever()
