import copy
import json
import textwrap

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlwatch.bundles.objects import manifests
from ctrlwatch.bundles.objects.folder_kinds import NO_KIND
from ctrlwatch.bundles.objects.safe_yaml import load_yaml
from tests.unit.bundles import saved
from tests.unit.bundles.saved import listed, node, only, profile, refusal, report

BODIES = [node("oak"), node("elm"), profile("oak"), node("ash", created=3000)]
ALIAS_BOMB = "apiVersion: v1\nkind: Node\na0: &a0 [x, x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [*a{level}, *a{level}]\n" for level in range(60)
)
WRITTEN = {
    "a YAML list": yaml.safe_dump(listed(*BODIES)),
    "CRLF and a BOM": "\ufeff" + yaml.safe_dump(listed(*BODIES)).replace("\n", "\r\n"),
    "CR alone": yaml.safe_dump(listed(*BODIES)).replace("\n", "\r"),
    "times with an offset": yaml.safe_dump(listed(*BODIES)).replace("Z'", "+00:00'"),
    "times without quotes": yaml.safe_dump(listed(*BODIES))
    .replace("'2025", "2025")
    .replace("Z'", "Z"),
    "indented items": "# mine\napiVersion: v1\nkind: List\nitems:\n"
    + "".join(f"  - {json.dumps(body)}\n" for body in BODIES),
    "JSON": json.dumps(listed(*BODIES), indent=4),
    "JSON on one line": json.dumps(listed(*BODIES)),
    "a bare list": yaml.safe_dump(BODIES),
    "a bare list in JSON": json.dumps(BODIES, indent=2),
}


@pytest.mark.parametrize("way", WRITTEN)
def test_the_output_of_kubectl_get_is_read(tmp_path, way):
    path = tmp_path / "objects.log"
    path.write_text(WRITTEN[way])
    late = [each for each in report(path)["findings"] if each["state"] == "firing"]
    assert [(each["subject"]["name"], each["details"]["waitSeconds"]) for each in late] == [
        ("elm", 3000)
    ]


def test_one_profile_alone_does_not_say_that_the_others_are_missing():
    result = report("-", stdin=yaml.safe_dump_all(BODIES))
    assert (result["findings"], result["stats"]["objects"]) == ([], {"Node": 3, "Profile": 1})


def test_a_log_under_a_line_that_looks_like_yaml_is_still_a_log():
    log = "kind: my notes from the incident\n" + saved.pod_log(*saved.denials())
    assert only(report("-", stdin=log), "LeaseDenied")["count"] == 13


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (ALIAS_BOMB, "aliases stand for over"),
        ("apiVersion: v1\nkind: &loop [*loop]\n", "refers to the value that holds it"),
        ("apiVersion: v1\nkind: " + "[" * 200_000, "nest"),
        ("apiVersion: v1\nkind:\n" + "- " * 200_000 + "x", "nested more than"),
        ('{\n "kind": "Node", "a": ' + "[" * 200_000, "not valid JSON"),
        ("apiVersion: v1\nkind: !!python/object/apply:os.getcwd []\n", "not valid YAML"),
        ("apiVersion: v1\nkind: !!bool maybe\n", "not valid YAML"),
        ("apiVersion: v1\nkind: Node\nnote: " + "a" * (5 << 20), "an object of over"),
        (yaml.safe_dump(listed(*BODIES))[:-200], "cut off"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_hostile_or_broken_document_gets_one_line(content, why):
    assert why in refusal("-", stdin=content)


def test_cutting_the_bulk_leaves_every_other_field():
    body = saved.pod("shop", "till", {"env": "test", "args": "x"})
    body["spec"]["containers"][0] |= {"env": [{"name": "A", "value": "1\n\n2"}], "tty": True}
    body["spec"]["volumes"] = [{"name": "scratch"}]
    ((_, found),) = manifests.read_manifest(
        yaml.safe_dump(listed(body)).encode(), NO_KIND
    ).objects()
    body["spec"] = {
        "nodeName": "oak",
        "containers": [{"args": ["--v=2"], "name": "manager", "tty": True}],
    }
    assert found == body


def paths_in(value, path=()):
    yield path
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield from paths_in(child, (*path, key))


SOUND = listed(
    node("oak"),
    profile("oak", degraded=True),
    saved.pod(saved.TUNING, "tuner", {"name": "cluster-node-tuning-operator"}),
    saved.lease(saved.TUNING, "node-tuning-operator-lock", "someone_1", 900),
)
WRONG = [
    None,
    True,
    -1,
    1e308,
    10**30,
    "",
    "\x1b[2J",
    "9999-12-31T23:59:59-23:00",
    "9999-12-31T23:59:59Z",
    [],
    [1],
    {1: 2},
]


@settings(max_examples=400)
@given(st.sampled_from(list(paths_in(SOUND))[1:]), st.sampled_from(WRONG))
def test_a_field_of_any_type_gives_a_report_or_one_line(path, wrong):
    document = parent = copy.deepcopy(SOUND)
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = wrong
    result = saved.analyze("-", stdin=yaml.dump(document, Dumper=yaml.CSafeDumper))
    assert len(result.stderr.splitlines()) == (result.exit_code == 2)
    assert "\x1b" not in result.output


NODES, PROFILES = listed(node("oak"), node("elm"), node("ash", 3000)), listed(profile("oak"))


@pytest.mark.parametrize("write", [yaml.safe_dump, lambda body: json.dumps(body, indent=4) + "\n"])
@pytest.mark.parametrize(
    "layout",
    [
        "{}{}",
        "$ kubectl get nodes -o yaml\n{}me@oak:~$ oc get profiles -A -o yaml\n{}$ \n",
        "Warning: v1 is deprecated\n{}No resources found\n{}",
        "prod on main\n~ > kgn \\\n  -o yaml\n{}=== profiles ===\n{}[me@oak ~]$ exit\n",
        "$ oc get nodes\nNAME  STATUS\noak   Ready\n{}error: no such kind: x\n{}",
        "The nodes:\n\n```yaml\n{}```\nAnd the profiles:\n```\n{}```\nThanks!\n",
    ],
)
def test_appended_outputs_are_all_read_whatever_stands_between(write, layout):
    result = report("-", stdin=layout.format(write(NODES), write(PROFILES)))
    assert result["stats"]["objects"] == {"Node": 3, "Profile": 1}
    assert ("TunedProfileLate", "firing") in saved.states(result)
    assert not result["stats"]["skipped"]


@pytest.mark.parametrize("write", [yaml.safe_dump, lambda body: json.dumps(body, indent=4) + "\n"])
def test_appended_outputs_may_be_indented_as_markdown(write):
    content = "The output:\n\n" + textwrap.indent(write(NODES) + write(PROFILES), "    ")
    assert report("-", stdin=content)["stats"]["objects"] == {"Node": 3, "Profile": 1}


@pytest.mark.parametrize("layout", ["{objects}{log}", "{log}{objects}", "```\n{objects}```\n{log}"])
def test_a_log_pasted_beside_objects_is_read_too(layout):
    content = layout.format(objects=yaml.safe_dump(NODES), log=saved.pod_log(*saved.denials()))
    result = report("-", stdin=content)
    assert (result["stats"]["objects"], only(result, "LeaseDenied")["count"]) == ({"Node": 3}, 13)
    for each in only(result, "LeaseDenied")["evidence"]:
        assert each["text"][:21] in content.splitlines()[each["line"] - 1]


@pytest.mark.parametrize(
    "quoted", ["apiVersion: v1\nkind: {cut\n", '{"kind":"Pod","level":"info","msg":"seen"}\n']
)
def test_a_log_that_quotes_an_object_is_a_log(quoted):
    content = saved.pod_log((0, "applying")) + quoted + saved.pod_log(*saved.denials())
    assert only(report("-", stdin=content), "LeaseDenied")["count"] == 13


def test_an_object_with_a_wrapped_line_is_refused():
    content = yaml.safe_dump(profile("oak", degraded=True)).replace("Applied", "App\nlied")
    assert "may have been wrapped" in refusal("-", stdin=content)


def test_a_single_object_is_judged_as_in_a_list():
    cluster = saved.manifest(
        "cluster.open-cluster-management.io/v1",
        "ManagedCluster",
        "edge",
        labels={"vendor": "kind"},
        status={"conditions": [saved.condition("ManagedClusterJoined", True, 20)]},
    )
    for body in (cluster, profile("oak", degraded=True)):
        alone = report("-", stdin=yaml.safe_dump(body))["findings"]
        assert alone and alone == report("-", stdin=yaml.safe_dump(listed(body)))["findings"]


def test_a_single_profile_beside_all_nodes_is_judged_and_makes_no_other_node_late():
    result = report("-", stdin=yaml.safe_dump_all([NODES, profile("oak", degraded=True)]))
    assert saved.states(result) == [("TunedProfileDegraded", "firing")]


YAML_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.dates() | st.text() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(YAML_VALUES)
def test_yaml_loads_as_pyyaml_loads_it(value):
    text = yaml.safe_dump([value, value]) + "- &a {b: 1, c: 2}\n- {<<: *a, c: 3, '<<': !!str 4}\n"
    assert load_yaml(text.encode()) == [yaml.load(text, yaml.CSafeLoader)]


@pytest.mark.parametrize("ending", ["yaml", "json"])
def test_the_custom_resources_of_a_support_bundle_are_read(tmp_path, ending):
    stuck = saved.manifest("shop.example/v1", "Till", "left", "shop")
    stuck["metadata"] |= {"deletionTimestamp": saved.stamp(60), "finalizers": ["shop.example/cash"]}
    write = yaml.safe_dump if ending == "yaml" else lambda body: json.dumps(body, indent=2)
    files = {
        "nodes.json": json.dumps(listed(node("oak"), node("elm"), node("ash", 3000)), indent=2),
        f"custom-resources/profiles.tuned.openshift.io/{saved.TUNING}.{ending}": write(
            [profile("oak", degraded=True), profile("elm"), profile("ash")]
        ),
        f"custom-resources/tills.shop.example/shop.{ending}": write([stuck]),
        "custom-resources/custom-resources-errors.json": "null",
        "pods-errors.json": '["forbidden"]',
    }
    result = report(saved.write_folder(tmp_path / "cluster-resources", files))
    assert saved.states(result) == [("DeletionStuck", "firing"), ("TunedProfileDegraded", "firing")]
    assert not result["stats"]["skipped"]
