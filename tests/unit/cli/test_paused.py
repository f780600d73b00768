"""Paused objects are no findings, but a report lists them."""

import json

import pytest

from tests.unit.bundles import saved
from tests.unit.bundles.saved import analyze, report


def gadgets(*names, namespace="shop"):
    fields = {"spec": {"suspend": True}}
    return [saved.manifest("toys.example/v1", "Gadget", n, namespace, **fields) for n in names]


def dump(*bodies):
    return json.dumps(saved.listed(*bodies))


TWO = dump(*gadgets("anvil"), *gadgets("bell", namespace="lab"))


def test_text_lists_them_only_when_verbose():
    assert "anvil" not in analyze("-", stdin=TWO).stdout
    assert "Gadget shop/anvil, by spec.suspend" in analyze("-", "-v", stdin=TWO).stdout


def test_a_namespace_narrows_them():
    bell = {"kind": "Gadget", "namespace": "lab", "name": "bell", "by": "spec.suspend"}
    assert report("-", "-n", "lab", stdin=TWO)["stats"]["paused"] == [bell]


@pytest.mark.parametrize("flag", ["-v", "-ohtml"])
def test_the_list_is_bounded_and_its_names_stay_text(flag):
    many = dump(*gadgets("a\x1b]0;\u202e<script>", *(f"g{number}" for number in range(120))))
    text = analyze("-", flag, stdin=many).stdout
    assert "and 21 more" in text
    assert text.replace("\n", "").isprintable()
    assert flag == "-v" or "<script" not in text
