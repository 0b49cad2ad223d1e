"""`adcdss study items`: McCombe's tables where a cohort has stages, and Cochrane's where it has outcomes."""

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.protocols import Terms
from adcdss.models.method import Progress, Recipe, part_of, silent
from adcdss.models.protocol.card import cross_validated_card
from adcdss.models.protocol.follow_up.panels import Panels
from adcdss.models.protocol.follow_up.schedule import plan_follow_up
from adcdss.models.protocol.follow_up.tables import follow_up_tables
from adcdss.models.protocol.planning import ProtocolPlanner
from adcdss.models.protocol.sources import sources_in
from adcdss.models.protocol.study.cost_analysis import cost_analysis
from adcdss.models.protocol.study.items import ItemStudy
from adcdss.models.protocol.training_data import first_rated


def run_study(cohort: Cohort, seed: int = 0, progress: Progress = silent) -> list[Table]:
    """Return the tables of whichever papers the cohort supports, and say why one is left out."""
    reference, followed, lacking = sources_in(cohort, Recipe(seed))
    tables: list[Table] = []
    parts = 1 if lacking else 2
    if reference:
        planner = ProtocolPlanner.fit(reference)
        tables += ItemStudy(planner, seed).tables(part_of(progress, 0, parts, "Items"))
        tables += cross_validated_card(planner, first_rated(cohort, Recipe(seed))).card.tables
    if followed:
        watched = part_of(progress, parts - 1, parts, "Cost analysis")
        tables.append(cost_analysis(Panels(followed, Terms()), seed, watched))
        tables += follow_up_tables(plan_follow_up(followed, Terms()))
    if lacking:
        tables.append(Table("Left out for this cohort", ["Why"], [[lacking]], key="left_out"))
    return tables
