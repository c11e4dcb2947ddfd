"""The `sdv-nogan2` command.

Modules here import pandas, SDV and the synthesizers inside their functions, so that `--help` and
mistakes in the arguments answer at once.
"""

import click

from sdv_nogan2.cli import check, compare, population, rake
from sdv_nogan2.cli.messages import PlainErrorGroup
from sdv_nogan2.cli.synthesis import fit, sample, synthesize


@click.group(cls=PlainErrorGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sdv-nogan2")
def main() -> None:
    """Make and judge synthetic tables."""


for command in (synthesize, fit, sample, check.check, compare.compare, population.population, rake.rake):
    main.add_command(command)
