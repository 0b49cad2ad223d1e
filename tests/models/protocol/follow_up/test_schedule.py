from dataclasses import replace

import numpy as np
import pytest

from adcdss.domain.modelling.protocols import Terms
from adcdss.domain.results.base import Withheld
from adcdss.models.method import Recipe
from adcdss.models.protocol.follow_up.meta_tree import gain_per_expected_second
from adcdss.models.protocol.follow_up.panels import Panels
from adcdss.models.protocol.follow_up.schedule import plan_follow_up
from adcdss.models.protocol.model import ProtocolModel
from tests.reference import reference_cohort


def test_summaries_read_that_visit_and_earlier_ones_only(model):
    followed = model.followed
    later = np.flatnonzero((np.diff(followed.person) == 0) & (np.diff(followed.visits) == 1)) + 1
    np.testing.assert_array_equal(followed.past[later, 1], followed.past[later - 1, 0])
    assert np.isnan(followed.past[followed.visits == 1, 1:]).all()
    one = replace(followed, past=np.array([[[np.nan], [24], [28], [30]]]))
    assert one.summaries(3).ravel().tolist() == [24, 26, 2, -4]


def test_each_test_is_charged_once_along_a_path(model):
    panels = Panels(model.followed, Terms())
    nodes = {node.path: node for node in model.follow_up(Terms()).nodes}
    seconds = dict(zip(panels.labels, panels.seconds, strict=True))
    assert seconds["Logical memory"] == 480
    for path in nodes:
        along = [nodes[path[:depth]] for depth in range(len(path) + 1)]
        tests = {test for node in along for test in node.tests}
        assert sum(node.added_seconds for node in along) == sum(seconds.get(test, 0) for test in tests)
    assert sum(node.people_share for node in nodes.values() if not node.tests) == pytest.approx(1)


def test_of_equally_telling_panels_the_quicker_wins(model):
    panels = Panels(model.followed, Terms())
    event = model.followed.event
    verdicts = np.tile(event[:, None], len(panels.sets) - 1)
    value = gain_per_expected_second(panels, verdicts, event, np.zeros(len(panels.seconds), dtype=bool))
    by_time = np.argsort(panels.sets[:-1] @ panels.seconds, kind="stable")
    assert (np.diff(value[by_time]) <= 1e-9).all() and value[by_time[-1]] > 0


def test_without_an_informant_no_such_test_is_asked(model):
    assert "FAQ" in Panels(model.followed, Terms()).labels
    assert not {"FAQ", "CDR sum of boxes"} & set(Panels(model.followed, Terms(informant=False)).labels)


def test_shuffled_outcomes_earn_nothing(model):
    followed = replace(model.followed, event=np.random.default_rng(0).permutation(model.followed.event))
    follow_up = plan_follow_up(followed, Terms())
    assert all(abs(level.auc - 0.5) < 0.1 for level in follow_up.levels)
    assert np.mean([row.auc for row in follow_up.schedule]) < 0.6


def test_a_real_cohort_without_stages_gives_a_schedule_only():
    cohort = reference_cohort("paquid")
    model = ProtocolModel.train(cohort, Recipe())
    follow_up = model.follow_up(Terms())
    assert follow_up.horizon == 5 and {row.visits for row in follow_up.schedule} == {1, 2, 3, 4}
    assert follow_up.levels[-1].accuracy > 0.7 and follow_up.levels[-1].recall > 0.6
    assert 0.75 < follow_up.lean.auc < 0.9
    assert isinstance(model.assess(cohort.visits.iloc[:1]), Withheld)
    assert ProtocolModel.cross_validate(cohort, Recipe()).card.figures["tree_auc"].value > 0.7
