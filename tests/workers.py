"""Runs `resine ARGUMENTS...` as two workers. Linux only.

TensorFlow's workers listen on every interface, so they get a network that has only loopback.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

ISOLATED = "--isolated"

if __name__ == "__main__" and sys.argv[1] != ISOLATED:
    again = [sys.executable, __file__, ISOLATED, *sys.argv[1:]]
    os.execvp("unshare", ["unshare", "--map-root-user", "--net", *again])
elif __name__ == "__main__":
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    cluster = {"worker": ["127.0.0.1:23456", "127.0.0.1:23457"]}
    direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    workers = [
        subprocess.Popen(
            [sys.executable, "-m", "resine", *sys.argv[2:]],
            env=direct
            | {
                "TF_CONFIG": json.dumps(
                    {"cluster": cluster, "task": {"type": "worker", "index": i}}
                )
            },
        )
        for i in range(2)
    ]
    sys.exit(max(abs(worker.wait()) for worker in workers))
