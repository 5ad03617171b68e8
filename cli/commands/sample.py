"""bayeszoo sample"""

import click

from ...core.model import Model
from ...core.tables.table import Table
from ..model_commands import ModelCommands
from ..options import seed_option
from ..output import print_table, progress
from ..programs import program_of


@click.option("--out", required=True, metavar="FILE", help="The netCDF file to write.")
@click.option("--draws", default=1000, show_default=True, help="Draws in each of four chains.")
@click.option(
    "--method",
    type=click.Choice(["nuts", "exact", "gibbs", "auto"]),
    default="nuts",
    show_default=True,
    help="NUTS, independent draws, a Gibbs sampler, or the best of these.",
)
@seed_option
def sample(
    model: Model, table: Table, out: str, draws: int, method: str, random_seed: int | None
) -> None:
    """Sample a model's PyMC form by MCMC, and write the draws as netCDF for ArviZ.

    \b
    Example:
      bayeszoo sample linear-regression data.csv --formula "y ~ x" --out draws.nc
    """
    posterior = model.fit(table)
    progress("Sampling four chains...")
    import arviz as az

    from ...inference.calls import sample as sampling

    sampled = sampling.sample(
        program_of(posterior, table), draws, method=method, random_seed=random_seed
    )
    sampling.write_draws(sampled, out)
    print_table(az.summary(sampled, ci_prob=0.95, ci_kind="eti", round_to="none"), digits=5)
    if "note" in sampled.attrs:
        progress(sampled.attrs["note"])
    progress(f"Wrote {out}. `bayeszoo verify ... --draws {out}` checks them.")


command = ModelCommands(sample)
