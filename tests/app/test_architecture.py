"""What docs/architecture.md names exists."""

import ast
import re

import pytest

from rigs.docs import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()
TABLE = PAGE.partition("## From equation to function")[2].partition("\n## ")[0]
EQUATIONS = [re.findall(r"`(.+?)`", row) for row in re.findall(r"^\|.*", TABLE, re.MULTILINE)[2:]]


def functions_in(scope, prefix=""):
    for node in scope.body:
        if isinstance(node, ast.FunctionDef):
            yield prefix + node.name
        elif isinstance(node, ast.ClassDef):
            yield from functions_in(node, f"{node.name}.")


def test_the_table_covers_every_paper():
    assert re.findall(r"^\| ([A-Z]\S+) \|", TABLE, re.MULTILINE) == ["HIL-SERL", "RoHIL", "ITS", "SDW"]


@pytest.mark.parametrize("row", EQUATIONS, ids=" ".join)
def test_an_equation_is_where_the_table_says(row):
    file, *functions = row
    assert functions
    assert set(functions) <= set(functions_in(ast.parse((ROOT / "policies/rohil_policies" / file).read_text())))


@pytest.mark.parametrize("path", sorted(set(re.findall(r"`(rohil\w*/[\w/.]+)`", PAGE))))
def test_a_path_in_a_package_exists(path):
    assert any(ROOT.glob(f"[a-z]*/{path}"))
