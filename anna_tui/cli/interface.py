"""x"""

import typer

app = typer.Typer()


def open_latest(): ...
