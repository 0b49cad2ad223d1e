"""What can be measured: the catalogue, items and totals, stages, and reliable change."""
