"""The guest's power switch: qemu, in a network namespace that has only loopback."""

import os
import subprocess
import time
from subprocess import DEVNULL
from typing import Self

from .disk import Disk
from .ssh import PORT, TIED, Login
from .waiting import until

QEMU = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot"]
QEMU += ["-cpu", "max", "-smp", "2", "-m", "3072"]
OFFLINE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
KVM_TRIAL_SECONDS = 15


def kvm_works(disk: Disk) -> bool:
    """A nested /dev/kvm may open and yet run nothing, so a kernel has to get as far as its root."""
    argv = [*TIED, *OFFLINE, *QEMU, "-accel", "kvm", "-serial", "stdio"]
    argv += ["-kernel", str(disk.kernel), "-append", "console=ttyS0 panic=-1"]
    try:
        trial = subprocess.run(
            argv, stdin=DEVNULL, capture_output=True, timeout=KVM_TRIAL_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root" in trial.stdout


class Machine:
    qemu: subprocess.Popen[bytes]
    root: Login

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.kvm = kvm_works(disk)
        self.powered_at = 0.0

    def __enter__(self) -> Self:
        self.power_on()
        return self

    def __exit__(self, *_: object) -> None:
        self.cut_power()

    def power_on(self) -> None:
        disk = self.disk
        argv = [*TIED, *OFFLINE, *QEMU, "-accel", "kvm" if self.kvm else "tcg"]
        argv += ["-kernel", str(disk.kernel), "-initrd", str(disk.initrd)]
        argv += ["-append", "root=/dev/vda rw console=ttyS0 mitigations=off"]
        # With a raw image and this mode, what the guest has written outlives qemu in the host's
        # cache, and a flush takes as long as the host's. Only the guest's own cache is lost.
        argv += ["-drive", f"file={disk.image.name},format=raw,if=virtio,cache=writeback"]
        argv += ["-nic", f"user,model=virtio,restrict=on,hostfwd=tcp:127.0.0.1:{PORT}-:22"]
        argv += ["-serial", "file:console.log"]
        self.powered_at = time.monotonic()
        self.qemu = subprocess.Popen(argv, cwd=disk.image.parent, stdin=DEVNULL)
        # Until then, ssh would join the host's network instead of the guest's.
        until("qemu's network namespace", self.is_offline, pause=0.01)
        self.root = self.log_in("root")

    def is_offline(self) -> bool:
        return not os.path.samefile(f"/proc/{self.qemu.pid}/ns/net", "/proc/self/ns/net")

    def log_in(self, user: str) -> Login:
        return Login(user, self.disk.key, self.qemu)

    def cut_power(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        self.root.close()

    def shut_down(self) -> None:
        """Ask for a reboot. qemu ends where the guest would reset, so every boot starts alike."""
        with self.root.start("systemctl reboot") as client:
            try:
                until("the guest to shut down", lambda: self.qemu.poll() is not None)
            finally:
                client.kill()
        self.root.close()

    def uptime(self) -> float:
        return time.monotonic() - self.powered_at
