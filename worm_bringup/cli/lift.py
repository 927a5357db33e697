import click


@click.group()
def lift() -> None:
    """lift."""
