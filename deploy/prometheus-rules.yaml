# Written by `make deploy`. Do not edit.
groups:
- name: ctrlwatch
  rules:
  - expr: |
      max by (reason, severity, controller, controller_namespace) (
        ctrlwatch_findings{job="ctrlwatch", caused="false", severity!="info"} > 0
        or
        reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch"}
          and on () max_over_time(ctrlwatch_active{job="ctrlwatch"}[5m]) == 1
          unless on () (
            ctrlwatch_active{job="ctrlwatch"} == 1
            and min_over_time(ctrlwatch_active{job="ctrlwatch"}[1m]) == 1
            and on (instance) time() - process_start_time_seconds{job="ctrlwatch"} > 60
          )
      )
    labels:
      job: ctrlwatch
      namespace: ctrlwatch
    record: reason_controller:ctrlwatch_findings:alerting
  - alert: CtrlwatchAPIMissing
    annotations:
      description: &description '{{ $value }} {{ $labels.reason }} finding{{ if gt $value 1.0 }}s{{ end }}{{ with $labels.controller }} for {{
        $labels.controller_namespace }}/{{ . }}{{ end }}{{ $own := printf `%s, reason=%q, severity=~%q, controller=%q, controller_namespace=%q,
        caused="false"` "job=\"ctrlwatch\"" $labels.reason $labels.severity $labels.controller $labels.controller_namespace }}{{ $latest := `group
        by (%[1]s) (%[2]s{%[3]s, %[4]s!=""} or on () last_over_time(%[2]s{%[3]s, %[4]s!=""}[6m]))` }}{{ $subject := "subject_kind, subject_namespace,
        subject_name" }}{{ $named := printf "%s or on () %s" (printf $latest $subject "ctrlwatch_finding_cause_info" $own "subject_name") (printf
        $latest $subject "ctrlwatch_finding_info" $own "subject_name") }}{{ range $i, $_ := query $named | sortByLabel "subject_name" }}{{ if
        lt $i 5 }}{{ if $i }},{{ else }}, on{{ end }}{{ with .Labels.subject_kind }} {{ . }}{{ end }} {{ with .Labels.subject_namespace }}{{ .
        }}/{{ end }}{{ .Labels.subject_name }}{{ else if eq $i 5 }} and others{{ end }}{{ end }}{{ range $i, $_ := printf $latest "cause" "ctrlwatch_finding_cause_info"
        $own "cause" | query | sortByLabel "cause" }}{{ if lt $i 3 }}{{ if $i }};{{ else }}:{{ end }} {{ .Labels.cause }}{{ else if eq $i 3 }};
        and more{{ end }}{{ end }}. For the cause and the fix:{{ with printf $latest "id" "ctrlwatch_finding_cause_info" $own "id" | query | sortByLabel
        "id" }} ctrlwatch {{ if gt $value 1.0 }}findings{{ else }}explain {{ first . | label "id" }}{{ end }}, or{{ end }} kubectl{{ with $labels.controller
        }} -n {{ $labels.controller_namespace }} describe watchedcontroller {{ . }}{{ else }} get events -A --field-selector reason={{ $labels.reason
        }}{{ end }}'
      runbook: ctrlwatch explain APIMissing
      summary: A controller needs a kind that the cluster does not serve.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="APIMissing"}
  - alert: CtrlwatchAPIServerOutage
    annotations:
      description: *description
      runbook: ctrlwatch explain APIServerOutage
      summary: Several controllers cannot reach the API server.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="APIServerOutage"}
  - alert: CtrlwatchAccessDenied
    annotations:
      description: *description
      runbook: ctrlwatch explain AccessDenied
      summary: A controller may not list or watch what it needs.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="AccessDenied"}
  - alert: CtrlwatchCRDOutdated
    annotations:
      description: *description
      runbook: ctrlwatch explain CRDOutdated
      summary: The WatchedController CRD is older than ctrlwatch.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="CRDOutdated"}
  - alert: CtrlwatchCacheSyncFailed
    annotations:
      description: *description
      runbook: ctrlwatch explain CacheSyncFailed
      summary: A controller could not fill its cache.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="CacheSyncFailed"}
  - alert: CtrlwatchCertificateInvalid
    annotations:
      description: *description
      runbook: ctrlwatch explain CertificateInvalid
      summary: A controller's TLS connections fail verification.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="CertificateInvalid"}
  - alert: CtrlwatchClientThrottled
    annotations:
      description: *description
      runbook: ctrlwatch explain ClientThrottled
      summary: A controller's requests keep being delayed or refused as too many.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ClientThrottled"}
  - alert: CtrlwatchConflictStorm
    annotations:
      description: *description
      runbook: ctrlwatch explain ConflictStorm
      summary: Every reconcile of one object ends in a write conflict.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ConflictStorm"}
  - alert: CtrlwatchControllerAbsent
    annotations:
      description: *description
      runbook: ctrlwatch explain ControllerAbsent
      summary: A registered controller has no running pod.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ControllerAbsent"}
  - alert: CtrlwatchControllerCrashed
    annotations:
      description: *description
      runbook: ctrlwatch explain ControllerCrashed
      summary: A controller's process has crashed.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ControllerCrashed"}
  - alert: CtrlwatchDown
    annotations:
      description: No replica of ctrlwatch/ctrlwatch is scraped, active and able to see the cluster, so trouble in controllers goes unreported.
        If its pods run and the target is down with 401, 403 or 503, Prometheus is refused, and ctrlwatch's log names the fix.
      runbook: ctrlwatch explain CtrlwatchDown
      summary: ctrlwatch is down, has no active replica, or sees nothing.
    expr: |
      absent(
        ctrlwatch_active{job="ctrlwatch"} == 1
        unless on (instance) (
          max by (instance) (ctrlwatch_kind_visible{job="ctrlwatch"}) == 0
          unless on () ALERTS{job="ctrlwatch", namespace="ctrlwatch", alertname="CtrlwatchWatchBlind", controller=""}
        )
      )
    for: 5m
    labels:
      job: ctrlwatch
      namespace: ctrlwatch
      severity: warning
  - alert: CtrlwatchDeletionStuck
    annotations:
      description: *description
      runbook: ctrlwatch explain DeletionStuck
      summary: An object or namespace was deleted, but does not go.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="DeletionStuck"}
  - alert: CtrlwatchDiscoveryFailing
    annotations:
      description: *description
      runbook: ctrlwatch explain DiscoveryFailing
      summary: An aggregated API is registered but unavailable.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="DiscoveryFailing"}
  - alert: CtrlwatchDuplicateControllerName
    annotations:
      description: *description
      runbook: ctrlwatch explain DuplicateControllerName
      summary: A process registered two controllers under one name.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="DuplicateControllerName"}
  - alert: CtrlwatchErrorRepeating
    annotations:
      description: *description
      runbook: ctrlwatch explain ErrorRepeating
      summary: A controller keeps logging one error.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ErrorRepeating"}
  - alert: CtrlwatchLeaderElectionLost
    annotations:
      description: *description
      runbook: ctrlwatch explain LeaderElectionLost
      summary: A controller's leader failed to renew its lease.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="LeaderElectionLost"}
  - alert: CtrlwatchLeaderFlapping
    annotations:
      description: *description
      runbook: ctrlwatch explain LeaderFlapping
      summary: A controller's leader keeps changing.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="LeaderFlapping"}
  - alert: CtrlwatchLeaderMissing
    annotations:
      description: *description
      runbook: ctrlwatch explain LeaderMissing
      summary: A controller has pods but no leader.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="LeaderMissing"}
  - alert: CtrlwatchLeaseDenied
    annotations:
      description: *description
      runbook: ctrlwatch explain LeaseDenied
      summary: A controller is not allowed to take its leader lock.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="LeaseDenied"}
  - alert: CtrlwatchLeaseUnreachable
    annotations:
      description: *description
      runbook: ctrlwatch explain LeaseUnreachable
      summary: A controller's calls on its leader lock keep failing.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="LeaseUnreachable"}
  - alert: CtrlwatchManagedClusterLabelsNotReady
    annotations:
      description: *description
      runbook: ctrlwatch explain ManagedClusterLabelsNotReady
      summary: Managed clusters lack the labels that observability waits for.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ManagedClusterLabelsNotReady"}
  - alert: CtrlwatchManagedClusterLeaseDenied
    annotations:
      description: *description
      runbook: ctrlwatch explain ManagedClusterLeaseDenied
      summary: The hub no longer accepts a cluster that had joined.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ManagedClusterLeaseDenied"}
  - alert: CtrlwatchManagedClusterLeaseStale
    annotations:
      description: *description
      runbook: ctrlwatch explain ManagedClusterLeaseStale
      summary: A managed cluster has stopped renewing its lease on the hub.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ManagedClusterLeaseStale"}
  - alert: CtrlwatchObjectFight
    annotations:
      description: *description
      runbook: ctrlwatch explain ObjectFight
      summary: Two writers keep undoing each other's change to one object.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ObjectFight"}
  - alert: CtrlwatchObjectIgnored
    annotations:
      description: *description
      runbook: ctrlwatch explain ObjectIgnored
      summary: No controller acts on a custom resource.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ObjectIgnored"}
  - alert: CtrlwatchObjectNotReady
    annotations:
      description: *description
      runbook: ctrlwatch explain ObjectNotReady
      summary: A custom resource says in its status that it fails.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ObjectNotReady"}
  - alert: CtrlwatchPanicRecovered
    annotations:
      description: *description
      runbook: ctrlwatch explain PanicRecovered
      summary: A controller panicked and kept running.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="PanicRecovered"}
  - alert: CtrlwatchQueueBacklog
    annotations:
      description: *description
      runbook: ctrlwatch explain QueueBacklog
      summary: A controller's work queue is not draining.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="QueueBacklog"}
  - alert: CtrlwatchReconcileFailing
    annotations:
      description: *description
      runbook: ctrlwatch explain ReconcileFailing
      summary: A controller keeps failing to reconcile.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ReconcileFailing"}
  - alert: CtrlwatchReconcileLoop
    annotations:
      description: *description
      runbook: ctrlwatch explain ReconcileLoop
      summary: A controller keeps reconciling one object.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ReconcileLoop"}
  - alert: CtrlwatchReconcileSlow
    annotations:
      description: *description
      runbook: ctrlwatch explain ReconcileSlow
      summary: One reconcile has kept a controller's worker busy for too long.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ReconcileSlow"}
  - alert: CtrlwatchReconcileStorm
    annotations:
      description: *description
      runbook: ctrlwatch explain ReconcileStorm
      summary: A controller is reconciling a great many objects at once.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="ReconcileStorm"}
  - alert: CtrlwatchRolloutStuck
    annotations:
      description: *description
      runbook: ctrlwatch explain RolloutStuck
      summary: A controller's new pod cannot start, while its old one runs.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="RolloutStuck"}
  - alert: CtrlwatchTunedProfileDegraded
    annotations:
      description: *description
      runbook: ctrlwatch explain TunedProfileDegraded
      summary: TuneD reported an error while applying a node's Profile.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="TunedProfileDegraded"}
  - alert: CtrlwatchTunedProfileLate
    annotations:
      description: *description
      runbook: ctrlwatch explain TunedProfileLate
      summary: A node is waiting for its tuned Profile.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="TunedProfileLate"}
  - alert: CtrlwatchWatchBlind
    annotations:
      description: *description
      runbook: ctrlwatch explain WatchBlind
      summary: ctrlwatch cannot read something that it should watch.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="WatchBlind"}
  - alert: CtrlwatchWebhookFailing
    annotations:
      description: *description
      runbook: ctrlwatch explain WebhookFailing
      summary: The API server cannot call an admission or conversion webhook.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="WebhookFailing"}
  - alert: CtrlwatchWriteStorm
    annotations:
      description: *description
      runbook: ctrlwatch explain WriteStorm
      summary: A kind that ctrlwatch may not read changes too often.
    expr: reason_controller:ctrlwatch_findings:alerting{job="ctrlwatch", namespace="ctrlwatch", reason="WriteStorm"}
