#!/usr/bin/env python3
"""Installs the real agents, as the `[package]` table of each one's `mock.toml` describes them.

Every release gets a directory of its own under `installed`, and is installed only once. The pinned
releases' programs are linked in `node_modules/.bin`, and the others' in `installed/RELEASE`.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
FOLDERS = HERE.parent.parent / "agents/builtin"
INSTALLED = (HERE / "installed").resolve()
PINNED = (HERE / "node_modules").resolve() / ".bin"

# Several agents need a newer Node.js or Python than Debian 12 has.
RUNTIME_PACKAGES = ("nodejs=26.10", "python=3.12", "uv")
RUNTIMES = INSTALLED / "+".join(RUNTIME_PACKAGES).replace("=", "-")
INTERPRETERS = {"node": RUNTIMES / "bin/node", "bun": PINNED / "bun"}
ARCH = "arm64" if platform.machine() == "aarch64" else "x64"


@dataclass(frozen=True)
class Package:
    """A `[package]` table, with the agent's name and its program."""

    agent: str
    program: str
    registry: str
    name: str
    pinned: str
    # Dependencies are taken as they were on this day, so that a pinned release stays the same.
    pinned_on: date
    # A release from about six months before the pinned one, and its name if that was another.
    older: str | None = None
    older_name: str | None = None
    # The npm packages whose install scripts must run.
    scripts: list[str] = field(default_factory=list)
    # The only optional npm packages to install, if the others are large. They have the release's
    # version, and `{arch}` in a name is the processor's.
    optional: list[str] | None = None
    # The npm package that has its executable, if that is another.
    native: str | None = None

    @classmethod
    def of(cls, folder: Path) -> "Package":
        manifest, mock = (
            tomllib.loads((folder / name).read_text()) for name in ("agent.toml", "mock.toml")
        )
        return cls(folder.name, manifest["agent"]["binaries"][0], **mock["package"])

    def newest(self) -> str:
        if self.registry == "npm":
            return newest_that_is_whole(self.name, self.native)
        if self.registry == "pypi":
            return newest_that_resolves(self.name)
        found = run("micromamba", "search", "--json", "--channel=conda-forge", self.name)
        packages = json.loads(found)["result"]["pkgs"]
        return str(max(packages, key=lambda it: it["timestamp"])["version"])

    def install(self, release: str) -> Path | None:
        """Returns the release's program, or nothing if the table names no such release."""
        versions = {"pinned": self.pinned, "older": self.older}
        version = versions[release] if release in versions else self.newest()
        if version is None:
            return None
        name = (self.older_name if release == "older" else None) or self.name
        prefix = INSTALLED / f"{self.agent}-{version}"
        # The tests read this file too, which is written last.
        receipt = prefix / "version"
        if not receipt.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            today = date.today() if release == "newest" else self.pinned_on
            self.fetch(name, version, prefix, before=today + timedelta(days=1))
            receipt.write_text(version)
        return prefix / ("node_modules/.bin" if self.registry == "npm" else "bin") / self.program

    def fetch(self, name: str, version: str, prefix: Path, before: date) -> None:
        if self.registry == "npm":
            prefix.mkdir()
            needed = [it.format(arch=ARCH) for it in self.optional or []]
            project = {"dependencies": dict.fromkeys([name, *needed], version)}
            allowed = {"allowScripts": dict.fromkeys(self.scripts, True)}
            (prefix / "package.json").write_text(json.dumps(project | allowed))
            if self.optional is not None:
                (prefix / ".npmrc").write_text("omit=optional\n")
            run("npm", "install", "--prefix", prefix, "--ignore-scripts", f"--before={before}")
            if self.scripts:
                # Some scripts write to the home directory.
                run("npm", "rebuild", "--prefix", prefix, *self.scripts, HOME=str(prefix / "home"))
        elif self.registry == "pypi":
            run("uv", "venv", "--python", RUNTIMES / "bin/python", prefix)
            wanted = f"{name}=={version}", f"--exclude-newer={before}", "--compile-bytecode"
            run("uv", "pip", "install", "--python", prefix / "bin/python", *wanted)
        else:
            create_environment(prefix, f"{name}={version}")


def run(*argv: str | Path, **variables: str) -> str:
    path = os.pathsep.join([str(RUNTIMES / "bin"), os.environ["PATH"]])
    # Like the other installers, uv is to trust the system's certificates.
    environment = os.environ | {"PATH": path, "UV_SYSTEM_CERTS": "1"} | variables
    return subprocess.run(argv, env=environment, check=True, capture_output=True, text=True).stdout


def newest_that_is_whole(name: str, native: str | None) -> str:
    """A registry may list a release before it has the package with that one's executable."""
    about = json.loads(run("npm", "view", "--json", name, "version", "versions"))
    if native is None:
        return str(about["version"])
    built = json.loads(run("npm", "view", "--json", native.format(arch=ARCH), "versions"))
    released: list[str] = about["versions"][: about["versions"].index(about["version"]) + 1]
    return next(it for it in reversed(released) if it in built)


def newest_that_resolves(name: str) -> str:
    """A release on PyPI may pin dependencies that the index does not have."""
    with TemporaryDirectory() as directory:
        wanted = Path(directory) / "requirements.in"
        wanted.write_text(name)
        pins = run("uv", "pip", "compile", "--python", RUNTIMES / "bin/python", wanted)
    return next(it.split("==")[1] for it in pins.splitlines() if it.startswith(f"{name}=="))


def create_environment(prefix: Path, *packages: str) -> None:
    run("micromamba", "create", "--yes", "--prefix", prefix, "--channel=conda-forge", *packages)


def name_interpreter(script: Path) -> None:
    """Has a script run with our runtime, whatever is on PATH."""
    with script.open("rb") as file:
        line = re.match(rb"#!\S*?(?:env (?:-S )?|/)(node|bun)\b(.*\n)", file.readline(256))
        if not line:
            return
        wanted = b"#!" + bytes(INTERPRETERS[line[1].decode()]) + line[2]
        if line[0] != wanted:
            script.write_bytes(wanted + file.read())


def link(program: Path, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    (directory / program.name).unlink(missing_ok=True)
    (directory / program.name).symlink_to(program)


def provide(package: Package, release: str) -> str | None:
    """Returns what went wrong, if anything did."""
    directory = PINNED if release == "pinned" else INSTALLED / release
    (directory / package.program).unlink(missing_ok=True)
    try:
        program = package.install(release)
    except subprocess.CalledProcessError as failure:
        return f"The {release} release of {package.agent} was not installed:\n{failure.stderr}"
    if program:
        name_interpreter(program.resolve())
        link(program, directory)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", choices=["pinned", "newest", "older"], default="pinned")
    parser.add_argument("agents", nargs="*", help="all of them, if none is named")
    args = parser.parse_args()
    if not (RUNTIMES / "bin/uv").exists():
        if not shutil.which("micromamba"):
            sys.exit("The agents' runtimes come from conda-forge. Install micromamba first.")
        create_environment(RUNTIMES, *RUNTIME_PACKAGES)
    link(INTERPRETERS["node"], INSTALLED / "runtimes")

    names = args.agents or sorted(file.parent.name for file in FOLDERS.glob("*/mock.toml"))
    packages = [Package.of(FOLDERS / name) for name in names]
    with ThreadPoolExecutor(4) as pool:
        # One agent's trouble leaves the others usable. Its own tests then fail.
        for trouble in filter(None, pool.map(lambda it: provide(it, args.release), packages)):
            print(trouble, file=sys.stderr)


if __name__ == "__main__":
    main()
