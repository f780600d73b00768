"""Tells the kind of objects from their file's path. Some collectors leave it out of the objects."""

from ctrlwatch.model.write_signals import ApiKind
from ctrlwatch.objects.kinds import KINDS

NO_KIND = ApiKind("", "")

_KINDS = (
    *(ApiKind(name, f"{kind.group}/{kind.version}".lstrip("/")) for name, kind in KINDS.items()),
    *(ApiKind(name, "v1") for name in ("Pod", "Event", "Namespace", "Service")),
    *(ApiKind(name, "v1") for name in ("PersistentVolume", "PersistentVolumeClaim")),
    *(
        ApiKind(name, "apps/v1")
        for name in ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet")
    ),
    *(ApiKind(name, "batch/v1") for name in ("Job", "CronJob")),
    ApiKind("ClusterOperator", "config.openshift.io/v1"),
    ApiKind("MachineConfigPool", "machineconfiguration.openshift.io/v1"),
)
_BY_WORD = {kind.name.lower() + ending: kind for kind in _KINDS for ending in ("", "s")}
_BY_WORD |= {"pvs": _BY_WORD["persistentvolume"], "pvcs": _BY_WORD["persistentvolumeclaim"]}


def kind_at(path: str) -> ApiKind:
    """Knows KIND.yaml and KIND/NAME.yaml, under a group or with one, and Insights' paths."""
    *folders, name = path.split("/")[-6:]
    words = [*folders, name.rpartition(".")[0]]
    match words:
        case [*_, "config", "version"]:
            return _BY_WORD["clusterversion"]
        case [*_, "config", "pod", _, _]:
            return _BY_WORD["pod"]
        case [*_, "clusteroperator", group, kind, _] | [*_, "clusteroperator", group, kind, _, _]:
            return ApiKind(kind, f"{group}/v1")
        case [*_, "pods", pod, same] if pod == same:
            return _BY_WORD["pod"]
    for index in (-2, -1) if folders else ():
        word, _, group = words[index].partition(".")
        group = group or next((each for each in words[index - 2 : index] if "." in each), "")
        # Other groups have their own "nodes" and "profiles".
        if (known := _BY_WORD.get(word)) and _is_in(known, group):
            return known
    return NO_KIND


def _is_in(kind: ApiKind, group: str) -> bool:
    return group == kind.group or not group.endswith((".io", ".org", ".com", ".dev", ".sh"))
