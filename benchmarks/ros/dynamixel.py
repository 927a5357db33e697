"""ROBOTIS' driver on emulated servos: the crawl against `worm sim`, and each fault many times.

It needs ROS 2 and the built package: test/on_loopback.sh python -m benchmarks.ros.dynamixel
"""

import random
import tempfile
from pathlib import Path

import click
from faults.dynamixel import FAULTS, JOINTS, SCENARIO, BusInjector, crawl

from worm_bringup import simulate
from worm_bringup.closed_loop.assembly import for_hardware


@click.command()
@click.option("--crawls", default=3)
@click.option("--trials", default=10, help="Of each fault.")
@click.option("--fault", "faults", type=click.Choice(FAULTS), multiple=True, default=FAULTS)
def main(crawls: int, trials: int, faults: tuple[str, ...]) -> None:
    folder, draw = Path(tempfile.mkdtemp(prefix="dynamixel_")), random.Random(0)
    click.echo(f"worm sim: {simulate(for_hardware(SCENARIO)).time_s} s. The log is in {folder}.")
    for _ in range(crawls):
        click.echo(f"port:=sim: {crawl(folder)}")
    with BusInjector(folder) as rig:
        rig.power_up()
        for number in range(trials):
            for fault in faults:
                trial = rig.trial(fault, JOINTS[number % len(JOINTS)], draw.random())
                click.echo(f"{fault}: {'passed' if trial.passed else 'FAILED'}: {trial}")
        click.echo(f"Launches that a busy computer spoilt: {rig.spoilt_launches}")


if __name__ == "__main__":
    main()
