"""Files as people save them. tests/reference compares clean ones with R's reading."""

import io

import numpy as np
import pandas as pd
import pytest

import fppr
from fppr._numerics.decimal_cells import UNDECIDED, read_cells
from fppr._numerics.decimals import read_number
from fppr._numerics.r_build import PLATFORMS, RBuild

from ..reference.csv_cases import drawn_numbers

CLEAN = "dose,side,y\n1.5,größer,10\n2.25,None,20\n3,None,30\n"
EXPECTED = pd.DataFrame(
    {"dose": [1.5, 2.25, 3], "side": ["größer", "None", "None"], "y": [10, 20, 30]}
)
NAN = float("nan")
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(folder, content, **options):
    (folder / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return fppr.read_csv(folder / "data.csv", **options)


TITLES = [
    "",
    "Trial 7\n",
    "Trial 7{0}{0}\n{0}{0}\n",
    "Trial 7\nexported today\n\n",
    "{0}{0}\n",
    "Trial 7{0} 2020\n",
    "Source: ONS{0} Labour Force Survey{0} 2020{0} table 3\n",
    "Trial 7\nExported:{0}2024-01-31{0}by hand\n\n",
    '"Trial 7,\nsecond wave"\n',
    "Dose{0}{0}Outcome\n",
    "sep={0}\n",
    '"sep={0}"\r\nTrial 7\n',
]


@pytest.mark.parametrize(
    "content",
    [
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


@pytest.mark.parametrize("title", TITLES)
@pytest.mark.parametrize("marks", [",.", ";,", ";.", "\t.", "\t,", "|."])
def test_a_dialect_and_a_title_need_no_option(tmp_path, title, marks):
    table = CLEAN.translate(str.maketrans(",.", marks))
    pd.testing.assert_frame_equal(read(tmp_path, title.format(marks[0]) + table), EXPECTED)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Mass, kg;Height\n70,5;1,8\n7;2\n", {"Mass, kg": [70.5, 7], "Height": [1.8, 2]}),
        ('id,steps\n1,"a; b\nc; d\ne; f"\n', {"id": [1], "steps": ["a; b\nc; d\ne; f"]}),
        ('a,b\n1, "x,\ny"\n', {"a": [1], "b": [" x,\ny"]}),
        ('a,b\n5" pipe,3" nail\n', {"a": ['5" pipe'], "b": ['3" nail']}),
        ("g,y,\na,NA,x\nb,7,\nc,8,\n", {"g": list("abc"), "y": [NAN, 7, 8], "": ["x", "", ""]}),
        ("x,y\n1,2\n2,3\n3,1\n4,4\n10,10\n", {"x": [1, 2, 3, 4, 10], "y": [2, 3, 1, 4, 10]}),
        ("firm,n\nBP,1\nShell,2\nTotal,7\n", {"firm": ["BP", "Shell", "Total"], "n": [1, 2, 7]}),
        ("g,u,v\na,1,5\nb,3,1\nc,2,3\n", {"g": list("abc"), "u": [1, 3, 2], "v": [5, 1, 3]}),
        ("id,tags\n1,a;b\n2,c;d;e\n", {"id": [1, 2], "tags": ["a;b", "c;d;e"]}),
        ("a;b\n1,234;x\n", {"a": [1.234], "b": ["x"]}),
        ("Title\nland,2019,2020\nUK,1,2\n", {"land": ["UK"], "2019": [1], "2020": [2]}),
        ("Title\na,b,c\nu,v,w\n", {"a": ["u"], "b": ["v"], "c": ["w"]}),
        ("a,,\n1,2,\n", {"a": [1], "": [2]}),
        ("sex,n\nTotal,4\nmale,2\nTotal,3\n", {"sex": ["Total", "male", "Total"], "n": [4, 2, 3]}),
        ("g,n\na,1\nb,2\nc,3\nd,6\n", {"g": list("abcd"), "n": [1, 2, 3, 6]}),
    ],
)  # fmt: skip
def test_a_table_is_not_mistaken_for_another(tmp_path, content, expected):
    np.testing.assert_equal(read(tmp_path, content, check_names=False).to_dict("list"), expected)


@pytest.mark.parametrize(
    ("content", "cause", "options"),
    [
        (CLEAN.replace(",", " "), "spaces", {"sep": r"\s+"}),
        (CLEAN.replace("0\n", "0,\n"), "ends in a separator", {"index_col": False}),
        (CLEAN.encode("cp1252"), "not UTF-8", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "not UTF-8", {"encoding": "utf-16"}),
        (CLEAN.replace("y\n", "y\nmg,,%\n"), "'mg', '%'.*units", {"skiprows": [1]}),
        (CLEAN.replace("y\n", "y\nmg,-,-\n"), "'mg'.*units", {"skiprows": [1]}),
        (SEMICOLONS.replace("y\n", "y\n[mg];text;1/s\n"), "units", {"skiprows": [1]}),
        ("Trial 7, second wave, final\n" + CLEAN, "'dose', 'y'.*names", {"skiprows": 1}),
        (CLEAN + "6.75,Total,60\n", "'Total'.*a total", {"nrows": 3}),
        (CLEAN + "Summe:,,60\nSource: a lab\n", "'Summe:'.*a total", {"nrows": 3}),
        (CLEAN + "6.75,,60\n", "'6.75', '60'.*a total", {"nrows": 3}),
        (CLEAN + "6.75,all,60\n", "a total", {"nrows": 3}),
        (CLEAN + "2.25,Average,20\n", "'Average'.*an average", {"nrows": 3}),
        (CLEAN + "6.75,Total (n=3),20\n", "a total", {"nrows": 3}),
        (CLEAN + "2.25,Mittel,20.0\n", "an average", {"nrows": 3}),
        (CLEAN + "\nSource: a lab\n", "'Source: a lab'.*a note", {"nrows": 3}),
        (CLEAN.replace("y\n", "y\n-,,-\n"), "'-', '-'.*units", {"skiprows": [1]}),
    ],
)
def test_names_the_option_that_gives_the_clean_result(tmp_path, content, cause, options):
    with pytest.raises(ValueError, match=f"{cause}.*{next(iter(options))}="):
        read(tmp_path, content)
    pd.testing.assert_frame_equal(read(tmp_path, content, **options), EXPECTED)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("1,2\n3,4\n", "header=None"),
        ("5.1,3.5,setosa\n4.9,3,setosa\n", "header=None"),
        ("r1,NA,7\nr2,3,4\n", "header=None"),
        ("a\tb\n1,234\t2\n", "'1,234'.*decimal="),
        ("a;b\n1.234;2\n", "'1.234'.*decimal="),
        ("a;b\n1.234,5;2\n1.200;3\n", "thousands="),
        ("a\n1,5\n2,25\n", "decimal commas.*sep=';'"),
        ("Title\na,b\nu,v\n", "title or its header"),
        ("a,b\n1,2\n3,4\n\nc,d\n5,6\n7,8\n9,1\n", "skiprows="),
        ("a,b\n1,2\n3,4\nc,d\n5,6\n7,8\n9,1\n", "'c', 'd' above numbers"),
        ("Trial results\n\ny\n1.5\n2.5\n3.5\n", "skiprows="),
        ("Trial results\ny\n1.5\n2.5\n3.5\n", "skiprows="),
        ("# Exported today\n# by hand\ny\n1.5\n2.5\n3.5\n", "skiprows="),
        ('a\tb\n1\t"1,5"\n', "only within quotes.*decimal="),
        ("Site:,Leeds\nYear:,2024\n,\ng,y\na,1.5\nb,2.5\na,3\nb,4\n", "skiprows="),
        ("Mass, kg;Height, m\n70,5;1,8\n", "',', ';'.*sep="),
        ("gene,family;genus,score\ng1,oak;red,1.25\n", "',', ';'.*sep="),
        ('n,place\n1,"the \\"Elm\\", north"\n', "escapechar="),
        ('"y"\n"1" 1.5\n"2" 2.5\n', "spaces.*sep="),
        (b"PK\x03\x04\x14\x00\x06\x00\x08\xff", r"Excel workbook \(.xlsx"),
        ("a,b\n12\x003,4\n", "NUL character in line 2"),
    ],
)
def test_what_reads_in_two_ways_is_refused(tmp_path, content, advice):
    with pytest.raises(ValueError, match=advice):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (CLEAN.replace("20", "?"), r"'y'.*na_values=\['\?'\]"),
        ('a\n"1,010.5"\n20\n30\n', "'1,010.5'.*thousands"),
    ],
)
def test_a_stray_cell_leaves_text_with_a_warning(tmp_path, content, advice):
    with pytest.warns(fppr.PPRWarning, match=advice):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["01/02/2024", "31/01/2024"], {}),
        (["2/1/2024", "1/31/2024"], {}),
        (["01.02.2024", "31.01.2024"], {}),
        (["2024-02-01", "2024-01-31"], {"dayfirst": True}),
        (["1 Feb 2024", "31 Jan 2024"], {}),
        (["01/02/24", "31/01/24"], {"date_format": "%d/%m/%y"}),
    ],
)
def test_dates_that_read_in_one_way(tmp_path, cells, options):
    days = read(tmp_path, "\n".join(["day", *cells]), parse_dates=["day"], **options).day
    assert days.tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-01-31")]


@pytest.mark.parametrize("cell", ["01/02/2024", "1.2.2024 10:30", "24/01/02"])
@pytest.mark.parametrize("options", [{"parse_dates": [0]}, {"parse_dates": True, "index_col": 0}])
def test_dates_that_read_in_two_ways_are_refused(tmp_path, cell, options):
    with pytest.raises(ValueError, match=f"{cell}.*two ways.*dayfirst"):
        read(tmp_path, f"day,y\n{cell},1\n", **options)


@pytest.mark.parametrize("gap", [[], [""]])
@pytest.mark.parametrize("stem", ["4" * 15, "9" * 17, "9" * 18, "12" * 12, "00" + "1" * 13])
def test_long_identifiers_keep_their_digits(tmp_path, stem, gap):
    cards = [stem + "1", stem + "2"]
    table = read(tmp_path, "card,g\n" + "".join(f"{card},a\n" for card in cards + gap))
    assert list(map(str, table.card[:2])) == cards


@pytest.mark.parametrize("row", [0, 1, 7, 262_143, 262_144, 299_999])
def test_a_cell_too_many_is_refused_wherever_it_stands(tmp_path, row):
    rows = ["1,2,3"] * 300_000
    rows[row] += ",check this"
    with pytest.raises(ValueError, match="Mend"):
        read(tmp_path, "\n".join(["a,b,c", *rows]))


def test_a_cell_more_in_every_row_is_its_name(tmp_path):
    table = read(tmp_path, "a,b\nr1,1,2\nr2,3,\n")
    assert table.a.to_dict() == {"r1": 1, "r2": 3}


def test_long_identifiers_stay_apart_as_groups(tmp_path):
    rows = (f"{9 * 10**17 + k // 4},{k // 4 + k % 3}" for k in range(40))
    table = read(tmp_path, "\n".join(["card,y", *rows]))
    assert len(fppr.ppr_gam("y ~ (1 | card)", data=table).random_effects["card"].levels) == 10


@pytest.mark.parametrize(("as_factors", "p"), [(False, 3), (True, 4)])
def test_only_a_factor_keeps_its_levels_through_a_filter(tmp_path, frame, as_factors, p):
    table = read(tmp_path, frame.to_csv(index=False), strings_as_factors=as_factors)
    assert fppr.ppr("y ~ a + g", data=table[table.g != "u"], nterms=1).p == p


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
        ("a\n1.5\n", {"dtype": int}, "cannot be of type int"),
        ("a\n1\n", {"usecols": ["b"]}, "usecols has 'b'"),
        ("a\n1\n", {"parse_dates": ["b"]}, "parse_dates has 'b'"),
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


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_kernel_reads_what_the_definition_reads(platform):
    r = RBuild(platform=platform)
    cells = drawn_numbers(1, 1000).inputs["text"].replace("\n", ",").split(",")[3:]
    values, kinds = read_cells(cells, ".", r)
    decided = np.flatnonzero(kinds != UNDECIDED)
    assert len(decided) > 0.8 * len(cells)
    assert values[decided].tolist() == [read_number(cells[k], r) for k in decided]
