"""Informers, their caches, and calls to the API server."""

from ctrlwatch.logs.meaning import builders as build
from ctrlwatch.logs.meaning.vocabulary.wording import ERROR, WORD, Wording

_QUOTE = r"""\\{0,3}["']"""
_TYPE = rf"(?P<type>\*{WORD}|<nil>|<unspecified>|[\w./-]{{1,253}}+, (?:Kind|Resource)={WORD})"
# Prometheus and many others also serve /api/v1, but none of these.
_CORE_RESOURCE = (
    r"(?:namespaces|nodes|pods|services|endpoints|configmaps|secrets|serviceaccounts|events"
    r"|persistentvolume|replicationcontrollers|resourcequotas|limitranges|podtemplates)"
)
API_URL = (
    rf'https://[^\s/"]{{1,253}}+/(?:api/v1/{_CORE_RESOURCE}|apis/{WORD}/v\d'
    r'|(?:apis?|api/v1|version)(?=\?timeout)|apis(?=\\?"))'
)
_NOT_FOUND = "the server could not find the requested resource"
NO_ANSWER = (
    r"(?:(?:dial|read|write) tcp|context deadline exceeded|(?:unexpected )?EOF"
    r"|net/http: (?:TLS handshake timeout|request canceled)"
    r"|http2: (?:client connection|server sent GOAWAY))"
)

MESSAGES = (
    Wording("failed to watch", rf"failed to watch(?: {_TYPE}: {ERROR}|$)", build.watch_failed),
    Wording("failed to list", rf"failed to list {_TYPE}: {ERROR}", build.watch_failed),
    Wording(
        "caches are synced|caches synced|caches populated|starting workers|started workers",
        r"^(?:\w{1,20}+ ){0,2}caches (?:are )?(?:synced|populated)|^start(?:ing|ed) workers",
        build.caches_synced,
    ),
    Wording(
        "starting manager|starting controller|Starting Controller|Starting the Cmd",
        r"^starting (?:manager|controller|the Cmd)\b",
        build.process_started,
    ),
    # Not controller-runtime's "Shutdown signal received", which it also logs after a failure.
    Wording(
        "SIGTERM|received signal|received termination|received shutdown|Restart triggered",
        r"(?:received|caught|got|handling) (?:an? )?(?:signal:? )?SIGTERM"
        r"|SIGTERM (?:signal )?received"
        r"|^received (?:signal\W{1,3}(?:terminated|interrupt)|termination|shutdown signal)"
        r"|^Restart triggered because of",
        build.process_stopping,
    ),
)

MENTIONS = (
    Wording(
        "no matches for kind",
        rf"no matches for kind {_QUOTE}(?P<kind>{WORD}){_QUOTE}"
        rf"(?: in (?:versions?|group) \[?{_QUOTE}(?P<group>[\w./-]{{0,253}}))?",
        build.kind_not_served,
    ),
    Wording(
        "no matches for ",
        rf"no matches for (?P<group>[\w./-]{{1,253}}+), (?:Resource|Kind)=(?P<kind>{WORD})",
        build.kind_not_served,
    ),
    Wording(
        "failed to find API group",
        rf"failed to find API group {_QUOTE}(?P<group>{WORD})",
        build.kind_not_served,
    ),
    Wording(
        "failed to get API group resources",
        rf"API group resources: [^:]{{1,80}}+: (?P<group>[\w./-]{{1,253}}+): {_NOT_FOUND}",
        build.kind_not_served,
    ),
    # A failed list or watch is a signal of its own, and a get by name may miss just that object.
    Wording(
        "could not find the requested resource",
        rf"^(?!.*failed to (?:list|watch) (?:\*|\S{{1,253}}+ (?:Kind|Resource)=)).*?{_NOT_FOUND} "
        rf"\((?:get|post) (?P<kind>[a-z0-9]{{1,63}}+)\.(?P<group>{WORD})\)",
        build.kind_not_served,
    ),
    Wording("if kind is a CRD", r"if kind is a CRD, it should be installed", build.kind_not_served),
    # Other users' refusals are logged by the API server and by the consoles that act for them.
    Wording(
        " is forbidden: User",
        r'(?P<error>is forbidden: User \\{0,3}"system:serviceaccount:[^"]{1,300}+" '
        r"cannot (?:list|watch) .*)",
        build.list_refused,
    ),
    Wording(
        "caches to sync|cache to sync|cache sync",
        r"failed to wait for (?:(?P<reconciler>\S{1,253}+) )?caches? (?:to )?sync",
        build.cache_sync_timed_out,
    ),
    Wording(
        "unable to sync caches",
        r"unable to sync caches(?: for (?P<reconciler>[^\n]{1,253}))?",
        build.cache_sync_timed_out,
    ),
    Wording(
        "Could not wait for Cache|waiting for cache|Informer to sync|failed to sync cache",
        r"Could not wait for Cache to sync|timed out waiting for caches? to (?:be synced|sync)"
        r"|failed waiting for \S{1,253}+ Informer to sync|failed to sync caches?\b(?! \w)",
        build.cache_sync_timed_out,
    ),
    Wording(
        "failed to sync|cannot sync|could not sync",
        r"(?:failed to|cannot|could not) sync (?:(?:informer )?caches?|informers?)(?=$|[:.])"
        r"|failed to sync \*v\d[\w.]{1,200}+: context deadline exceeded",
        build.cache_sync_timed_out,
    ),
    Wording(
        "dial tcp|read tcp|write tcp|deadline exceeded|net/http: |http2: |: EOF|unexpected EOF",
        rf"(?P<error>\b(?:Get|Put|Post|Patch|Delete) (?:{_QUOTE})?{API_URL}\S{{0,1000}}+ "
        rf"{NO_ANSWER}[^\n,]{{0,200}})",
        build.api_unreachable,
    ),
    Wording(
        "unable to return a response",
        r"(?P<error>the server was unable to return a response in the time allotted)",
        build.api_unreachable,
    ),
    # client-go's notes that a request had to wait, in the wordings of its releases
    Wording(
        "Waited for |Throttling request took|Waited before sending",
        r"(?:Waited for|Throttling request took) (?P<delay>\d[\d.hm]{0,30}+s)"
        r"(?: due to client-side|, request: | - request: |, retries: )"
        r"|^Waited before sending request",
        build.request_delayed,
    ),
)
