"""Runs a command in a network namespace that has only loopback, where it still reaches the test's servers."""

import fcntl
import os
import selectors
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
UNSHARE = ["unshare", "--map-root-user", "--net"]


def obstacle():
    """Why this machine cannot do that, or empty text."""
    return subprocess.run([*UNSHARE, "true"], capture_output=True, text=True, check=False).stderr.strip()


def run_with_loopback_only(command, servers, output, **options):
    """Each of the socketserver `servers` also listens in there, on its own port. Returns the exit status."""
    ours, theirs = socket.socketpair()
    ports = ",".join(str(server.server_port) for server in servers)
    inside = [sys.executable, "-IS", __file__, str(theirs.fileno()), ports, *command]
    streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "pass_fds": [theirs.fileno()]}
    with ours, subprocess.Popen([*UNSHARE, *inside], **streams, **options) as process:
        theirs.close()
        listeners = [socket.socket(fileno=each) for each in socket.recv_fds(ours, 1, len(servers))[1]]
        try:
            with selectors.DefaultSelector() as selector:
                for listener, server in zip(listeners, servers, strict=True):
                    selector.register(listener, selectors.EVENT_READ, server)
                while process.poll() is None:
                    for key, _ in selector.select(0.02):
                        key.data.process_request(*key.fileobj.accept())
        finally:
            process.kill()
            for listener in listeners:
                listener.close()
    return process.returncode


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the namespace has another interface"
    fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
    sockets = [socket.create_server(("127.0.0.1", int(port))) for port in sys.argv[2].split(",")]
    with socket.socket(fileno=int(sys.argv[1])) as channel:
        socket.send_fds(channel, [b"."], [each.fileno() for each in sockets])
    os.execvp(sys.argv[3], sys.argv[3:])
