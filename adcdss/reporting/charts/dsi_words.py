"""The words for a measure in a fingerprint."""

from adcdss.domain.results.dsi import Leaf, shown


def value_of(leaf: Leaf, visit: int = -1) -> str:
    """The recorded value with its unit. A unit in brackets is a hint for the form, and is left off."""
    unit = "" if leaf.unit.startswith("(") else leaf.unit
    return f"{leaf.recorded[visit]} {unit}".strip() if leaf.recorded[visit] else "not done"


def tip_of(leaf: Leaf, visit: int = -1) -> str:
    index = leaf.indices[visit]
    index_words = "" if index is None else f", index {shown(index)}"
    return f"{leaf.label}: {value_of(leaf, visit)}{index_words}, relevance {leaf.relevance:.2f}"
