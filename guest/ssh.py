"""One login to the guest, which carries any number of commands."""

import subprocess
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Self

from .errors import GuestError
from .waiting import PATIENCE_SECONDS, until

PORT = 2222
# A child that starts with these words cannot outlive the run, however that ends.
TIED = ["setpriv", "--pdeathsig=KILL"]


class Login:
    def __init__(self, user: str, key: Path, qemu: subprocess.Popen[bytes]) -> None:
        self.socket = key.with_name(f"{user}.socket")
        self.socket.unlink(missing_ok=True)
        # The socket is named from its directory, since its whole path may be too long for one.
        self.ssh = ["ssh", "-F", "none", "-S", self.socket.name, f"{user}@127.0.0.1"]
        self.master = self.connect(key, qemu)

        def is_connected() -> bool:
            if qemu.poll() is not None:
                raise GuestError(f"qemu ended with status {qemu.returncode}")
            if self.master.poll() is not None:
                self.master = self.connect(key, qemu)
            return self.socket.exists()

        until(f"{user} to be let in", is_connected, pause=0.1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def connect(self, key: Path, qemu: subprocess.Popen[bytes]) -> subprocess.Popen[bytes]:
        argv = [*TIED, "nsenter", f"--target={qemu.pid}", "--net", *self.ssh]
        argv += ["-q", "-M", "-N", "-p", str(PORT), "-i", key.name]
        argv += ["-oBatchMode=yes", "-oIdentitiesOnly=yes", "-oConnectTimeout=5"]
        argv += ["-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"]
        return subprocess.Popen(argv, cwd=self.socket.parent, stdin=DEVNULL, stderr=DEVNULL)

    def close(self) -> None:
        self.master.terminate()
        self.master.wait()

    def start(self, command: str) -> subprocess.Popen[str]:
        # If the login were gone, ssh would otherwise try the host's own port.
        argv = [*self.ssh, "-oProxyCommand=false", command]
        return subprocess.Popen(
            argv, cwd=self.socket.parent, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, errors="replace"
        )

    def run(self, command: str) -> str:
        with self.start(command) as client:
            try:
                output, complaint = client.communicate(timeout=2 * PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                client.kill()
                raise GuestError(f"`{command}` hung") from None
        if client.returncode != 0:
            said = (complaint or output).strip()
            raise GuestError(f"`{command}` ended with status {client.returncode}: {said}")
        return output

    def succeeds(self, command: str) -> bool:
        return self.run(f"if {{ {command}; }} >/dev/null 2>&1; then echo yes; fi") == "yes\n"
