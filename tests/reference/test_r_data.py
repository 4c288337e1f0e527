"""What other packages leave in R's files, written by a running R and judged by it."""

import numpy as np
import pandas as pd
import pytest

import fppr

from .compare import quietly
from .live import needs_r

pytestmark = needs_r


@pytest.fixture
def run(r, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda code: r.call("run_script", code=code, folder=str(tmp_path))


def saved_column(run, code):
    run(f"x <- {code}; d <- data.frame(y = seq_along(x)); d$x <- x; saveRDS(d, 'd.rds')")
    return fppr.read_r_data("d.rds")["x"]


@pytest.mark.parametrize(
    "code",
    [
        "haven::labelled_spss(c(1, 99, 2), c(refused = 99), na_values = 99)",
        "haven::labelled_spss(c(1L, 97L, 98L, 99L), na_range = c(97, 98), na_values = 1L)",
        "haven::labelled(c(1, 2, haven::tagged_na('a')), c(yes = 1))",
        "lubridate::period(0:1, years = 1, months = 1:2, days = 3, hours = 4, minutes = 5)",
        "lubridate::hms(c('3:10:05', '2:45:50'))",
        "lubridate::dminutes(1:3)",
        "as.difftime(c(1, NA), units = 'weeks')",
        "as.POSIXct('2021-05-04 10:00', tz = 'GMT+2') + 0:1",
        "as.POSIXct('2021-05-04 10:00', tz = 'UTC-5:30') + 0:1",
        "as.POSIXct('2021-05-04 10:00', tz = 'CET-1CEST,M3.5.0,M10.5.0') + 0:1",
        "strptime(c('2022-02-01 08:00', NA, '1950-07-01 00:01'), '%F %R', tz = 'Europe/London')",
        "as.POSIXlt(.POSIXct(1667091600 + c(-1800, 1800.5), 'Europe/Paris'))",
        "trunc(as.POSIXct('2022-02-01 08:00', tz = 'GMT+2') + c(0, 9e4), 'days')",
        "ts(c(4, 5))",
        "1:1000",
    ],
)  # fmt: skip
def test_a_column_has_the_values_that_r_gives_it(run, code):
    column = saved_column(run, code)
    run("x <- readRDS('d.rds')$x; saveRDS(ifelse(is.na(x), NA, as.numeric(x)), 'meant.rds')")
    found = fppr.evaluate("as.numeric(x)", {"x": column})
    np.testing.assert_array_equal(found, fppr.read_r_data("meant.rds"))


def test_a_zone_that_is_an_offset_keeps_the_clock_time(run):
    (time,) = saved_column(run, "as.POSIXct('2020-07-01 12:00', tz = 'GMT-3')")
    assert time.isoformat() == "2020-07-01T12:00:00+03:00"


def test_clock_times_with_no_zone_get_none(run):
    (time,) = saved_column(run, "`attr<-`(strptime('2020-07-01 12:30', '%F %R'), 'tzone', NULL)")
    assert time.isoformat() == "2020-07-01T12:30:00"


def test_an_infinite_date_is_missing(run):
    column = saved_column(run, ".Date(c(18276, Inf, -Inf))")
    assert column.tolist() == [pd.Timestamp("2020-01-15"), pd.NaT, pd.NaT]


def test_declared_missing_text_is_missing(run):
    column = saved_column(run, "haven::labelled_spss(c('a', 'x'), na_values = 'x')")
    assert column.isna().tolist() == [False, True]


def test_latin1_is_read_as_windows_1252(run):
    code = "`Encoding<-`(rawToChar(as.raw(c(0x80, 0x96, 0x92, 0xfc))), 'latin1')"
    assert saved_column(run, code).tolist() == ["\u20ac\u2013\u2019\u00fc"]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("structure(c(2020.25, 2020.5), class = 'yearqtr')", "yearqtr"),
        ("structure(c(1, 2), class = c('cents', 'numeric'))", "cents"),
        ("lubridate::interval(.Date(0), .Date(1:2))", "Interval"),
        ("numeric_version(c('1.2', '3'))", "numeric_version"),
    ],
)
def test_a_class_that_is_not_known_is_refused_by_name(run, code, name):
    with pytest.raises(ValueError, match=f"column 'x' has the class '{name}'"):
        saved_column(run, code)


@pytest.mark.parametrize(
    "setting",
    [
        "contrasts(d$g) <- c(-0.5, 0, 0.5)",
        "contrasts(d$g, 1) <- cbind(trend = c(-1, 0, 1))",
        "contrasts(d$g) <- 'contr.sum'",
    ],
)
@pytest.mark.parametrize("formula", ["~ x * g", "~ x + factor(g)", "~ x + C(g, helmert)"])
def test_a_factor_keeps_its_contrasts(run, setting, formula):
    run(f"""
        d <- data.frame(x = 1:12 / 7, g = gl(3, 4)); {setting}; saveRDS(d, 'd.rds')
        saveRDS(model.matrix({formula}, d[-1, ]), 'x.rds')
    """)
    matrix = fppr.model_matrix(formula, fppr.read_r_data("d.rds").iloc[1:])
    pd.testing.assert_frame_equal(matrix, fppr.read_r_data("x.rds"), check_exact=True)


def test_contrasts_lapse_when_the_levels_change(run):
    run("d <- data.frame(g = gl(2, 2)); contrasts(d$g) <- c(-1, 1); saveRDS(d, 'd.rds')")
    data = fppr.read_r_data("d.rds")
    data["g"] = fppr.factor(data.g, ["2", "1"])
    assert fppr.model_matrix("~ g", data).g1.tolist() == [1, 1, 0, 0]


def test_parts_and_fits_have_the_labels_of_the_whole(run):
    run("""
        whole <- rock; part <- rock[31:45, ]; matrix <- as.matrix(part)
        fit <- ppr(perm ~ area + peri, data = part, nterms = 1); values <- fitted(fit)
        save(part, matrix, fit, values, file = 'all.RData')
    """)
    found = [fppr.read_r_data("all.RData", name) for name in ("part", "matrix", "values")]
    found.append(fppr.read_rds("all.RData").fitted_values)
    assert [each.index.tolist() for each in found] == [list(range(30, 45))] * 4


@pytest.mark.parametrize("ascii", ["FALSE", "TRUE"])
@pytest.mark.parametrize(
    "code",
    [
        "lme4::lmer(Reaction ~ Days + (1 | Subject), lme4::sleepstudy)",
        "lattice::xyplot(mpg ~ wt, mtcars)",
        "mgcv::gam(mpg ~ s(wt), data = mtcars)",
        "compiler::cmpfun(function(x) local({y <- 1; y}))",
        "list(as.raw(0:255), 1i, sum, `if`, asNamespace('stats'), as.environment('package:stats'))",
        "list((function(...) environment())(1, a = 2), methods::getClass('numeric'), stdin())",
    ],
)
def test_a_table_is_read_whatever_lies_before_it(run, code, ascii):
    run(f"other <- {code}; d <- data.frame(a = 1.5); save(other, d, file = 'f', ascii = {ascii})")
    assert fppr.read_r_data("f", "d").to_dict("list") == {"a": [1.5]}


def test_the_x_and_y_of_a_script_give_its_fit(r, run):
    run("X <- as.matrix(swiss[-1]); y <- swiss$Fertility; fit <- ppr(X, y, nterms = 1)\n"
        "save(X, y, fit, file = 'xy.RData')")  # fmt: skip
    x, y = (fppr.read_r_data("xy.RData", name) for name in "Xy")
    assert fppr.compare(quietly(fppr.ppr, x, y.to_numpy(), nterms=1, **r.build), "xy.RData")


def test_a_table_is_read_however_well_it_packs(run):
    run("saveRDS(expand.grid(a = 1:60 / 2, b = 1:60 / 4, c = 1:80 / 8), 'd.rds')")
    assert fppr.read_r_data("d.rds").shape == (288_000, 3)
