"""Where a file comes from, and pandas' options beside pandas' own reading."""

import csv
import gzip
import io
import itertools
import os
import threading
import types
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import fppr

from ..processes import posix_only

LONG = "a,g\n" + "".join(f"{k}.5,{'uv'[k % 2]}\n" for k in range(40_000))
TEXT = "id;code;x;n\n007;NA;-999,0;1\n012;ZA;2,5;-999\n-999;UK;1.000,5;3\n"
FORMAT = {"sep": ";", "decimal": ",", "thousands": "."}
OPTIONS = [
    {"keep_default_na": False},
    {"na_filter": False},
    {"na_values": [-999]},
    {"na_values": {"x": -999, "code": "UK"}},
    {"dtype": {"code": str}},
    {"dtype": defaultdict(lambda: str, x=float)},
    {"dtype": str},
    {"converters": {"n": lambda cell: f"<{cell}>"}},
    {"index_col": "code"},
    {"index_col": ["id", "x"]},
    {"usecols": ["id", "code", "x"]},
    {"nrows": 2},
    {"engine": "python"},
    {"dtype_backend": "numpy_nullable"},
]


@posix_only
def test_a_pipe_loses_no_row(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=(LONG,), daemon=True).start()
    assert fppr.read_csv(tmp_path / "pipe").a.tolist() == [k + 0.5 for k in range(40_000)]


def test_a_stream_is_read_from_where_it_stands():
    stream = io.StringIO("a title\n" + LONG)
    stream.readline()
    assert fppr.read_csv(stream).shape == (40_000, 2)


def test_a_compressed_file(tmp_path):
    (tmp_path / "data.csv.gz").write_bytes(gzip.compress(LONG.encode()))
    assert fppr.read_csv(tmp_path / "data.csv.gz").shape == (40_000, 2)


def test_the_pyarrow_engine_gives_the_same_table():
    tables = [fppr.read_csv(io.BytesIO(LONG.encode()), engine=name) for name in ("c", "pyarrow")]
    pd.testing.assert_frame_equal(*tables)


def cells(table):
    table = table.reset_index().astype(object)
    return table.where(table.notna(), None).to_dict("list")


@pytest.mark.filterwarnings("ignore::pandas.errors.ParserWarning")
@pytest.mark.parametrize(("one", "other"), list(itertools.combinations(OPTIONS, 2)), ids=str)
def test_options_mean_what_they_mean_in_pandas(one, other):
    """The index is set afterwards, since pandas 2.2 converts one whatever its dtype."""
    options = FORMAT | one | other
    ours = fppr.read_csv(io.StringIO(TEXT), **options)
    index = options.pop("index_col", None)
    theirs = pd.read_csv(io.StringIO(TEXT), **options)
    assert cells(ours) == cells(theirs.set_index(index) if index else theirs)


WIDE_TITLE = "Source: ONS, Labour Force Survey, 2020, table 3\nage,income\n31,2500\n45,3100\n"


@pytest.mark.filterwarnings("ignore::pandas.errors.ParserWarning")
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WIDE_TITLE, {"header": 1}),
        (WIDE_TITLE, {"header": [1], "engine": "python"}),
        ("Source\n\n" + WIDE_TITLE, {"header": 2}),
        ("Source\n" + WIDE_TITLE, {"header": 1, "skiprows": np.int64(1), "usecols": [1]}),
        (WIDE_TITLE, {"header": 1, "names": ["p", "q"]}),
        (WIDE_TITLE + "a, long, note\n", {"skiprows": lambda k: k == 0, "skipfooter": 1}),
        ('Survey, "wave 2\nid,name\n1,"x"\n2,"y"\n', {"skiprows": 1}),
        ('id;note\n1;"said, ""no"" twice"\n2;red, "dark"\n', {"sep": None}),
        ('a,b\n1,"x, ""y"""\n#, "\n2,"p, ""q"" r" # so\n', {"comment": "#"}),
        ('"a","b"\n1,"x"\n2,"y"\n', {"quoting": csv.QUOTE_NONNUMERIC, "engine": "python"}),
        ('a,b\n1, "x\n2,y\n', {"quoting": csv.QUOTE_NONE}),
        ("a,b\n1,'x, y'\n2,5\" pipe\n", {"quotechar": "'"}),
        ("a,b\n1,x\\,y\n", {"escapechar": "\\"}),
        ("a\tb\n1\tx\n", {"dialect": "excel-tab"}),
        ("a::b\n1::x\n", {"sep": "::"}),
        ("a,b~1,x~2,y", {"lineterminator": "~"}),
        ("a,b\n1,x\n2,y,z\n3,w\n", {"on_bad_lines": "skip"}),
        ("a,b\nTrue,x\nFalse,\n", {"dtype": {"a": bool, "b": "category"}}),
        ("a,b\n1,2\n,4\n", {"dtype": {"a": "Int64", "b": np.float32}}),
    ],
)
def test_lines_are_split_as_pandas_splits_them(text, options):
    ours, theirs = (read(io.StringIO(text), **options) for read in (fppr.read_csv, pd.read_csv))
    assert cells(ours) == cells(theirs)


def test_a_source_needs_only_a_read_method():
    source = types.SimpleNamespace(read=io.BytesIO(b"a\n1\n").read, __iter__=None)
    assert fppr.read_csv(source).a.tolist() == [1]


def test_a_quote_after_a_space_opens_as_in_r():
    table = fppr.read_csv(io.StringIO('n,town,v\n1, "Leeds, UK", "2.5"\n'))
    assert table.iloc[0].tolist() == [1, " Leeds, UK", 2.5]


def test_skipinitialspace_drops_that_space():
    table = fppr.read_csv(io.StringIO('n,town\n1, "Leeds, UK"\n'), skipinitialspace=True)
    assert table.town.tolist() == ["Leeds, UK"]


def test_a_name_with_vowel_signs_is_kept_and_works_in_a_formula():
    table = fppr.read_csv(io.StringIO("आयु,y\n1,2\n2,4\n3,6\n"))
    assert fppr.ppr("y ~ आयु", data=table, nterms=1).xnames == ["आयु"]


def test_a_missing_value_is_found_however_its_number_is_spelled():
    table = fppr.read_csv(io.StringIO("a\n-999.0\n-9.99e2\n1\n"), na_values=[-999])
    np.testing.assert_array_equal(table.a, [np.nan, np.nan, 1])
