"""Runs a command in a network namespace that has only loopback, where it still reaches the test's servers."""

import fcntl
import os
import selectors
import socket
import struct
import subprocess
import sys
import threading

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


class IsolatedServer:
    """A server that runs in such a namespace, and that the test reaches through sockets made in there."""

    def __init__(self, command, **options):
        self.channel, theirs = socket.socketpair()
        self.lock = threading.Lock()
        inside = [sys.executable, "-IS", __file__, str(theirs.fileno()), "server", *command]
        with theirs:
            self.process = subprocess.Popen([*UNSHARE, *inside], pass_fds=[theirs.fileno()], **options)

    def connect(self, port):
        with self.lock:
            self.channel.send(b".")
            [descriptor] = socket.recv_fds(self.channel, 1, 1)[1]
        connection = socket.socket(fileno=descriptor)
        try:
            connection.connect(("127.0.0.1", port))
        except OSError:
            connection.close()
            raise
        return connection

    def stop(self):
        self.channel.close()
        self.process.wait()


def hand_out_sockets(channel, command):
    """The server ends with the channel, even if the test is killed."""
    with subprocess.Popen(command) as server:
        try:
            while channel.recv(1):
                with socket.socket() as fresh:
                    socket.send_fds(channel, [b"."], [fresh.fileno()])
        finally:
            server.kill()


def hand_over_listeners(channel, ports, command):
    sockets = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",") if port]
    socket.send_fds(channel, [b"."], [each.fileno() for each in sockets])
    channel.close()
    os.execvp(command[0], command)


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the namespace has another interface"
    fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
    if sys.argv[2] == "server":
        hand_out_sockets(socket.socket(fileno=int(sys.argv[1])), sys.argv[3:])
    else:
        hand_over_listeners(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], sys.argv[3:])
