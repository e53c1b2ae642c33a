"""A sweep on a Ray cluster of its own, with a worker killed in mid-run. Ray listens widely: give it a namespace."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

file, out = sys.argv[1:]
os.environ |= {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_TMPDIR": tempfile.mkdtemp(),
}
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
head = [
    "start",
    "--head",
    "--port=6390",
    "--num-cpus=2",
    "--include-dashboard=false",
    "--object-store-memory=100000000",
]
subprocess.run([Path(sys.executable).with_name("ray"), *head, "--node-ip-address=127.0.0.1"], check=True)
sweep = subprocess.Popen(
    [sys.executable, "-m", "rohil", "sweep", file, "--out", out, "--ray", "127.0.0.1:6390", "--json"]
)
while sweep.poll() is None and not (started := list(Path(out).glob("*/*/state.safetensors"))):
    time.sleep(0.005)
for process in Path("/proc").glob("[0-9]*"):
    if process.exists() and str(started[0].parent).encode() in (process / "cmdline").read_bytes().split(b"\0"):
        os.kill(int((process / "stat").read_text().rpartition(")")[2].split()[1]), signal.SIGKILL)
sys.exit(sweep.wait())
