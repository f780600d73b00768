"""A shortened line or error keeps the part that matters."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlwatch.model.excerpt import excerpt, quoted

ROOT = "no supplier has size large"
PADDING = "label " * 150
ZAP = {"level": "error", "msg": "Reconciler error", "labels": PADDING}


@pytest.mark.parametrize("limit", [100, 170, 600])
@pytest.mark.parametrize(
    "line",
    [
        json.dumps(ZAP | {"error": f'ordering "parts": {ROOT}', "stacktrace": PADDING}),
        json.dumps(ZAP | {"error": f"{'while trying: ' * 80}{ROOT}", "object": PADDING}),
        json.dumps({"error": None, "labels": PADDING, "message": ROOT, "more": PADDING}),
        f'E0115 08:00:00.000000 1 a.go:1] "Failed" object="{PADDING}" err="{ROOT}" b="{PADDING}"',
        f'time=08:00:00 level=error labels="{PADDING}" msg="{ROOT}" more="{PADDING}"',
        f"E0115 08:00:00.000000 1 a.go:1] error syncing {PADDING}: {ROOT}",
        f'ERROR syncing {PADDING}: {ROOT} {{"a": 1, "stacktrace": "{PADDING}"}}',
    ],
)
def test_a_line_keeps_its_start_and_its_root_cause(line, limit):
    short = excerpt(line, limit)
    assert len(short) <= limit
    assert short.startswith(line[:15])
    assert ROOT in short
    assert ROOT in excerpt(short, 100)


@given(
    st.lists(st.sampled_from(['"error":"', " err=", '"', "\\", "word ", ' "stacktrace":', "msg="])),
    st.integers(40, 200),
)
def test_any_line_fits_and_a_short_one_is_whole(parts, limit):
    line = "".join(parts * 3)
    short = excerpt(line, limit)
    assert len(short) <= limit
    assert (short == line) if len(line) <= limit else ("…" in short)


def test_an_error_is_masked_before_its_middle_is_cut():
    for length in range(150, 350, 7):
        text = quoted(f"{'a' * 400} password=hunter2hunter2 {'b' * length}: {ROOT}")
        assert text.endswith(ROOT)
        assert "nter2" not in text


@pytest.mark.parametrize("limit", range(150, 190, 3))
@pytest.mark.parametrize("form", ["{words}: {words}", 'level=error {words} err="{words}" a=b'])
def test_no_word_is_cut_in_two(form, limit):
    line = form.replace("{words}", " ".join(["warehouse", "inventory", "replenishment"] * 9))
    assert set(excerpt(line, limit).split()) - {"…"} <= set(line.split())


def test_without_spaces_the_cut_is_at_punctuation_or_else_anywhere():
    assert excerpt("/".join(["warehouse"] * 20), 60) == (
        "warehouse/warehouse … warehouse/warehouse/warehouse"
    )
    assert excerpt("a" * 200, 60) == f"{'a' * 19} … {'a' * 38}"
