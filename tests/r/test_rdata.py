"""What fppr/_r/rds/parser.py assumes of rdata's private parts, and the limit on a file's size."""

import gzip
import inspect
import struct
import sys

import pytest
from rdata.parser._ascii import ParserASCII
from rdata.parser._parser import Parser
from rdata.parser._xdr import ParserXDR

import fppr

from ..processes import run
from ..reference import store

HEADER = b"X\n" + struct.pack(">3i", 2, 0x040202, 0x020300)
LIST, NULL = 19, 254


@pytest.mark.parametrize(
    ("function", "parameters"),
    [
        (Parser.parse_R_object, "self reference_list bytecode_rep_list info_int"),
        (Parser._parse_vector_value, "self reference_list bytecode_rep_list"),
        (Parser.parse_int, "self"),
        (Parser.parse_string, "self length"),
        (Parser.parse_all, "self"),
        (ParserASCII._readline, "self"),
        (ParserASCII, "data expand_altrep altrep_constructor_dict"),
        (ParserXDR, "data expand_altrep altrep_constructor_dict"),
    ],
)
def test_the_parts_that_are_used_have_not_changed(function, parameters):
    assert list(inspect.signature(function).parameters) == parameters.split()


@pytest.mark.parametrize(("file", "name"), [("bomb.rds", None), ("tables.RData", "kinds")])
def test_lists_and_texts_count_towards_the_limit(file, name, monkeypatch):
    """The unpacked bytes alone would pass."""
    path = store.folder("4.6") / file
    monkeypatch.setenv("FPPR_MEMORY_LIMIT_GIB", "0.1" if name is None else "3e-5")
    with pytest.raises(ValueError, match=r"^reading .* above the limit"):
        fppr.read_r_data(path, name)


def test_a_list_that_is_longer_than_its_file_is_damage(tmp_path):
    (tmp_path / "d.rds").write_bytes(HEADER + struct.pack(">3i", LIST, 2**30, NULL))
    with pytest.raises(ValueError, match="damaged"):
        fppr.read_r_data(tmp_path / "d.rds")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_a_file_past_the_limit_is_refused_in_little_memory(tmp_path):
    """It would unpack to 5 GiB, and the process may grow by 100 MiB."""
    (tmp_path / "d.rds").write_bytes(gzip.compress(HEADER) + gzip.compress(bytes(2**24)) * 320)
    code = f"""
        import resource, fppr, rdata
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + 100 * 2**20,) * 2)
        try:
            fppr.read_r_data({str(tmp_path / "d.rds")!r})
        except ValueError as error:
            print(error)
    """
    assert "above the limit of 16 GiB" in run(code)
