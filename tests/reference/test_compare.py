"""`compare` against a running R: causes planted at random, and scripts ported from R."""

import copy
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from rrng import RRNG

import fppr
from support.r_session import RError

from . import planted
from .compare import check_fit, quietly
from .live import needs_r, with_seed

pytestmark = [needs_r, with_seed]

EXAMPLES = Path(__file__).parent.parent.parent / "examples"


def planted_trials(r, seed, path, count):
    """Yield a fit, R's components, and the causes of their difference."""
    for rng in np.random.default_rng(seed).spawn(count):
        script = planted.draw_script(rng, r.build)
        try:
            outputs = script.save_in_r(r, path)
        except RError:
            continue
        if outputs is not None:  # Else R complained, and has no answer.
            yield script.fit(), outputs, set()
            for changed in [copy.deepcopy(script) for _ in range(4)]:
                causes = planted.plant(changed, rng)
                yield changed.fit(), outputs, causes


def has_wrong_verdict(found, plants):
    """Rounding alone is never another model, and nothing else is ever excused."""
    return found.verdict == ("different" if plants <= planted.ROUNDINGS else "unstable")


def test_planted_causes_are_named_and_judged(r, seed, tmp_path):
    """The limits leave room for chance: doc/compare.md has the rates."""
    counts = Counter()
    for fit, outputs, plants in planted_trials(r, seed, tmp_path / "fit.rds", 200):
        found = fppr.compare(fit, tmp_path / "fit.rds")
        if found:  # Some changes move no bit.
            check_fit(fit, fit.mu, outputs, None)
            continue
        assert plants, found
        counts["unequal"] += 1
        counts["missed"] += set(found.causes) != {planted.CAUSES.get(n, n) for n in plants}
        counts["wrong verdict"] += has_wrong_verdict(found, plants)
    print(counts)
    assert counts["unequal"] > 600
    assert counts["missed"] <= 0.05 * counts["unequal"]
    assert counts["wrong verdict"] <= 0.01 * counts["unequal"]


@pytest.fixture
def run(r, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return lambda code: r.call("run_script", code=code, folder=str(tmp_path))


def test_a_port_with_a_text_column_and_scaled_columns(r, seed, run):
    run(f"""
        write.csv(MASS::Cars93, "cars.csv", row.names = FALSE)
        cars <- read.csv("cars.csv")
        cars <- cars[cars$Type != "Van" & !is.na(cars$Luggage.room), ]
        cars$power <- as.numeric(scale(log(cars$Horsepower)))
        cars$mass <- as.numeric(scale(cars$Weight))
        set.seed({seed})
        train <- cars[sample(nrow(cars), 60), ]
        saveRDS(ppr(log(Price) ~ power + mass + Origin + Type, data = train, nterms = 2), "fit.rds")
    """)
    cars = fppr.read_csv("cars.csv")
    cars = cars[(cars.Type != "Van") & cars["Luggage.room"].notna()].copy()
    cars["power"] = fppr.evaluate("scale(log(Horsepower))", cars)
    cars["mass"] = fppr.evaluate("scale(Weight)", cars)
    train = cars.iloc[RRNG(seed).sample(len(cars), 60)]
    formula = "log(Price) ~ power + mass + Origin + Type"
    fit = quietly(fppr.ppr, formula, data=train, nterms=2, **r.build)
    fppr.compare(fit, "fit.rds").check()


def test_a_port_with_semicolons_and_a_scaled_matrix(r, seed, run):
    run(f"""
        write.csv2(MASS::crabs, "crabs.csv", row.names = FALSE)
        crabs <- subset(read.csv2("crabs.csv"), sp == "B" | sex == "F")
        set.seed({seed})
        train <- crabs[runif(nrow(crabs)) < 0.8, ]
        x <- scale(cbind(as.matrix(train[c("FL", "RW", "CL")]), male = train$sex == "M"))
        saveRDS(ppr(x, train$BD, nterms = 2, max.terms = 4, bass = 3), "fit.rds")
    """)
    crabs = fppr.read_csv("crabs.csv").query("sp == 'B' or sex == 'F'")
    train = crabs[np.asarray(RRNG(seed).runif(len(crabs))) < 0.8]
    x = train[["FL", "RW", "CL"]].assign(male=train.sex == "M")
    options = {"nterms": 2, "max_terms": 4, "bass": 3, "standardize": True}
    fppr.compare(quietly(fppr.ppr, x, train.BD, **options, **r.build), "fit.rds").check()


def test_a_port_with_computed_columns_and_a_bootstrap(r, seed, run):
    run(f"""
        births <- transform(MASS::birthwt, kg = bwt / 1000, mass = lwt * 0.45359237,
                            habit = ifelse(smoke == 1, "Smoker", "non-smoker"))
        save(births, file = "births.RData")
        births <- births[births$age < 40, ]
        births$race <- factor(births$race, 1:3, c("white", "black", "other"))
        births$band <- cut(births$age, 3)
        set.seed({seed})
        again <- births[sample(nrow(births), replace = TRUE), ]
        fit <- ppr(kg ~ scale(mass) + habit + race + band, data = again, nterms = 1, max.terms = 3)
        saveRDS(update(fit, . ~ . + ui), "fit.rds")
    """)
    births = fppr.read_r_data("births.RData").query("age < 40").copy()
    births["race"] = fppr.factor(births.race, [1, 2, 3], ["white", "black", "other"])
    births["band"] = fppr.evaluate("cut(age, 3)", births)
    again = births.iloc[RRNG(seed).sample(len(births), len(births), replace=True)]
    formula = "kg ~ scale(mass) + habit + race + band"
    fit = quietly(fppr.ppr, formula, data=again, nterms=1, max_terms=3, **r.build)
    fppr.compare(quietly(fit.update, ". ~ . + ui"), "fit.rds").check()


@pytest.mark.parametrize(
    ("setup", "ours", "cause", "advice"),
    [
        ("level <- 7; f <- ppr(F, d, nterms = 2, bass = level)", {}, "options", "pass bass=7"),
        ("m <- 'gcv'; f <- ppr(F, d, nterms = 2, sm.method = m)", {}, "options", "gcvspline"),
        ("f <- ppr(F, d, nterms = 2, weights = Girth)", {"weights": "Girth * 3"}, "weights", "R's call"),
        ("f <- ppr(F, d, nterms = 2, weights = Girth)", {}, "weights", "weights = Girth"),
        ("f <- ppr(F, d, nterms = 2, ww = 3)", {}, "weights", "ww=[3.0]"),
        ("f <- ppr(F, d, nterms = 2, subset = Girth > 9)", {"subset": "Girth > 11"}, "rows", "Girth > 9"),
    ],
)  # fmt: skip
def test_a_refit_proves_the_remedy(r, seed, run, setup, ours, cause, advice):
    formula = "Volume ~ Girth + Height"
    run(f"d <- trees; {setup.replace('(F', f'({formula}')}; save(d, f, file = 'all.RData')")
    data = fppr.read_r_data("all.RData")
    fit = fppr.ppr(formula, data=data, nterms=2, **r.build, **ours)
    found = fppr.compare(fit, "all.RData")
    report = " ".join(str(found).split())
    assert found.causes == [cause]
    assert advice in report
    assert report.endswith("gives R's bits.")


@pytest.mark.filterwarnings("ignore:optlevel=0")
@pytest.mark.parametrize(
    ("formula", "in_r", "options"),
    [
        ("Volume ~ cut(Girth, 3) + I(Height - mean(Height))", "", {}),
        ("Volume ~ Girth + Height", ", max.terms = 3, optlevel = 0", {"max_terms": 3, "optlevel": 0}),
    ],
)  # fmt: skip
def test_a_fit_that_read_rds_refuses_is_compared(r, seed, run, formula, in_r, options):
    run(f"d <- trees; f <- ppr({formula}, d, nterms = 1{in_r}); save(d, f, file = 'all.RData')")
    data = fppr.read_r_data("all.RData")
    fit = fppr.ppr(formula, data=data, nterms=1, **r.build, **options)
    assert fppr.compare(fit, "all.RData")


def test_the_rounding_of_write_csv_is_named(r, seed, run):
    run("""
        d <- transform(rock, size = log(area), edge = log(peri))
        write.csv(d, "d.csv")
        saveRDS(ppr(perm ~ size + edge, data = d, nterms = 2), "fit.rds")
    """)
    fit = fppr.ppr("perm ~ size + edge", data=fppr.read_csv("d.csv"), nterms=2, **r.build)
    found = fppr.compare(fit, "fit.rds")
    assert found.causes == ["predictors"]
    assert "read_r_data" in str(found)


@pytest.mark.parametrize(
    "column",
    [
        'relevel(factor(c("u", "v", "w")), "w")',
        'factor(c("u", "v", "w"), c("w", "never", "v", "u"))',
        'ordered(c("u", "v", "w"), c("w", "u", "v"))',
        "factor(c(4, 6, 8))",
        'c("True", "False", "True")',
    ],
)
def test_update_keeps_the_levels_of_a_fit_from_r(r, seed, run, column):
    run(f"""
        d <- data.frame(rock, h = c("p", "q"), g = {column})
        write.csv(d, "d.csv", row.names = FALSE)
        saveRDS(ppr(perm ~ shape + h + g, data = d, nterms = 2), "fit.rds")
    """)
    theirs = fppr.read_rds("fit.rds")
    data = fppr.read_csv("d.csv", true_values=["True"], false_values=["False"])
    ours = quietly(theirs.update, data=data)
    fppr.compare(ours, theirs).check()
    assert quietly(ours.update, ". ~ . + peri").xnames == [*theirs.xnames, "peri"]
    np.testing.assert_allclose(theirs.predict(data), theirs.fitted_values)


@pytest.mark.parametrize("ascii", ["TRUE", "NA"])
def test_text_that_looks_like_a_hexadecimal_number(r, seed, run, ascii):
    run(f'saveRDS(data.frame(x = c(8, 0.5), g = c("0x1p+3", "a")), "d.rds", ascii = {ascii})')
    assert fppr.read_r_data("d.rds").to_dict("list") == {"x": [8, 0.5], "g": ["0x1p+3", "a"]}
