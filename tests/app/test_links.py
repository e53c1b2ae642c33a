"""Every link in the manual leads somewhere."""

import re

import pytest

from rigs.docs import PAGES, ROOT, read, sections


def broken_links(text, page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in sections(target.read_text())):
            yield link


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_and_anchor_resolves(page):
    assert list(broken_links(read(page), ROOT / "docs" / page)) == []


def test_a_missing_page_or_heading_is_noticed():
    text = "[a](gone.md), [b](#gone), [c](hardware.md#benchyaml), [d](hardware.md#1-wire-it), [e](#rewards)"
    assert list(broken_links(text, ROOT / "docs/teach.md")) == ["gone.md", "#gone", "hardware.md#benchyaml"]


@pytest.mark.parametrize("page", PAGES[1:])
def test_the_readme_lists_every_page(page):
    assert f"(docs/{page})" in read("../README.md")
