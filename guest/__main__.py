"""The command line, and the order of a run."""

import argparse
import os
import random
import sys
from functools import partial
from pathlib import Path
from subprocess import CalledProcessError

from . import __doc__ as description
from . import disk, faults
from .checks import Checks
from .errors import GuestError
from .ledger import Ledger
from .machine import Machine
from .observer import Observer
from .report import Report
from .user import User


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python3 -m guest",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--binary", type=Path, default="target/release/rekindle", help="default: %(default)s")
    add("--work", type=Path, default="target/guest", help="for the disk; default: %(default)s")
    add("--reboots", type=int, default=3, help="default: %(default)s")
    add("--cuts", type=int, default=20, help="default: %(default)s")
    add("--logout", action=argparse.BooleanOptionalAction, default=True, help="check the logout")
    add("--seed", type=int, default=1, help="chooses the moments of the cuts; default: %(default)s")
    options = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("only root can build the guest")
    for needed in (options.binary, disk.CLAUDE, disk.CODEX):
        if not needed.exists():
            parser.error(f"{needed} is missing; --help says what is needed")
    return options


def strike(machine: Machine, options: argparse.Namespace, report: Report) -> None:
    observer = Observer(machine)
    user = User(machine, observer, report.ledger)
    checks = Checks(user, report)
    with machine.log_in("dev") as login:
        user.set_up(login)
        if options.logout:
            report.begin("logout")
            with checks.across_logout():
                faults.log_out(user, login)
                report.struck("logout")
    plan = [("reboot", "", partial(faults.reboot, user))] * options.reboots
    for cut in faults.plan_cuts(options.cuts, random.Random(options.seed)):
        detail = f"{cut.agent}, {cut.delay:.3f} s later"
        plan.append((f"cut {cut.moment.name}", detail, partial(faults.cut_power, user, cut)))
    for name, detail, bring_down in plan:
        report.begin(name, detail)
        try:
            bring_down()
        except GuestError as error:
            checks.after_mishap(error)
            continue
        report.struck(name)
        machine.power_on()
        checks.after_boot()


def main() -> int:
    options = parse_options()
    report = Report(Ledger(), options.seed)
    try:
        with Machine(disk.build(options.work.resolve(), options.binary)) as machine:
            report.kvm = machine.kvm
            strike(machine, options, report)
    except (GuestError, CalledProcessError, OSError) as error:
        print(f"The run stopped early: {error}", file=sys.stderr)
        print(report.summary())
        return 1 if report.failed else 2
    print(report.summary())
    return 1 if report.failed else 0


sys.exit(main())
