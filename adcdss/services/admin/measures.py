"""The installation's catalogue: the built-in measures and the site's own."""

from adcdss.domain.measures.measure import Catalogue, Measure
from adcdss.services.admin.unchecked.catalogue import add_measures, catalogue_in
from adcdss.services.core.operation import Context, read_operation, write_operation


def read_catalogue(ctx: Context) -> Catalogue:
    with read_operation(ctx, "catalogue.read") as op:
        return catalogue_in(op.session)


def define_measure(ctx: Context, measure: Measure) -> None:
    with write_operation(ctx, "measure.define") as op:
        add_measures(op.session, [measure])
        op.detail = measure.key
