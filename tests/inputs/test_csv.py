"""Files as people save them. tests/reference compares clean ones with R's reading."""

import io

import numpy as np
import pandas as pd
import pytest

import fppr
from fppr._numerics.decimals import UNDECIDED, read_cells, read_number

from ..reference.csv_cases import drawn_numbers

CLEAN = "dose,side,y\n1.5,größer,10\n2.25,None,20\n3,None,30\n"
EXPECTED = pd.DataFrame(
    {"dose": [1.5, 2.25, 3], "side": fppr.factor(["größer", "None", "None"]), "y": [10, 20, 30]}
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(folder, content, **options):
    (folder / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return fppr.read_csv(folder / "data.csv", **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("10\n", "10\n,,\n") + " , ,\n",
        CLEAN.replace("\n", ",,\n"),
    ],
)
def test_gives_the_clean_result(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path, content), EXPECTED)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (SEMICOLONS, {"sep": ";", "decimal": ","}),
        (CLEAN.replace(",", "\t"), {"sep": "\t"}),
        (CLEAN.replace(",", " "), {"sep": r"\s+"}),
        ("Trial 7\n" + CLEAN, {"skiprows": 1}),
        ("Trial 7,,\n,,\n" + CLEAN, {"skiprows": 2}),
        ("Trial 7\nexported today\n" + CLEAN, {"skiprows": 2}),
        (",,\n" + CLEAN, {"skiprows": 1}),
        (CLEAN.replace("0\n", "0,\n"), {"index_col": False}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_names_the_option_that_gives_the_clean_result(tmp_path, content, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}="):
        read(tmp_path, content)
    pd.testing.assert_frame_equal(read(tmp_path, content, **options), EXPECTED)


@pytest.mark.parametrize(
    ("content", "options", "advice"),
    [
        (SEMICOLONS, {"sep": ";"}, "'dose'.*'1,5'.*decimal=','"),
        (CLEAN.replace("20", "?"), {}, r"'y'.*na_values=\['\?'\]"),
        ("a,b\nx,1\nTotal,1\n", {}, "'Total'.*nrows"),
        ('a\n"1,010.5"\n20\n30\n', {}, "'1,010.5'.*thousands"),
        ("1,2\n3,4\n", {}, "header=None"),
        ("day\n01/02/2024\n", {"parse_dates": ["day"]}, "'01/02/2024'.*dayfirst"),
    ],
)
def test_warns_of_a_likely_misreading(tmp_path, content, options, advice):
    with pytest.warns(fppr.PPRWarning, match=advice):
        read(tmp_path, content, **options)


def test_the_options_of_pandas_work_together(tmp_path):
    content = 'id,my day,zip,n\nr1,2024-01-31,007,"1,000.5"\nr2,NA,010,?\n'
    options = {"parse_dates": ["my day"], "dtype": {"zip": str}, "na_values": "?", "thousands": ","}
    table = read(tmp_path, content, index_col="id", check_names=False, **options)
    assert table.loc["r1"].tolist() == [pd.Timestamp("2024-01-31"), "007", 1000.5]
    assert table.isna().loc["r2"].to_dict() == {"my day": True, "zip": False, "n": True}


@pytest.mark.parametrize(
    ("content", "options", "names"),
    [
        ("id,my day\n1,2\n", {"usecols": ["my day"]}, ["my.day"]),
        ("1,2\n", {"header": None}, ["V1", "V2"]),
        ("a,a\n", {"check_names": False}, ["a", "a"]),
    ],
)
def test_options_that_change_the_names(content, options, names):
    assert list(fppr.read_csv(io.BytesIO(content.encode()), **options)) == names


def test_na_can_be_text(tmp_path):
    assert read(tmp_path, "code\nNA\n", keep_default_na=False).code.tolist() == ["NA"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("day\n2024-01-31\nsoon\n", {"parse_dates": ["day"]}, "'soon'"),
        ("", {}, "is empty"),
        ("a\n1\n", {"index_col": 0}, "leaves no column"),
        ("a\n1\n", {"usecols": []}, "leaves no column"),
    ],
)
def test_options_that_cannot_be_met(tmp_path, content, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content, **options)


@pytest.mark.parametrize("marks", ["?", ["?"], {"id": "?", "n": ["?"]}, {"id": ["?"], "n": "?"}])
@pytest.mark.parametrize("dtype", [None, {"n": float}])
def test_missing_values_in_the_index_and_beside_it(tmp_path, marks, dtype):
    table = read(tmp_path, "id,n\na,?\n?,2\n", index_col="id", na_values=marks, dtype=dtype)
    assert table.index.isna().tolist() == [False, True]
    assert table.n.isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a,b\n1,2\n?,?\n,\n", {"na_values": "?"}),
        ("a,b\n1,2\n?,\n,\n", {"na_values": ["?", ""]}),
        ("a,b\n1,2\nNA,NA\n,\n", {"keep_default_na": True}),
        ("id,a,b\nx,1,2\ny,,\n,,\n", {"index_col": "id"}),
        ("id,a,b\n7,1,2\n8,,\n,,\n", {"index_col": 0}),
        (",a,b\n0,1,2\n1,,\n", {"index_col": 0}),
        ("id,k,a,b\nx,1,1,2\n,2,,\n,,,\n", {"index_col": [0, 1]}),
        ("a,b\nx,1,2\ny,,\n", {}),
    ],
)
def test_a_row_of_missing_values_is_not_a_blank_row(tmp_path, content, options):
    table = read(tmp_path, content, **options)
    np.testing.assert_array_equal(table.to_numpy(), [[1, 2], [np.nan, np.nan]])


@pytest.mark.parametrize("ids", [[1, 2, 3], [0, 1, 2], [10, 20, 30], [3, 1, 7]])
@pytest.mark.parametrize(
    ("header", "options"),
    [("id,a", {"index_col": "id"}), (",a", {"index_col": 0}), ("a", {"engine": "python"})],
)
def test_rows_keep_their_numbers(tmp_path, ids, header, options):
    table = read(tmp_path, header + "".join(f"\n{k},{k}.5" for k in ids), **options)
    assert table.a.to_dict() == {k: k + 0.5 for k in ids}


@pytest.mark.parametrize(("n", "day"), [("n", "day"), (2, 3)])
@pytest.mark.parametrize("layout", [{}, {"usecols": ["n", "day"]}, {"index_col": 0}])
def test_options_count_columns_as_the_file_does(tmp_path, n, day, layout):
    content = "id,g,n,day\n1,a,-99,2024-01-31\n2,b,NA,NA\n3,c,5,\n"
    options = {"na_values": {n: -99}, "dtype": {n: float}, "parse_dates": day}
    table = read(tmp_path, content, **options, **layout)
    np.testing.assert_array_equal(table.n, [np.nan, np.nan, 5.0])
    assert table.day.tolist() == [pd.Timestamp("2024-01-31"), pd.NaT, pd.NaT]


def test_a_header_as_in_r(tmp_path):
    assert read(tmp_path, "a\nb\n", header=True).to_dict("list") == {"a": ["b"]}
    assert read(tmp_path, "a\nb\n", header=False).to_dict("list") == {"V1": ["a", "b"]}


def test_the_kernel_reads_what_the_definition_reads():
    cells = drawn_numbers(1, 1000).inputs["text"].replace("\n", ",").split(",")[3:]
    values, kinds = read_cells(cells, ".")
    decided = np.flatnonzero(kinds != UNDECIDED)
    assert len(decided) > 0.8 * len(cells)
    assert values[decided].tolist() == [read_number(cells[k]) for k in decided]
