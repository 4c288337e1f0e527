"""Builds the model that the remedies lead to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._inputs.model_data import ModelData
from ..._inputs.training_data import Training
from ..._numerics.fit_options import Options
from ..._ppr.fitting import fit_one
from ..._ppr.model import PPRModel
from .evidence import RFit
from .rows import PairedRows


class Remedies(NamedTuple):
    """The arguments of R's fit, as far as our data give them. Those that they do not are None."""

    rows: PairedRows
    x: Floats | None
    y: Floats | None
    weights: Floats | None
    ww: Floats | None
    options: Options

    @property
    def are_complete(self) -> bool:
        return all(values is not None for values in self._arrays)

    @property
    def _arrays(self) -> tuple[Floats | None, ...]:
        return self.x, self.y, self.weights, self.ww

    def fitted(self, theirs: RFit) -> PPRModel:
        source = self.rows.columns.data
        x, y, weights, ww = (np.array(values, order="C") for values in self._arrays)
        data = source._replace(x=x, y=y, weights=weights, ww=ww)
        if not np.array_equal(data.ww, source.ww):
            data = data._replace(ww_rule=None)
        before = (source.x, source.y, source.weights, source.ww)
        if all(map(np.array_equal, (x, y, weights, ww), before)):
            described = ModelData.of(data)
        else:
            described = self._apart_from_call(data, theirs)
        return PPRModel(described, self.options, fit_one(data, self.options))

    def _apart_from_call(self, data: Training, theirs: RFit) -> ModelData:
        """Describe arrays that our data frame no longer gives, so `update` must not use it."""
        columns = self.rows.columns
        labels = self.rows.inputs.labels
        needs_labels = data.labels is not None or not labels.is_monotonic_increasing
        data = data._replace(labels=labels if needs_labels else None, kept=None, left_out=None)
        predictors = columns.predictors(theirs)
        call = data.call if predictors is data.predictors else None
        if call and not np.array_equal(data.weights, self.rows.inputs.weights):
            call = call._replace(weights=data.given_weights)
        return ModelData.of(data._replace(predictors=predictors, call=call)).without_frame()
