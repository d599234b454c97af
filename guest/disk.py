"""Builds the guest's disk, from a Debian tree that is kept between runs."""

import os
import shutil
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path

from .settings import FILES, HOME, UID

AGENTS = Path(__file__).resolve().parent.parent / "crates/testkit/agents"
CLAUDE = AGENTS / "node_modules/.bin/claude"
# The link leads to Codex's script, whose native program is in a package beside it.
CODEX_SCOPE = (AGENTS / "node_modules/.bin/codex").resolve().parents[2]
CODEX = CODEX_SCOPE / "codex-linux-x64/vendor/x86_64-unknown-linux-musl"

SUITE = "bookworm"
PACKAGES = (
    "systemd,systemd-sysv,dbus,dbus-user-session,libpam-systemd,polkitd,udev,kmod,"
    "linux-image-cloud-amd64,openssh-server,python3,procps,git,libstdc++6"
)


@dataclass(frozen=True)
class Disk:
    """An image, with what it takes to boot it and to log in."""

    image: Path
    kernel: Path
    initrd: Path
    key: Path


def build(work: Path, binary: Path) -> Disk:
    work.mkdir(parents=True, exist_ok=True)
    debian = bootstrap(work)
    (kernel,), (initrd,) = debian.glob("boot/vmlinuz-*"), debian.glob("boot/initrd.img-*")
    disk = Disk(work / "disk.img", kernel, initrd, work / "key")
    if not disk.key.exists():
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "guest", "-f", disk.key)
    root = work / "root"
    remove(root)
    run("cp", "--archive", "--reflink=auto", debian, root)
    install_programs(root, binary)
    configure(root, disk.key.with_suffix(".pub").read_text())
    make_image(root, disk.image)
    remove(root)
    return disk


def bootstrap(work: Path) -> Path:
    debian = work / f"{SUITE}-{zlib.crc32(PACKAGES.encode()):08x}"
    if not debian.exists():
        partial, log = work / "partial", work / "debootstrap.log"
        print(f"Installing Debian, once; see {log}", flush=True)
        remove(partial)
        # Its mounts then end with it, even if it is interrupted.
        command = ["unshare", "--mount", "debootstrap", "--variant=minbase"]
        command += [f"--include={PACKAGES}", SUITE, str(partial)]
        with log.open("w") as output:
            subprocess.run(command, stdout=output, stderr=output, check=True)
        partial.rename(debian)
    return debian


def install_programs(root: Path, binary: Path) -> None:
    programs = root / "usr/local/bin"
    shutil.copy(binary, programs / "rekindle")
    shutil.copy(CLAUDE, programs / "claude")
    shutil.copytree(CODEX, root / "opt/codex")
    (programs / "codex").symlink_to("/opt/codex/bin/codex")
    shutil.copytree(AGENTS / "mock_model", root / "opt/mock_model")


def configure(root: Path, public_key: str) -> None:
    run("chroot", root, "useradd", "--create-home", f"--uid={UID}", "--shell=/bin/bash", "dev")
    keys = {f"{home}/.ssh/authorized_keys": public_key for home in ("/root", HOME)}
    for name, text in (FILES | keys).items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        # A link to an absolute path would lead out of the tree.
        path.unlink(missing_ok=True)
        path.write_text(text)
    (root / "usr/local/bin/as-dev").chmod(0o755)
    run("chroot", root, "chown", "--recursive", "dev:dev", HOME)
    run("chroot", root, "systemctl", "--quiet", "enable", "mock-model", "systemd-networkd")
    # Housekeeping slows a boot, and may sync the disk at any moment.
    run("chroot", root, "systemctl", "--quiet", "mask", "e2scrub_reap", "timers.target")


def make_image(root: Path, image: Path) -> None:
    image.unlink(missing_ok=True)
    # Tables that were left for later would have the guest writing to its disk during the run.
    eager = "lazy_itable_init=0,lazy_journal_init=0"
    with image.open("wb") as file:
        file.truncate(4 << 30)
        run("mke2fs", "-q", "-t", "ext4", "-E", eager, "-d", root, image)
        # The guest's first sync would otherwise wait for the whole image.
        os.fsync(file.fileno())


def remove(tree: Path) -> None:
    run("rm", "--recursive", "--force", "--one-file-system", tree)


def run(*argv: str | Path) -> None:
    subprocess.run(argv, check=True)
