import click


@click.group()
def leg() -> None:
    """leg."""
