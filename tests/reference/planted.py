"""Random fits for R, and ways to make fppr's differ from them, each for one known cause."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import fppr

from .compare import quietly

LEVELS = ["low", "mid", "high", "top"]
KINDS = {"h": {"levels": LEVELS, "ordered": False}}
FIRST_TERMS = ["a", "poly(a, 2)", "scale(a)", "ns(a, 2)", "I(a - mean(a))", "exp(a)"]


@dataclass
class Script:
    """The arguments of a fit. With arrays, `terms` are columns of the data."""

    data: pd.DataFrame
    responses: list
    terms: list
    options: dict
    style: str  # "formula", "frame" or "array".

    def formula(self):
        left = self.responses[0] if len(self.responses) == 1 else "cbind(y, y2)"
        return f"{left} ~ {' + '.join(self.terms)}"

    def arrays(self):
        arrays = {"x": self.data[self.terms], "y": self.data[self.responses]}
        return arrays | ({"weights": self.data.w} if "weights" in self.options else {})

    def fit(self):
        if self.style == "formula":
            return quietly(fppr.ppr, self.formula(), data=self.data, **self.options)
        convert = np.asarray if self.style == "array" else lambda table: table
        arrays = {name: convert(table) for name, table in self.arrays().items()}
        return quietly(fppr.ppr, **self.options | arrays)

    def save_in_r(self, r, path):
        """Return R's components, or None if R complained."""
        options = {name: value for name, value in self.options.items() if name[:2] != "r_"}
        if self.style == "formula":
            formula = self.formula()
            data = {name: column.tolist() for name, column in self.data.items()}
        else:
            formula = None
            data = {name: np.asarray(table) for name, table in self.arrays().items()}
            options.pop("weights", None)
        arguments = {"formula": formula, "data": data, "kinds": KINDS, "options": options}
        return r.call("save_for_comparison", **arguments, rds=str(path))


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def draw_data(rng, n):
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    data["c"] = rng.integers(0, 6, n) / 1.0  # Ties.
    data["g"] = rng.permutation(np.resize(["east", "North", "west"], n))
    data["h"] = pd.Categorical(rng.permutation(np.resize(LEVELS, n)), LEVELS)
    data["w"] = rng.uniform(0.5, 1.5, n)
    data["y"] = np.sin(data.a + data.b) + data.c / 3 + (data.g == "east") + rng.normal(0, 0.3, n)
    data["y2"] = data.a * data.b + rng.normal(0, 0.3, n)
    return data.round({"y": pick(rng, [0, 2, 20])})


def draw_script(rng, build):
    style = pick(rng, ["formula", "formula", "frame", "array"])
    data = draw_data(rng, rng.integers(50, 200))
    nterms = pick(rng, [1, 2, 3])
    options = {"nterms": nterms, "max_terms": nterms + pick(rng, [0, 1, 2])} | build
    options |= pick(
        rng, [{}, {"bass": 4}, {"span": 0.3}, {"sm_method": "spline"}, {"sm_method": "gcvspline"}]
    )
    options |= pick(rng, [{}, {}, {"optlevel": 1}, {"optlevel": 3}])
    options |= pick(rng, [{}, {"weights": "w"}])
    terms = ["a", "b", "c"]
    if style == "formula":
        terms = [pick(rng, FIRST_TERMS), "b", "c", "g", "h"]
        options |= pick(rng, [{}, {}, {"subset": "d > -1"}, {"contrasts": {"h": "contr.helmert"}}])
        data.loc[rng.integers(0, len(data), pick(rng, [0, 3])), "b"] = np.nan
    return Script(data, pick(rng, [["y"], ["y"], ["y", "y2"]]), terms, options, style)


def _fitted(script, rng, count):
    """Return the labels of some rows that are fitted."""
    usable = script.data.dropna().query("d > -1").index
    return rng.choice(usable, count, replace=False)


def _change_values(script, rng, name):
    rows = _fitted(script, rng, pick(rng, [1, 4]))
    values = script.data[name]
    few = values.index.isin(rows)
    script.data[name] = pick(
        rng,
        [
            values + few * rng.normal(),
            values + few * 1e-4,
            values * 1.5,
        ],
    )


def plant_predictors(script, rng):
    _change_values(script, rng, "b")


def plant_response(script, rng):
    _change_values(script, rng, "y")


def plant_weights(script, rng):
    if "weights" not in script.options:
        script.options["weights"] = "w"
    elif rng.random() < 0.3:
        del script.options["weights"]
    else:
        script.data.loc[_fitted(script, rng, pick(rng, [1, 10])), "w"] += pick(rng, [1e-4, 1])


def plant_r_version(script, rng):
    script.options["r_version"] = "4.5" if script.options["r_version"] >= "4.6" else "4.6"


def plant_r_platform(script, rng):
    is_fused = script.options["r_platform"] in ("apple-silicon", "arm-linux")
    script.options["r_platform"] = (
        "x86-64" if is_fused else pick(rng, ["apple-silicon", "arm-linux"])
    )


def _round_values(script, rng, name):
    """Keep the digits that write.csv does, or move a few values in their tenth digit."""
    values = script.data[name]
    few = values.index.isin(_fitted(script, rng, pick(rng, [1, 4])))
    written = (values + 1e-13 / 3).map(lambda value: float(f"{value:.15g}"))
    script.data[name] = pick(rng, [written, values + few * 1e-9])


def plant_rounded_predictors(script, rng):
    _round_values(script, rng, "b")


def plant_rounded_response(script, rng):
    _round_values(script, rng, "y")


def plant_signs(script, rng):
    script.data[pick(rng, [["b"], ["b", "c"]])] *= -1


def plant_options(script, rng):
    options = script.options
    changes = [
        {"max_terms": options["max_terms"] + 1},
        {"nterms": options["nterms"] + 1, "max_terms": options["max_terms"] + 1},
        {"optlevel": 2 if "optlevel" in options else 1},
        {"sm_method": "supsmu" if "sm_method" in options else "spline"},
        {"standardize": True},
    ]
    own = {"supsmu": {"span": 0.5}, "spline": {"df": 7}, "gcvspline": {"gcvpen": 2}}
    options |= pick(rng, [*changes, own[options.get("sm_method", "supsmu")]])


def plant_rows(script, rng):
    data = script.data
    more = draw_data(rng, 4).assign(d=1.0).set_axis(range(1000, 1004))
    script.data = pick(
        rng,
        [
            data.drop(_fitted(script, rng, pick(rng, [1, 7]))),
            pd.concat([data, more]),
            pd.concat([data.drop(_fitted(script, rng, 2)), more]),
            data.sample(frac=1, random_state=rng),
            data.sort_values("a"),
        ],
    )
    if rng.random() < 0.4:
        script.data = script.data.reset_index(drop=True)


def plant_columns(script, rng):
    first, second, third, *rest = script.terms
    script.terms = pick(
        rng, [[first, second, *rest], [*script.terms, "d"], [third, first, second, *rest]]
    )


def plant_levels(script, rng):
    orders = {"g": [["North", "east", "west"]], "h": [LEVELS[::-1], sorted(LEVELS), [*LEVELS, "x"]]}
    name = pick(rng, list(orders))
    script.data[name] = pd.Categorical(script.data[name], pick(rng, orders[name]))


def plant_contrasts(script, rng):
    usual = "contr.treatment" if "contrasts" in script.options else "contr.SAS"
    script.options["contrasts"] = {"h": pick(rng, ["contr.sum", "contr.poly", usual])}


PLANTS = {
    "rows": plant_rows,
    "r_version": plant_r_version,
    "r_platform": plant_r_platform,
    "options": plant_options,
    "rounded predictors": plant_rounded_predictors,
    "rounded response": plant_rounded_response,
    "signs": plant_signs,
    "columns": plant_columns,
    "predictors": plant_predictors,
    "response": plant_response,
    "weights": plant_weights,
    "levels": plant_levels,
    "contrasts": plant_contrasts,
}

# As compare names them.
CAUSES = {"rounded predictors": "predictors", "rounded response": "response", "signs": "columns"}
ROUNDINGS = {"r_version", "r_platform", "rounded predictors", "rounded response"}


def plant(script, rng):
    """Plant one cause or two, and return their names. Rows go last, so that none is undone."""
    causes = list(PLANTS) if script.style == "formula" else list(PLANTS)[:-2]
    chosen = set(rng.choice(causes, pick(rng, [1, 2]), replace=False).tolist())
    for cause in reversed(PLANTS):
        if cause in chosen:
            PLANTS[cause](script, rng)
    return chosen
