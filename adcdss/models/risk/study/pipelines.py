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
from adcdss.models.risk.study.paper import MeanModeImputer, paper_metrics
from adcdss.models.risk.study.sample import SPLITS, LabelledSample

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


def mean_mode_imputer() -> Pipeline:
    """Return mean/mode imputation, then the standardising that distances, SVD and the linear models need."""
    return make_pipeline(MeanModeImputer(keep_empty_features=True), StandardScaler())


def knn_imputer() -> Pipeline:
    """Return imputation by nearest neighbours in standard units. It drops a column that has no value."""
    scale_known = make_column_transformer((StandardScaler(), lambda X: ~np.isnan(X).all(axis=0)))
    return make_pipeline(scale_known, KNNImputer())


def reductions(seed: int) -> dict[str, BaseEstimator]:
    return {
        "None": FunctionTransformer(),
        "SVD": PCA(0.9, svd_solver="full"),
        "Affinity propagation": Exemplars(seed),
    }


def classifiers(seed: int) -> dict[str, tuple[BaseEstimator, str, list[Any]]]:
    """Return each classifier with the hyperparameter that is tuned and its values."""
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


def pipeline_table(sample: LabelledSample, progress: Progress) -> Table:
    """Return every pipeline's metrics, averaged over the folds."""
    found = defaultdict(list)
    with warnings.catch_warnings():
        # Iterations are capped to bound the study's time.
        warnings.simplefilter("ignore", ConvergenceWarning)
        for fold in sample.folds(progress):
            for names, metrics in _split_metrics(sample, fold.train, fold.test).items():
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
    return Table.of(
        "pipelines", "Every pipeline", pd.DataFrame(rows).sort_values("Recall", ascending=False), note
    )


def _split_metrics(
    sample: LabelledSample, train: np.ndarray, test: np.ndarray
) -> dict[tuple[str, str, str], dict[str, float]]:
    y = sample.label[train]
    tuned = _tuned(sample, train)
    metrics = {}
    for imputation, imputer in (("Mean/mode", mean_mode_imputer()), ("kNN", knn_imputer())):
        seen, unseen = imputer.fit_transform(sample.X[train]), imputer.transform(sample.X[test])
        for reduction, reducer in reductions(sample.seed).items():
            reduced, reduced_unseen = reducer.fit_transform(seen), reducer.transform(unseen)
            for name, classifier in tuned.items():
                margins = _margins(clone(classifier).fit(reduced, y), reduced_unseen)
                metrics[imputation, reduction, name] = paper_metrics(sample.label[test], margins, cut=0)
    return metrics


def _tuned(sample: LabelledSample, train: np.ndarray) -> dict[str, BaseEstimator]:
    y = sample.label[train]
    tuned = {}
    folds = list(person_folds(sample.person[train], y, seed=sample.seed))
    for name, (classifier, hyperparameter, values) in classifiers(sample.seed).items():
        pipeline = Pipeline([*mean_mode_imputer().steps, ("classify", classifier)])
        search = GridSearchCV(
            pipeline, {f"classify__{hyperparameter}": values}, scoring="recall", cv=folds, refit=False
        )
        best = values[search.fit(sample.X[train], y).best_index_]
        tuned[name] = classifier.set_params(**{hyperparameter: best})
    return tuned


def _margins(fitted: BaseEstimator, X: np.ndarray) -> np.ndarray:
    """Return scores that are above 0 where the classifier calls dementia."""
    if hasattr(fitted, "decision_function"):
        return fitted.decision_function(X)
    return fitted.predict_proba(X)[:, 1] - 0.5
