"""McCombe's analysis: three selectors over folds (figures 3 and 4), then cost-CFS over λ (figure 5)."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.protocols import PENALTIES, Terms
from adcdss.models.evaluation.folds import FOLDS, Fold, each_fold
from adcdss.models.evaluation.metrics import hand_till_auc
from adcdss.models.method import Progress
from adcdss.models.protocol.association import Association
from adcdss.models.protocol.cfs import cost_cfs, merit
from adcdss.models.protocol.menu import parts
from adcdss.models.protocol.planning import STANDARDS, ProtocolPlanner
from adcdss.models.protocol.study.boruta import boruta
from adcdss.models.protocol.study.consistency import consistent_items
from adcdss.models.protocol.study.forest import forest_chances

SELECTORS = ("CFS", "Boruta", "Consistency")
#: The paper selects on one fold. With fewer people in it than this, we select on the other four.
FEWEST_IN_FOLD = 100


class ItemStudy:
    def __init__(self, planner: ProtocolPlanner, seed: int) -> None:
        self.planner = planner
        self.seed = seed
        self.reference = planner.reference
        self.menu = planner.menu(Terms())
        #: Items where the cohort has them, and whole tests where it does not.
        self.pool = self.menu.without_repeats(self.menu.allowed & self.reference.scored)
        self.on_one_fold = len(self.reference.stage) >= FOLDS * FEWEST_IN_FOLD
        self.folds = list(each_fold(self.reference.fold_numbers))
        self._forest_auc = cache(self._cross_validated)

    def tables(self, progress: Progress) -> Iterator[Table]:
        chosen = np.zeros((len(SELECTORS), FOLDS, len(self.pool)), dtype=bool)
        aucs = []
        for fold in self.folds:
            progress(0.7 * fold.number / FOLDS, f"Selecting items, fold {fold.number + 1} of {FOLDS}")
            chosen[:, fold.number] = self._select(fold)
            aucs.append([self._auc_apart(each, fold) for each in chosen[:, fold.number]])
        yield self._frequencies(chosen)
        yield self._fold_sets(chosen, np.transpose(aucs))
        progress(0.7, "Cost-sensitive CFS")
        yield self._sweep("cost_cfs", "Cost-sensitive CFS over λ", self.pool, nested=True)
        progress(0.8, "Cost-sensitive CFS on the shortlist")
        shortlist = chosen.sum(axis=(0, 1)) > 1
        title = "Cost-sensitive CFS on the items chosen more than once"
        yield self._sweep("cost_cfs_shortlist", title, shortlist, nested=False)
        progress(0.9, "Whole instruments")
        yield self._instruments()

    def _select(self, fold: Fold) -> np.ndarray:
        """Return a mask of the items that each of SELECTORS chooses in this fold."""
        people = self.reference.rows(fold.test if self.on_one_fold else fold.train)
        values = people.values[:, self.pool]
        association = Association.of(people.values, people.stage).among(self.pool)
        chosen = np.zeros((len(SELECTORS), len(self.pool)), dtype=bool)
        chosen[0] = cost_cfs(association, self.menu, penalty=0)
        chosen[1, self.pool] = boruta(values, people.stage, self.seed)
        chosen[2, self.pool] = consistent_items(values, people.stage)
        return chosen

    def _auc_apart(self, chosen: np.ndarray, fold: Fold) -> float:
        """Return a forest's AUC on people who had no part in this fold's selection."""
        if not self.on_one_fold:
            return self._forest(chosen, fold.train, fold.test)
        others = [other for other in self.folds if other is not fold]
        return float(
            np.mean([self._forest(chosen, other.train & fold.train, other.test) for other in others])
        )

    def _cross_validated(self, chosen: tuple[bool, ...]) -> float:
        return float(np.mean([self._forest(np.array(chosen), fold.train, fold.test) for fold in self.folds]))

    def _forest(self, chosen: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
        values = self.reference.values[:, chosen]
        stage = self.reference.stage
        return hand_till_auc(stage[test], forest_chances(values, stage, train, test, self.seed))

    def _seconds(self, chosen: np.ndarray) -> float:
        return float(self.menu.seconds @ self.menu.with_needs(chosen))

    def _frequencies(self, chosen: np.ndarray) -> Table:
        counts = dict(zip(SELECTORS, chosen.sum(axis=1), strict=True)) | {"In all": chosen.sum(axis=(0, 1))}
        labels = [measure.label for measure in self.menu.measures]
        frame = pd.DataFrame({"Item": labels, "Key": self.menu.keys, "Seconds": self.menu.seconds} | counts)
        return Table.of(
            "item_counts",
            "How often each item is chosen",
            frame[frame["In all"] > 0].sort_values("In all", ascending=False, kind="stable"),
            f"Each selector ran on {FOLDS} folds of {len(self.reference.stage)} people's first rated visits. "
            f"Never chosen: {np.count_nonzero(self.pool & (counts['In all'] == 0))} of {self.pool.sum()}.",
        )

    def _fold_sets(self, chosen: np.ndarray, aucs: np.ndarray) -> Table:
        rows: list[tuple[object, ...]] = [
            (name, str(fold + 1), chosen[i, fold].sum(), self._seconds(chosen[i, fold]), aucs[i, fold])
            for i, name in enumerate(SELECTORS)
            for fold in range(FOLDS)
        ]
        everything = self.pool.sum(), self._seconds(self.pool), self._forest_auc(tuple(self.pool))
        how = (
            "Items are chosen on one fold; a forest is then trained and tested on the other four in turn."
            if self.on_one_fold
            else "The cohort is small, so selection and training use four folds and the test uses the fifth."
        )
        columns = ["Selector", "Fold", "Items", "Seconds", "Forest AUC"]
        frame = pd.DataFrame([*rows, ("No selection", "all", *everything)], columns=columns)
        return Table.of("selected_sets", "AUC of each selected set", frame, how)

    def _sweep(self, key: str, title: str, pool: np.ndarray, nested: bool) -> Table:
        """Return the set that cost-CFS picks from `pool` at each λ, and if `nested` its held-out AUC."""
        fits = [fit.association.among(pool) for fit in self.planner.fits]
        rows = []
        for penalty in PENALTIES:
            sets = [cost_cfs(association, self.menu, penalty) for association in fits]
            chosen = sets[-1]
            if not chosen.any():
                continue
            row = {"λ": penalty, "Items": chosen.sum(), "Seconds": self._seconds(chosen)}
            row["Merit"] = merit(fits[-1], self.menu, chosen, penalty)
            row["Forest AUC"] = self._forest_auc(tuple(chosen))
            if nested:
                with_needs = [self.menu.with_needs(each) for each in sets]
                row["Held-out AUC"] = self.planner.judge.figures(with_needs).auc
            rows.append(row | {"Chosen": " ".join(np.array(self.menu.keys)[chosen])})
        note = "As in the paper, the forest is tested on people who helped to choose the items."
        if nested:
            note += " Held-out AUC is from a logistic model that is not."
        return Table.of(key, title, pd.DataFrame(rows), note)

    def _instruments(self) -> Table:
        menu = self.menu
        rows = [
            (menu.measures[i].label, menu.seconds[i], self._forest_auc(tuple(self._as_given(i))))
            for i in np.flatnonzero(np.isin(menu.keys, STANDARDS)).tolist()
        ]
        return Table.of(
            "instruments",
            "Whole instruments",
            pd.DataFrame(rows, columns=["Instrument", "Seconds", "Forest AUC"]),
            "On the instrument's items where the cohort has them."
            if rows
            else "The cohort has none of them.",
        )

    def _as_given(self, total: int) -> np.ndarray:
        """Return a mask of an instrument's items where the cohort has most of them, or else of its total."""
        within = np.array([parts(key) <= parts(self.menu.keys[total]) for key in self.menu.keys])
        return self.menu.without_repeats(within & self.reference.scored)
