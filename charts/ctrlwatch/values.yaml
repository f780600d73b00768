## What to watch

# Registers each controller that nobody has registered, as NAME.discovered in its own namespace.
# Such a controller's findings are at most warnings. Runs only where clusterChecks is on.
discovery:
  enabled: true
  # Looks only here. Empty means rbac.logNamespaces or, if that is empty too, everywhere.
  namespaces: []
  # Never looks here. Names may hold `*`.
  excludeNamespaces: []

# Your controllers: each entry becomes a WatchedController of that name in the release's namespace.
# `kubectl explain watchedcontroller.spec` describes the fields; `ctrlwatch discover` finds them.
controllers: {}
#  widget-operator:
#    namespace: widgets
#    selector:
#      matchLabels:
#        control-plane: controller-manager
#    metrics:
#      port: 8080
#    fights:
#      - {apiVersion: apps/v1, kind: Deployment, namespace: widgets}

# Well-known controllers. One that the cluster does not have stays quiet. Beside `enabled`, each
# takes the fields of a `controllers` entry, such as `namespace` or `mute`.
presets:
  kube-controller-manager:
    enabled: true
  kube-scheduler:
    enabled: true
  cluster-node-tuning-operator:
    enabled: true
  multicluster-observability-operator:
    enabled: true
  karpenter:
    enabled: true

# Thresholds and severities for every controller. `ctrlwatch explain REASON` lists them.
thresholds: {}
#  TunedProfileLate:
#    for: 10m
#    severity: critical

# Findings to silence, by reason, subject or both. Names may hold `*`.
mute: []
#  - reason: ManagedClusterLeaseStale
#    subject: {name: lab-*}
#    comment: The lab is off over the holidays
#    expires: "2027-01-31T09:00:00Z"

## Several releases in one cluster

# This release takes only the registrations that match (matchLabels, matchExpressions). The chart
# labels its own registrations so that they do. Empty takes all.
registrationSelector: {}

# All that concerns the whole cluster: discovery, the watches for statuses, Warning Events, loops and
# stuck deletions, the checks of Nodes, Profiles and ManagedClusters, and the presets. Leave it on in
# exactly one release.
clusterChecks: true

## Permissions

rbac:
  # Off: you grant the permissions yourself.
  create: true
  # Lets the built-in view role read WatchedControllers, and edit and admin write them.
  aggregate: true
  # Reads pods, logs and the kinds below only in these namespaces, which must exist. Empty means
  # everywhere. A preset that lives in none of them is left out.
  logNamespaces: []
  # To find loops, fights and stuck deletions: list and watch on the built-in kinds of the view
  # role, which leave out Secrets, and the API server's metrics. Without the `apps` group, from this
  # value or the next two, no status and no Warning Event is read either.
  view: true
  # Adds every other API group that the cluster serves at install or upgrade time, except those
  # known to hold credentials (files/credential-groups.yaml). Off, a custom resource that reports a
  # failure in its status (ObjectNotReady) or that nobody answers (ObjectIgnored) is not seen.
  customResources: false
  # Adds these API groups, such as those whose CRDs are installed later.
  extraGroups: []
  # Leaves these API groups, and their subgroups, out of customResources.
  excludeGroups: []
  # Kinds that ctrlwatch may list and watch for fights. Those named under `controllers` and
  # `presets` are granted already: list here the kinds of registrations made outside the chart, and
  # any kind whose `resource` is not its regular plural. Secrets and wildcards are refused.
  fights: []
  #  - {apiVersion: v1, kind: ConfigMap, namespace: widgets}
  #  - {apiVersion: example.com/v1, kind: Mouse, resource: mice}

serviceAccount:
  create: true
  # Defaults to the release's full name.
  name: ""
  annotations: {}

scraper:
  # Adds a second ServiceAccount that may only get /metrics. Its token, never ctrlwatch's own, goes
  # to the controllers whose registration sets `metrics.authenticate`.
  enabled: false

metricsAuth:
  # Serves ctrlwatch's /metrics only for a token that RBAC allows; the ServiceMonitor brings one.
  # Off, every pod that can connect reads the names of objects with findings in all namespaces.
  enabled: true

## The pod

image:
  # No image is published: build and push one with `make image IMAGE=...`.
  repository: ctrlwatch
  # Defaults to the chart's appVersion.
  tag: ""
  # Such as sha256:0123...; it wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica is active. With 2, a standby takes over when it fails.
replicas: 1

leaderElection:
  # Off leaves the Lease to the operator, and an uninstall then leaves it behind. Argo CD manages no
  # Lease, and warns about one.
  createLease: true

# Rendered only when there is more than one replica, so that it never blocks a drain.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Enough for a small cluster. docs/performance.md sizes a large one.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 400Mi

# debug, info, warning or error.
logLevel: info
extraArgs: []
extraEnv: []

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# Empty prefers to keep the replicas on different nodes.
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

# These meet the restricted Pod Security Standard. There is no UID, since OpenShift assigns its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

nameOverride: ""
fullnameOverride: ""
# Added to every object.
commonLabels: {}
podLabels: {}
podAnnotations: {}

service:
  port: 8080
  annotations: {}

networkPolicy:
  enabled: false
  # Who may connect to the metrics port, as NetworkPolicy peers. Empty means anyone.
  ingressFrom: []
  # DNS and the API server's usual ports. The `metrics` ports of `controllers` and `presets` are
  # added; add those of registrations made outside the chart.
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}
        - {port: 8443, protocol: TCP}

## Prometheus and Grafana

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  # What your Prometheus selects ServiceMonitors by, such as `release: kube-prometheus-stack`.
  labels: {}
  interval: 30s
  scrapeTimeout: 10s
  relabelings: []
  metricRelabelings: []

# Needs the Prometheus Operator. Without it, use deploy/prometheus-rules.yaml.
prometheusRule:
  enabled: false
  # What your Prometheus selects PrometheusRules by.
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # The label matchers that find this release's series. Defaults to those of its ServiceMonitor.
  selector: ""
  # Where you serve docs/runbooks/. Each alert then links <runbookBaseUrl>/<Reason>.md.
  runbookBaseUrl: ""
  # Changes to single alerts: `enabled`, `for`, `severity` and `labels`.
  overrides: {}
  #  CtrlwatchReconcileSlow:
  #    enabled: false
  #  CtrlwatchDown:
  #    for: 10m
  #    severity: critical
  #    labels: {team: platform}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  # Defaults to the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}
