"""What the commands write to the terminal."""

import sys
from collections.abc import Callable

import click


def remark(text: str) -> None:
    click.echo(text, err=True)


def result(text: str) -> None:
    """Write to standard output, in UTF-8 with plain newlines, whatever the terminal or the platform."""
    click.echo(text.encode(), nl=False)


def progress() -> Callable[[float, str], None]:
    """Make a progress reporter. A terminal gets one line that changes; a log gets a line for each tenth."""
    tenths = -1

    def report(fraction: float, step: str) -> None:
        nonlocal tenths
        if sys.stderr.isatty():
            click.echo(f"{fraction:4.0%} {step[:72]:72}\r", err=True, nl=fraction >= 1)
        elif int(fraction * 10) != tenths:
            tenths = int(fraction * 10)
            remark(f"{fraction:4.0%} {step}")

    return report
