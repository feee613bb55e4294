#!/usr/bin/env python3
"""Run a command on a Flink that listens on loopback only. Needs Java 17 and Maven.

    scripts/flink/flink.py gramtune run TASK --out DIR
    scripts/flink/flink.py --cluster gramtune run TASK --out DIR

The command gets Beam's options for Flink, with parallelism 2, after its own. With no command,
this only fetches the jars into .tools/flink.
"""

import argparse
import hashlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

POM = Path(__file__).resolve().with_name("pom.xml")
TOOLS = POM.parents[2] / ".tools" / "flink"
LOOPBACK = "127.0.0.1"
PARALLELISM = 2
START_SECONDS = 300

JOB_SERVER = "org.apache.beam.runners.flink.FlinkJobServerDriver"
JOB_MANAGER = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"
TASK_MANAGER = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner"
OPENED = ("lang", "net", "nio", "util", "util.concurrent.atomic")
JAVA = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"]
JAVA += [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED]

ADDRESSES = (
    "jobmanager.rpc.address jobmanager.bind-host taskmanager.host taskmanager.bind-host "
    "rest.address rest.bind-address"
)
CLUSTER = {
    # Flink's own start scripts would work these sizes out.
    "taskmanager.cpu.cores": 1,
    "taskmanager.memory.task.heap.size": "512m",
    "taskmanager.memory.task.off-heap.size": "128m",
    "taskmanager.memory.framework.heap.size": "128m",
    "taskmanager.memory.framework.off-heap.size": "128m",
    "taskmanager.memory.managed.size": "256m",
    "taskmanager.memory.network.min": "64m",
    "taskmanager.memory.network.max": "64m",
    "taskmanager.memory.jvm-metaspace.size": "256m",
    "taskmanager.memory.jvm-overhead.min": "192m",
    "taskmanager.memory.jvm-overhead.max": "192m",
    # Each of the job's many outputs reserves this many. The default, 512, would use them all up.
    "taskmanager.network.sort-shuffle.min-buffers": 16,
    # Either task manager can take the whole job over from the other.
    "taskmanager.numberOfTaskSlots": PARALLELISM,
    "taskmanager.load-balance.mode": "SLOTS",
    "heartbeat.interval": "2s",
    "restart-strategy.type": "fixed-delay",
    "restart-strategy.fixed-delay.attempts": 5,
    "restart-strategy.fixed-delay.delay": "5s",
}


def fetch_jars() -> Path:
    folder = TOOLS / hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        maven = ["mvn", "-B", "-q", "-f", str(POM), "dependency:copy-dependencies"]
        subprocess.run([*maven, f"-DoutputDirectory={partial}"], stdout=sys.stderr, check=True)
        partial.rename(folder)
    return folder


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as server:
        return int(server.getsockname()[1])


class Servers(ExitStack):
    """Java processes that share a configuration, and end together."""

    def __init__(self, jars: Path, folder: Path, settings: dict[str, object]) -> None:
        super().__init__()
        self.jars, self.folder = jars, folder
        settings = dict.fromkeys(ADDRESSES.split(), LOOPBACK) | settings
        settings |= {"io.tmp.dirs": str(folder)}
        (folder / "config.yaml").write_text(json.dumps(settings))

    def start(self, name: str, main: str, *arguments: object, port: int | None = None) -> int:
        """Start a server, wait until it listens on `port`, and return its process ID."""
        log = self.folder / f"{name}.log"
        java = [*JAVA, f"-Djava.io.tmpdir={self.folder}", "-cp", f"{self.jars}/*"]
        java += [str(POM.with_name("OnLoopback.java")), main]
        # NO_GCE_CHECK keeps Beam's Google libraries from looking for a metadata server.
        environment = os.environ | {"FLINK_CONF_DIR": str(self.folder), "NO_GCE_CHECK": "true"}
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*java, *map(str, arguments)], env=environment, stdout=output, stderr=output
            )
        self.enter_context(process)
        self.callback(process.kill)
        deadline = time.monotonic() + START_SECONDS
        while port and not is_listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The {name} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.2)
        return process.pid


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def flink(jars: Path, folder: Path, cluster: bool) -> Iterator[list[str]]:
    """Start the servers, and give the Beam options that lead to them."""
    rest, job = free_port(), free_port()
    settings = {"rest.port": rest, "jobmanager.rpc.port": free_port()} | CLUSTER if cluster else {}
    master = f"{LOOPBACK}:{rest}" if cluster else "[local]"
    with Servers(jars, folder, settings) as servers:
        if cluster:
            servers.start("job-manager", JOB_MANAGER, "--configDir", folder, port=rest)
            for number in (1, 2):
                pid = servers.start(f"task-manager-{number}", TASK_MANAGER, "--configDir", folder)
                print(f"Task manager {number} is process {pid}.", file=sys.stderr)
        arguments = ["--job-host", LOOPBACK, "--job-port", job, "--artifact-port", 0]
        arguments += ["--expansion-port", 0, "--artifacts-dir", folder / "artifacts"]
        arguments += ["--flink-master", master, "--flink-conf-dir", folder]
        servers.start("job-server", JOB_SERVER, *arguments, port=job)
        yield [
            "--runner=FlinkRunner",
            f"--job_endpoint={LOOPBACK}:{job}",
            f"--flink_master={master}",
            f"--parallelism={PARALLELISM}",
        ]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cluster", action="store_true", help="two separate task managers")
    parser.add_argument("--logs", type=Path, help="a folder in which to keep the servers' logs")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    jars = fetch_jars()
    if not args.command:
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        folder = (args.logs or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        with flink(jars, folder, args.cluster) as options:
            return subprocess.call([*args.command, *options])
    return 130


if __name__ == "__main__":
    sys.exit(main())
