"""The paper's grid of pipelines: two imputations, three reductions and nine classifiers."""

import warnings
from collections import defaultdict
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import AffinityPropagation
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from adcdss.domain.modelling.card import Table
from adcdss.models.evaluation.folds import person_folds
from adcdss.models.method import Progress
from adcdss.models.risk.study.paper import MeanModeImputer
from adcdss.models.risk.study.sample import SPLITS, LabelledSample, paper_metrics

_GRID_TREES = 50


class Exemplars(TransformerMixin, BaseEstimator):
    """Keeps one feature from each cluster that affinity propagation finds among their correlations."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        varying = np.flatnonzero(X.std(axis=0) > 1e-6)
        self.kept_ = varying
        if len(varying) > 2:
            similarity = np.abs(np.corrcoef(X[:, varying].T))
            clusters = AffinityPropagation(
                damping=0.8, affinity="precomputed", random_state=self.random_state
            )
            centres = clusters.fit(similarity).cluster_centers_indices_
            self.kept_ = varying[centres] if len(centres) else varying
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.kept_]


def imputers() -> dict[str, Pipeline]:
    """Each also standardises, which distances, SVD and the linear models need."""
    scale_known = make_column_transformer((StandardScaler(), lambda X: ~np.isnan(X).all(axis=0)))
    return {
        "Mean/mode": make_pipeline(MeanModeImputer(keep_empty_features=True), StandardScaler()),
        "kNN": make_pipeline(scale_known, KNNImputer()),
    }


def reductions(seed: int) -> dict[str, BaseEstimator]:
    return {
        "None": FunctionTransformer(),
        "SVD": PCA(0.9, svd_solver="full"),
        "Affinity propagation": Exemplars(seed),
    }


def classifiers(seed: int) -> dict[str, tuple[BaseEstimator, str, list[Any]]]:
    """Each classifier, the setting that is tuned and its values."""
    boosting = GradientBoostingClassifier(n_estimators=_GRID_TREES, max_features="sqrt", random_state=seed)
    stump = DecisionTreeClassifier(max_depth=1, max_features="sqrt")
    perceptron = MLPClassifier((32,), solver="lbfgs", max_iter=60, random_state=seed)
    return {
        "Random forest": (RandomForestClassifier(_GRID_TREES, random_state=seed), "min_samples_leaf", [1, 5]),
        "Logistic regression": (LogisticRegression(max_iter=200), "C", [0.05, 1]),
        "k-nearest neighbours": (KNeighborsClassifier(), "n_neighbors", [5, 15]),
        "SVM": (SVC(), "C", [1, 10]),
        "Multi-layer perceptron": (perceptron, "alpha", [1, 10]),
        "AdaBoost": (AdaBoostClassifier(stump, random_state=seed), "learning_rate", [0.5, 1]),
        "Linear SVM": (LinearSVC(dual=False, tol=1e-3), "C", [0.01, 0.1]),
        "Gradient boosting": (boosting, "max_depth", [2, 3]),
        "Decision tree": (DecisionTreeClassifier(min_samples_leaf=5, random_state=seed), "max_depth", [3, 6]),
    }


def pipeline_table(trial: LabelledSample, progress: Progress) -> Table:
    found = defaultdict(list)
    with warnings.catch_warnings():
        # Iterations are capped to bound the study's time.
        warnings.simplefilter("ignore", ConvergenceWarning)
        for number, (train, test) in enumerate(trial.splits()):
            progress(number / SPLITS, f"split {number + 1} of {SPLITS}")
            for names, metrics in _split_metrics(trial, train, test).items():
                found[names].append(metrics)
    rows = [
        dict(zip(("Imputation", "Reduction", "Classifier"), names, strict=True))
        | dict(pd.DataFrame(splits).mean())
        for names, splits in found.items()
    ]
    note = (
        f"Means of {SPLITS} splits, best recall first. In each, a classifier is tuned for recall by five "
        f"folds of its training people, once for all preparations. Ensembles have {_GRID_TREES} trees."
    )
    return Table.of("Every pipeline", pd.DataFrame(rows).sort_values("Recall", ascending=False), note)


def _split_metrics(
    trial: LabelledSample, train: np.ndarray, test: np.ndarray
) -> dict[tuple[str, str, str], dict[str, float]]:
    y, tuned, metrics = trial.label[train], _tuned(trial, train), {}
    for imputation, imputer in imputers().items():
        seen, unseen = imputer.fit_transform(trial.X[train]), imputer.transform(trial.X[test])
        for reduction, reducer in reductions(trial.seed).items():
            reduced, reduced_unseen = reducer.fit_transform(seen), reducer.transform(unseen)
            for name, classifier in tuned.items():
                margins = _margins(clone(classifier).fit(reduced, y), reduced_unseen)
                metrics[imputation, reduction, name] = paper_metrics(trial.label[test], margins, cut=0)
    return metrics


def _tuned(trial: LabelledSample, train: np.ndarray) -> dict[str, BaseEstimator]:
    y, tuned = trial.label[train], {}
    folds = list(person_folds(trial.person[train], y, seed=trial.seed))
    for name, (classifier, setting, values) in classifiers(trial.seed).items():
        pipeline = Pipeline([*imputers()["Mean/mode"].steps, ("classify", classifier)])
        search = GridSearchCV(
            pipeline, {f"classify__{setting}": values}, scoring="recall", cv=folds, refit=False
        )
        tuned[name] = classifier.set_params(**{setting: values[search.fit(trial.X[train], y).best_index_]})
    return tuned


def _margins(fitted: BaseEstimator, X: np.ndarray) -> np.ndarray:
    """Above 0 where the classifier calls dementia."""
    if hasattr(fitted, "decision_function"):
        return fitted.decision_function(X)
    return fitted.predict_proba(X)[:, 1] - 0.5
