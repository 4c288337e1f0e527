"""The models of lm, glm, MASS, mgcv, nlme and lme4 that `ppr_gam` is compared with.

python -m tests.reference.gam_peers        (needs R with MASS, mgcv, nlme, lme4 and sandwich)

The README credits the data sets.
"""

from pathlib import Path

import pandas as pd

from support.r_session import RSession

from . import store
from .cases import Case

PATH = store.FIXTURES / "gam-peers.zip"
_NOTTINGHAM = "data.frame(temp = c(nottem), month = c(cycle(nottem)), year = c(time(nottem)))"
_OZONE = 's(Solar.R, bs = "cr") + s(Wind, bs = "cr") + s(Temp, bs = "cr")'

# Each has R's data, R's call, and our formula and options.
PEERS = {
    "lm mtcars": ("mtcars", "lm(mpg ~ wt * factor(cyl) + hp, d)", "mpg ~ linear(wt * factor(cyl) + hp)", {}),
    "lm ToothGrowth": ("ToothGrowth", "lm(len ~ supp * factor(dose), d)", "len ~ linear(supp * factor(dose))", {}),
    "lm trees": ("trees", "lm(Volume ~ poly(Girth, 2) + offset(Height / 3), d, weights = Height)", "Volume ~ linear(poly(Girth, 2)) + offset(Height / 3)", {"weights": "Height", "robust": False}),
    "glm warpbreaks": ("warpbreaks", "glm(breaks ~ wool * tension, poisson, d)", "breaks ~ linear(wool * tension)", {"family": "poisson"}),
    "glm warpbreaks quasi": ("warpbreaks", "glm(breaks ~ wool / tension, quasipoisson, d)", "breaks ~ linear(wool / tension)", {"family": "quasipoisson"}),
    "glm Insurance": ("MASS::Insurance", "glm(Claims ~ District + Group + Age + offset(log(Holders)), poisson, d)", "Claims ~ linear(District + Group + Age) + offset(log(Holders))", {"family": "poisson"}),
    "glm birthwt": ("MASS::birthwt", "glm(low ~ age + lwt * smoke + factor(race), binomial, d)", "low ~ linear(age + lwt * smoke + factor(race))", {"family": "binomial"}),
    "glm menarche": ("MASS::menarche", "glm(Menarche / Total ~ Age, binomial, d, Total)", "I(Menarche / Total) ~ linear(Age)", {"family": "binomial", "weights": "Total"}),
    "gamma airquality": ("airquality", "glm(Ozone ~ Wind * Temp + Solar.R, Gamma('log'), d)", "Ozone ~ linear(Wind * Temp + Solar.R)", {"family": "gamma"}),
    "nb quine": ("MASS::quine", "MASS::glm.nb(Days ~ Sex * Age + Eth + Lrn, d)", "Days ~ linear(Sex * Age + Eth + Lrn)", {"family": "negbin"}),
    "gam mcycle": ("MASS::mcycle", 'gam(accel ~ s(times, bs = "cr", k = 20), data = d, method = "REML")', "accel ~ s(times, k=20)", {}),
    "gam airquality": ("airquality", f'gam(log(Ozone) ~ {_OZONE}, data = d, method = "REML")', f"log(Ozone) ~ {_OZONE}", {}),
    "gam airquality gamma": ("airquality", f'gam(Ozone ~ {_OZONE}, Gamma("log"), d, method = "REML")', f"Ozone ~ {_OZONE}", {"family": "gamma"}),
    "gam nottem": (_NOTTINGHAM, 'gam(temp ~ s(month, bs = "cc", k = 8) + s(year, bs = "cr"), data = d, method = "REML")', "temp ~ s(month, bs='cc', k=8, period=11) + s(year)", {}),
    "gam quakes": ("quakes", 'gam(stations ~ s(mag, bs = "cr") + s(depth, bs = "cr") + long, poisson, d, method = "REML")', "stations ~ s(mag) + s(depth) + linear(long)", {"family": "poisson"}),
    "gam Pima": ("MASS::Pima.te", 'gam(type ~ s(glu, bs = "cr") + s(age, bs = "cr") + s(bmi, bs = "cr"), binomial, d, method = "REML")', "type ~ s(glu) + s(age) + s(bmi)", {}),
    "tw quine": ("MASS::quine", 'gam(Days ~ Sex + Age + Eth, tw(), d, method = "REML")', "Days ~ linear(Sex + Age + Eth)", {"family": "tweedie"}),
    "lme Orthodont": ("nlme::Orthodont", "nlme::lme(distance ~ age * Sex, d, ~ 1 | Subject)", "distance ~ linear(age * Sex) + (1 | Subject)", {}),
    "lme ChickWeight": ("ChickWeight", "nlme::lme(log(weight) ~ Time + Diet, d, ~ 1 | Chick)", "log(weight) ~ linear(Time + Diet) + (1 | Chick)", {}),
    "glmer bacteria": ("MASS::bacteria", "lme4::glmer(y ~ trt + week + (1 | ID), d, binomial, nAGQ = 25)", "y ~ linear(trt + week) + (1 | ID)", {}),
    "glmer epil": ("MASS::epil", "lme4::glmer(y ~ lbase + trt + V4 + (1 | subject), d, poisson, nAGQ = 25)", "y ~ linear(lbase + trt + V4) + (1 | subject)", {"family": "poisson"}),
    "re epil": ("transform(MASS::epil, subject = factor(subject))", 'gam(y ~ lbase + trt + V4 + s(subject, bs = "re"), poisson, d, method = "REML")', "y ~ linear(lbase + trt + V4) + (1 | subject)", {"family": "poisson"}),
}  # fmt: skip


def frame_of(columns):
    def column(values):
        if not isinstance(values, dict):
            return values
        return pd.Categorical(values["labels"], values["levels"], bool(values["ordered"][0]))

    return pd.DataFrame({name: column(values) for name, values in columns.items()})


def main():
    with RSession(Path(__file__).parent) as r:
        cases = [
            Case(name, r.call("peer_data", data=data), {}, r.call("fit_peer", data=data, call=call))
            for name, (data, call, _, _) in PEERS.items()
        ]
    store.write_cases(PATH, cases)


if __name__ == "__main__":
    main()
