"""scikit-learn estimators: thin wrappers whose parameters are those of fppr's functions."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._base.arrays import Floats
from ._base.hints import (
    BaseName,
    ClassWeights,
    Configurations,
    Data,
    Decision,
    Folds,
    Grid,
    OptLevel,
    PerRow,
    ResponseWeights,
    Rule,
    Seed,
    SmootherName,
    Span,
    Weighting,
)
from ._base.tables import Table, as_table, as_vector, check_lengths
from ._ensemble.fit import ppr_ensemble
from ._gam.call import ppr_gam
from ._gam.families import FAMILIES, FamilyName
from ._inputs.class_labels import sorting
from ._ppr.call import ppr
from ._ppr.classification import ppr_classify
from ._ppr.cross_validation.fit import ppr_cv
from ._ppr.model import PPRModel
from ._storage.upgrade.added import with_added_parameters

SampleWeights = Data | float | None


class _Estimator(BaseEstimator):
    model_: Any

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(with_added_parameters(type(self), state))

    def _new(self, X: Data) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64)

    def _parameters(self) -> dict[str, Any]:
        parameters = self.get_params(deep=False)
        if parameters.get("random_state", 0) is None:  # Here that means numpy's global generator.
            parameters["random_state"] = check_random_state(None)
        ours = ("class_weight", "decision")
        return {name: value for name, value in parameters.items() if name not in ours}

    def _training(self, X: Data, y: Data, **checks: bool) -> tuple[Table, NDArray[Any]]:
        """Validate the data, and keep the columns' names but not the rows' labels."""
        least = 2 if hasattr(self, "folds") else 1
        x, target = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=least, **checks)
        names = getattr(self, "feature_names_in_", None)
        return Table(x, None if names is None else names.tolist(), None, False), target


def _by_position(weights: Data | float | None, rows: int) -> Floats | None:
    """Read weights without their index, since scikit-learn pairs rows by position."""
    if weights is None:
        return None
    return as_vector([weights] * rows if np.isscalar(weights) else weights, "sample_weight")


def _class_weights(class_weight: ClassWeights, y: NDArray[Any], weights: Floats) -> Floats:
    """Return each row's factor. To balance is to give every class the same total weight."""
    if not (isinstance(class_weight, str) and class_weight == "balanced"):
        return compute_sample_weight(class_weight, y)
    codes = np.unique(y, return_inverse=True)[1]
    totals = np.bincount(codes, weights)
    return np.divide(totals[totals > 0].mean(), totals, np.zeros(totals.size), where=totals > 0)[
        codes
    ]


def _labelled_loss(loss: Data | None, classes: NDArray[Any]) -> Data | None:
    """Take a plain matrix in the order of `classes_`, which for text is not always R's."""
    if loss is None or isinstance(loss, pd.DataFrame):
        return loss
    matrix = as_table(loss, "loss").values
    is_square = matrix.shape == (len(classes), len(classes))  # If not, the fit says so.
    return pd.DataFrame(matrix, classes, classes) if is_square else loss


def _for_family(tags: Tags, family: str | None) -> Tags:
    """Say what responses a penalised fit takes."""
    tags.target_tags.multi_output = False
    if family in FAMILIES:  # Otherwise it is the default, or `fit` says what is wrong.
        tags.target_tags.positive_only = not FAMILIES[family].allows(-np.ones(1)).all()
    return tags


def _without_asking(arguments: dict[str, Any]) -> dict[str, Any]:
    """A pipeline cannot answer a question, so weights are relative unless they are `counted`."""
    is_open = arguments["weights"] is not None and arguments["counted"] is None
    return arguments | {"counted": False} if is_open else arguments


def _response_names(y: object) -> list[Hashable] | None:
    if hasattr(y, "columns"):
        return list(y.columns)
    name = getattr(y, "name", None)
    return [name] if name else None


class _Regressor(MultiOutputMixin, RegressorMixin, _Estimator):
    def _data(self, X: Data, y: Any, sample_weight: SampleWeights) -> dict[str, Any]:
        names = _response_names(y)
        several = self.__sklearn_tags__().target_tags.multi_output
        X, y = self._training(X, y, multi_output=several, y_numeric=True)
        y = as_table(y, "y")._replace(names=names)
        weights = _by_position(sample_weight, len(X.values))
        return {"x": X, "y": y, "weights": weights, **self._parameters()}

    def predict(self, X: Data) -> Floats:
        """Predict the responses of X, in the shape of y."""
        X = self._new(X)
        return self.model_.predict(X)


class _Classifier(ClassifierMixin, _Estimator):
    class_weight: ClassWeights | None
    decision: Decision

    def _data(self, X: Data, y: Any, sample_weight: SampleWeights) -> dict[str, Any]:
        is_declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        declared = pd.Categorical(y) if is_declared else None
        X, y = self._training(X, np.asarray(y) if is_declared else y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        weights = _by_position(sample_weight, len(y))
        if self.class_weight is not None:
            weights = np.ones(len(y)) if weights is None else weights
            check_lengths({"X": y, "sample_weight": weights})
            weights = weights * _class_weights(self.class_weight, y, weights)
        arguments = {"x": X, "y": y, "weights": weights, **self._parameters()}
        if is_declared:  # The classes and the losses are in this order, as in `ppr_classify`.
            return arguments | {"y": declared}
        return arguments | {"loss": _labelled_loss(arguments["loss"], self.classes_)}

    def predict(self, X: Data) -> NDArray[Any]:
        """Predict the classes of X, by the rule that `decision` names."""
        X = self._new(X)
        return self.model_.predict(X, self.decision).astype(self.classes_.dtype)

    def predict_proba(self, X: Data) -> Floats:
        """Return the probability of each of `classes_` for each row of X."""
        X = self._new(X)
        return self.model_.predict_proba(X)[:, np.argsort(self.model_.classes)]


class _Projector(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):
    @property
    def _regression(self) -> PPRModel:
        return getattr(self.model_, "regression", self.model_)

    @property
    def _n_features_out(self) -> int:
        return self._regression.mu

    def transform(self, X: Data) -> Floats:
        """Project the rows of X on the model's directions."""
        X = self._new(X)
        return self._regression.project(X)


class _Splitting(_Estimator):
    folds: Folds

    def get_metadata_routing(self) -> MetadataRequest:
        """Ask for `groups` as a splitter in `folds` does, unless `set_fit_request` says."""
        request = super().get_metadata_routing()
        if hasattr(self.folds, "split") and request.fit.requests["groups"] is None:
            wanted = get_routing_for_object(self.folds).split.requests.get("groups", False)
            request.fit.add_request(param="groups", alias=wanted)
        return request


class PPRRegressor(_Regressor, _Projector):
    """Projection pursuit regression. The parameters are those of `fppr.ppr`.

    Attributes
    ----------
    model_ : PPRModel
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> import fppr
    >>> fppr.PPRRegressor(nterms=1).fit([[1], [2], [3]], [2, 4, 6]).predict([[2.5]]).round(6)
    array([5.])
    """

    def __init__(
        self,
        nterms: int = 2,
        *,
        max_terms: int | None = None,
        ww: ResponseWeights | None = None,
        optlevel: OptLevel = 2,
        sm_method: SmootherName = "supsmu",
        bass: float = 0,
        span: Span = 0,
        df: float = 5,
        gcvpen: float = 1,
        degree: int = 3,
        standardize: bool = False,
        r_version: str = "4.6",
        r_platform: str = "x86-64",
    ) -> None:
        _keep(self, locals())

    def fit(self, X: Data, y: Data, sample_weight: SampleWeights = None) -> Self:
        """Fit one or several responses."""
        self.model_ = ppr(**self._data(X, y, sample_weight))
        return self


class PPRClassifier(_Classifier, _Projector):
    """Projection pursuit classification. The parameters are those of `fppr.ppr_classify`, and:

    Parameters
    ----------
    nterms : int, optional
        By default one fewer than there are classes, which is enough to tell them apart.
    class_weight : dict or "balanced", optional
        Multiplies the case weights of each class.
    decision : {"risk", "argmax"}, default "risk"
        The rule of `predict`.
    loss : array_like or DataFrame, optional
        A plain matrix is in the order of `classes_`, or of the categories if y has any.

    Attributes
    ----------
    model_ : PPRClassification
    classes_, n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> import fppr
    >>> fppr.PPRClassifier(nterms=1).fit([[1], [2], [8], [9]], [0, 0, 1, 1]).predict([[7]])
    array([1])
    """

    def __init__(
        self,
        nterms: int | None = None,
        *,
        max_terms: int | None = None,
        loss: Data | None = None,
        weighting: Weighting = "corrected",
        class_weight: ClassWeights | None = None,
        decision: Decision = "risk",
        optlevel: OptLevel = 2,
        sm_method: SmootherName = "supsmu",
        bass: float = 0,
        span: Span = 0,
        df: float = 5,
        gcvpen: float = 1,
        degree: int = 3,
        standardize: bool = False,
        r_version: str = "4.6",
        r_platform: str = "x86-64",
    ) -> None:
        _keep(self, locals())

    def fit(self, X: Data, y: Data, sample_weight: SampleWeights = None) -> Self:
        """Fit the class labels y."""
        data = self._data(X, y, sample_weight)
        if data["nterms"] is None:
            data["nterms"] = min(max(1, len(self.classes_) - 1), data["max_terms"] or np.inf)
        self.model_ = ppr_classify(**data)
        return self


class PPRRegressorCV(_Regressor, _Projector, _Splitting):
    """A regression chosen by cross-validation. The parameters are those of `fppr.ppr_cv`.

    Unlike that function, it standardises the predictors by default.

    Attributes
    ----------
    cv_ : PPRCrossValidation
    model_ : PPRModel

    Examples
    --------
    >>> import fppr
    >>> fppr.PPRRegressorCV(max_terms=1).fit([[k] for k in range(20)], range(20)).cv_.best
    {'nterms': 1, 'max_terms': 1, 'standardize': True}
    """

    def __init__(
        self,
        max_terms: int = 6,
        *,
        folds: Folds = 5,
        grid: Grid | None = None,
        choose: Rule = "best",
        ww: ResponseWeights | None = None,
        standardize: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        _keep(self, locals())

    def fit(
        self, X: Data, y: Data, sample_weight: SampleWeights = None, groups: PerRow | None = None
    ) -> Self:
        """Choose a model, and fit it to all rows."""
        self.cv_ = ppr_cv(**self._data(X, y, sample_weight), groups=groups, task="regression")
        self.model_ = self.cv_.model
        return self


class PPRClassifierCV(_Classifier, _Projector, _Splitting):
    """A classifier chosen by cross-validation. See `PPRRegressorCV` and `PPRClassifier`.

    Attributes
    ----------
    cv_ : PPRCrossValidation
    model_ : PPRClassification

    Examples
    --------
    >>> import fppr
    >>> X, y = [[k] for k in range(20)], [0] * 10 + [1] * 10
    >>> fppr.PPRClassifierCV(max_terms=1).fit(X, y).predict([[17]])
    array([1])
    """

    def __init__(
        self,
        max_terms: int = 6,
        *,
        folds: Folds = 5,
        grid: Grid | None = None,
        choose: Rule = "best",
        loss: Data | None = None,
        weighting: Weighting = "corrected",
        class_weight: ClassWeights | None = None,
        decision: Decision = "risk",
        standardize: bool = True,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        _keep(self, locals())

    def fit(
        self, X: Data, y: Data, sample_weight: SampleWeights = None, groups: PerRow | None = None
    ) -> Self:
        """Choose a classifier, and fit it to all rows."""
        self.cv_ = ppr_cv(**self._data(X, y, sample_weight), groups=groups, task="classification")
        self.model_ = self.cv_.model
        return self


class PPREnsembleRegressor(_Regressor):
    """An ensemble of regressions. The parameters are those of `fppr.ppr_ensemble`.

    Attributes
    ----------
    model_ : PPREnsemble

    Examples
    --------
    >>> import fppr
    >>> ensemble = fppr.PPREnsembleRegressor().fit([[k] for k in range(20)], range(20))
    >>> ensemble.predict([[7]]).round(3)
    array([7.])
    """

    def __init__(
        self,
        *,
        base: BaseName = "ppr",
        family: FamilyName | None = None,
        configurations: Configurations | None = None,
        folds: int = 5,
        repeats: int | None = None,
        ww: ResponseWeights | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        _keep(self, locals())

    def fit(
        self, X: Data, y: Data, sample_weight: SampleWeights = None, groups: PerRow | None = None
    ) -> Self:
        """Fit one or several responses."""
        self.model_ = ppr_ensemble(
            **self._data(X, y, sample_weight), groups=groups, task="regression"
        )
        return self

    def predict_interval(self, X: Data, level: float = 0.9) -> tuple[Floats, Floats]:
        """Return the lower and upper bounds of `PPREnsemble.predict_interval`."""
        X = self._new(X)
        return self.model_.predict_interval(X, level)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        return _for_family(tags, self.family) if self.base == "gam" else tags


class PPREnsembleClassifier(_Classifier):
    """An ensemble of classifiers. See `fppr.ppr_ensemble` and `PPRClassifier`.

    Attributes
    ----------
    model_ : PPREnsemble

    Examples
    --------
    >>> import fppr
    >>> X, y = [[k] for k in range(20)], [0] * 10 + [1] * 10
    >>> fppr.PPREnsembleClassifier().fit(X, y).predict([[17]])
    array([1])
    """

    def __init__(
        self,
        *,
        base: BaseName = "ppr",
        family: FamilyName | None = None,
        configurations: Configurations | None = None,
        folds: int = 5,
        repeats: int | None = None,
        loss: Data | None = None,
        weighting: Weighting = "corrected",
        class_weight: ClassWeights | None = None,
        decision: Decision = "risk",
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        _keep(self, locals())

    def fit(
        self, X: Data, y: Data, sample_weight: SampleWeights = None, groups: PerRow | None = None
    ) -> Self:
        """Fit the class labels y."""
        data = self._data(X, y, sample_weight)
        self.model_ = ppr_ensemble(**data, groups=groups, task="classification")
        return self


class PPRGamRegressor(_Regressor):
    """A penalised regression. The parameters are those of `fppr.ppr_gam`.

    With ``counted=True``, a sample weight counts repeated rows, as it does in most of scikit-learn.
    Half-samples are fitted at the first interval, summary or pickle, and not for predictions.

    Attributes
    ----------
    model_ : PPRGam

    Examples
    --------
    >>> import fppr
    >>> fppr.PPRGamRegressor().fit([[k] for k in range(20)], range(20)).predict([[7]]).round(3)
    array([7.])
    """

    def __init__(
        self,
        family: FamilyName = "gaussian",
        *,
        nterms: int | None = None,
        max_terms: int = 8,
        resamples: int | None = None,
        robust: bool | None = None,
        counted: bool | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        _keep(self, locals())

    def fit(
        self, X: Data, y: Data, sample_weight: SampleWeights = None, groups: PerRow | None = None
    ) -> Self:
        """Fit one response."""
        if self.family in FAMILIES and not FAMILIES[self.family].takes_numbers:
            raise ValueError(f"family={self.family!r} is for classes: use PPRGamClassifier")
        self.model_ = ppr_gam(**_without_asking(self._data(X, y, sample_weight)), groups=groups)
        return self

    def predict(self, X: Data) -> Floats:
        """Predict the mean of the response."""
        X = self._new(X)
        return self.model_._expected(X)[-1]

    def predict_interval(self, X: Data, level: float = 0.9) -> tuple[Floats, Floats]:
        """Return the lower and upper bounds of `PPRGam.predict_interval`."""
        X = self._new(X)
        return self.model_.predict_interval(X, level)

    def __sklearn_tags__(self) -> Tags:
        return _for_family(super().__sklearn_tags__(), self.family)


class PPRGamClassifier(_Classifier):
    """A penalised classifier. See `fppr.ppr_gam`, `PPRGamRegressor` and `PPRClassifier`.

    Attributes
    ----------
    model_ : PPRGam

    Examples
    --------
    >>> import fppr
    >>> X, y = [[k] for k in range(40)], [0] * 18 + [1, 0] * 2 + [1] * 18
    >>> fppr.PPRGamClassifier().fit(X, y).predict([[35]])
    array([1])
    """

    def __init__(
        self,
        *,
        nterms: int | None = None,
        max_terms: int = 8,
        loss: Data | None = None,
        class_weight: ClassWeights | None = None,
        decision: Decision = "risk",
        resamples: int | None = None,
        robust: bool | None = None,
        counted: bool | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        _keep(self, locals())

    def fit(
        self, X: Data, y: Data, sample_weight: SampleWeights = None, groups: PerRow | None = None
    ) -> Self:
        """Fit the class labels y."""
        data = self._data(X, y, sample_weight)
        if not isinstance(data["y"], pd.Categorical):  # Or numbers would not be classes.
            classes = pd.Index(self.classes_)
            data["y"] = pd.Categorical(data["y"], classes[sorting(classes)])
        self.model_ = ppr_gam(**_without_asking(data), groups=groups)
        return self


def _keep(estimator: BaseEstimator, arguments: dict[str, object]) -> None:
    """Store a constructor's arguments unchanged, as scikit-learn requires."""
    for name, value in arguments.items():
        if name != "self":
            setattr(estimator, name, value)
