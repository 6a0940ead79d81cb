"""Run as a script in a new network namespace: `loopback_only.py CHANNEL PORT COMMAND...`

It brings loopback up, passes a listening socket out over the descriptor CHANNEL, and becomes the
command. The test serves the model on that socket, which is all that the command can reach.
"""

import fcntl
import os
import socket
import struct
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def main(channel, port, *command):
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
    with (
        socket.create_server(("127.0.0.1", int(port))) as listener,
        socket.socket(fileno=int(channel)) as parent,
    ):
        socket.send_fds(parent, [b"listening"], [listener.fileno()])
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
