"""Values without quotes, and which field names a line's object."""

import pytest

from ctrlwatch.logs.meaning.keys import subject_of
from ctrlwatch.logs.reading.formats import parse


@pytest.mark.parametrize(
    ("pairs", "field", "value"),
    [
        ("msg=cannot water the tree name=oak", "msg", "cannot water the tree"),
        ("msg=cannot water the tree name=oak", "name", "oak"),
        ("err=dial tcp 10.0.0.9:80: no route", "err", "dial tcp 10.0.0.9:80: no route"),
        ('error=rpc error: code = Unknown try="2"', "error", "rpc error: code = Unknown"),
        ("name=oak because it is dry", "name", "oak"),
        ("err=null and all is well", "err", "null"),
        ("err= name=oak", "err", ""),
        ("time=2031-03-04 10:00:00.5 msg=hello", "time", "2031-03-04 10:00:00.5"),
    ],
)
def test_only_a_sentence_or_a_time_runs_past_a_space(pairs, field, value):
    assert parse(f"level=error {pairs}").fields[field] == value


@pytest.mark.parametrize(
    ("pairs", "name"),
    [
        ('msg="pruning strategy applied" tr=oak.v2 id=k3 namespace=farm strategy=gentle', "oak.v2"),
        ('msg="entered a new phase" phase=growing namespace=farm plant=oak', "oak"),
        ('msg="watered the tree" tree=oak hose=green namespace=farm', "oak"),
        ('msg="changed the watering mode" wateringMode=drip namespace=farm', ""),
        ('msg="watered" plant=oak hose=green namespace=farm', ""),
        ('msg="watered" plant=oak', ""),
        ('msg="listed" resource=trees component=cache namespace=farm', ""),
        ('msg="scraped" plant=oak namespace=Cloud/Trees', ""),
    ],
)
def test_the_object_is_in_the_field_that_holds_a_name(pairs, name):
    assert subject_of(parse(f"level=info {pairs}"), {}).key.name == name
