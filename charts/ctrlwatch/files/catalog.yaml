# Written by `make deploy`. Do not edit.
presetNamespaces:
  cluster-node-tuning-operator:
  - openshift-cluster-node-tuning-operator
  karpenter:
  - kube-system
  - karpenter
  kube-controller-manager:
  - kube-system
  - openshift-kube-controller-manager
  kube-scheduler:
  - kube-system
  - openshift-kube-scheduler
  multicluster-observability-operator:
  - open-cluster-management
summaries:
  APIMissing: A controller needs a kind that the cluster does not serve.
  APIServerOutage: Several controllers cannot reach the API server.
  AccessDenied: A controller may not list or watch what it needs.
  CRDOutdated: The WatchedController CRD is older than ctrlwatch.
  CacheSyncFailed: A controller could not fill its cache.
  CertificateInvalid: A controller's TLS connections fail verification.
  ClientThrottled: A controller's requests keep being delayed or refused as too many.
  ConflictStorm: Every reconcile of one object ends in a write conflict.
  ControllerAbsent: A registered controller has no running pod.
  ControllerCrashed: A controller's process has crashed.
  CtrlwatchDown: ctrlwatch is down, has no active replica, or sees nothing.
  DeletionStuck: An object or namespace was deleted, but does not go.
  DiscoveryFailing: An aggregated API is registered but unavailable.
  DuplicateControllerName: A process registered two controllers under one name.
  ErrorRepeating: A controller keeps logging one error.
  LeaderElectionLost: A controller's leader failed to renew its lease.
  LeaderFlapping: A controller's leader keeps changing.
  LeaderMissing: A controller has pods but no leader.
  LeaseDenied: A controller is not allowed to take its leader lock.
  LeaseUnreachable: A controller's calls on its leader lock keep failing.
  ManagedClusterLabelsNotReady: Managed clusters lack the labels that observability waits for.
  ManagedClusterLeaseDenied: The hub no longer accepts a cluster that had joined.
  ManagedClusterLeaseStale: A managed cluster has stopped renewing its lease on the hub.
  ObjectFight: Two writers keep undoing each other's change to one object.
  ObjectIgnored: No controller acts on a custom resource.
  ObjectNotReady: A custom resource says in its status that it fails.
  PanicRecovered: A controller panicked and kept running.
  QueueBacklog: A controller's work queue is not draining.
  ReconcileFailing: A controller keeps failing to reconcile.
  ReconcileLoop: A controller keeps reconciling one object.
  ReconcileSlow: One reconcile has kept a controller's worker busy for too long.
  ReconcileStorm: A controller is reconciling a great many objects at once.
  RolloutStuck: A controller's new pod cannot start, while its old one runs.
  TunedProfileDegraded: TuneD reported an error while applying a node's Profile.
  TunedProfileLate: A node is waiting for its tuned Profile.
  WatchBlind: ctrlwatch cannot read something that it should watch.
  WebhookFailing: The API server cannot call an admission or conversion webhook.
  WriteStorm: A kind that ctrlwatch may not read changes too often.
