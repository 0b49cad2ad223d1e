"""A model card as one self-contained page, to keep, to print or to send to a committee."""

from collections.abc import Iterable, Mapping
from html import escape

from adcdss.domain.modelling.card import Card, Table

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2733; max-width: 62rem; margin: 2rem auto; }
body { padding: 0 1rem; }
table { border-collapse: collapse; break-inside: avoid; }
th, td { border-bottom: 1px solid #d5dae0; padding: 0.25rem 1rem 0.25rem 0; text-align: left; }
th, td { vertical-align: top; white-space: pre-wrap; overflow-wrap: break-word; }
td:first-child { min-width: 8rem; }
h2 { font-size: 1.1rem; margin: 1.8rem 0 0.4rem; break-after: avoid; }
"""


def card_page(title: str, about: Mapping[str, str], card: Card) -> str:
    tables = [
        Table("About this version", [], [[label, value] for label, value in about.items() if value]),
        Table(
            "Held-out figures",
            ["Figure", "Value (95% interval)"],
            [[figure.label, str(figure)] for figure in card.figures.values()],
            " ".join(card.remarks),
        ),
        *card.tables,
    ]
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style></head>"
        f"<body><h1>{escape(title)}</h1>{''.join(map(_section, tables))}</body></html>"
    )


def _section(table: Table) -> str:
    rows = _row("th", table.columns) + "".join(_row("td", row) for row in table.rows)
    return f"<h2>{escape(table.title)}</h2><table>{rows}</table><p>{escape(table.note)}</p>\n"


def _row(tag: str, cells: Iterable[object]) -> str:
    texts = ("–" if cell is None else str(cell) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"
