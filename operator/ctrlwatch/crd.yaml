# Written by `make deploy`. Do not edit.
# Helm never upgrades this file, so an older copy must serve a newer operator. The names that a
# release may add (presets, reasons, thresholds) are therefore not listed here: the operator checks
# them, and reports a wrong one in the Reading condition. A field or an enum value that an older
# copy lacks is reported as CRDOutdated.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: watchedcontrollers.ctrlwatch.dev
  labels:
    app.kubernetes.io/name: ctrlwatch
spec:
  group: ctrlwatch.dev
  scope: Namespaced
  names:
    kind: WatchedController
    listKind: WatchedControllerList
    plural: watchedcontrollers
    singular: watchedcontroller
    shortNames: [wctl]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        # A column shows its first match, so an entry in overview stands in for the condition.
        - name: Reading
          type: string
          jsonPath: .status['overview','conditions'][?(@.type=="Reading")].status
        - name: Healthy
          type: string
          jsonPath: .status['overview','conditions'][?(@.type=="Healthy")].status
        - {name: Pods, type: integer, jsonPath: .status.pods}
        - {name: Firing, type: integer, jsonPath: .status.firing}
        - {name: Leader, type: string, jsonPath: .status.leader, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Summary, type: string, jsonPath: .status.summary}
      schema:
        openAPIV3Schema:
          description: >-
            Registers a controller with ctrlwatch, which then reads its pods' logs and reports what
            is wrong in the status, in Events and in metrics. Only a registration in ctrlwatch's own
            namespace is trusted to look outside its namespace. A name that ends in .discovered
            marks one that ctrlwatch made itself: it is never trusted, and gives at most warnings.
          type: object
          required: [spec]
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: Which controller to watch, and how.
              type: object
              x-kubernetes-validations:
                - rule: has(self.selector) || (has(self.preset) && self.preset != '')
                  message: a registration needs a selector or a preset
              properties:
                preset:
                  description: >-
                    A well-known controller, whose namespace, selector and Lease are filled in. Fields
                    that you set win. A preset that has never matched a pod stays quiet. One of:
                    kube-controller-manager, kube-scheduler, cluster-node-tuning-operator,
                    multicluster-observability-operator, karpenter.
                  type: string
                  maxLength: 63
                selector:
                  description: The controller's pods, as in a Deployment's spec.selector.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels:
                      description: Labels that a pod must have.
                      type: object
                      maxProperties: 64
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                    matchExpressions:
                      description: Requirements that a pod's labels must all meet.
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [key, operator]
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need values; Exists and DoesNotExist take none
                        properties:
                          key:
                            description: The label's name.
                            type: string
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          operator:
                            description: How the label relates to the values.
                            type: string
                            enum: [In, NotIn, Exists, DoesNotExist]
                          values:
                            description: The values for In and NotIn.
                            type: array
                            maxItems: 256
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                namespace:
                  description: >-
                    Where the pods are. Defaults to the preset's, or else the registration's. Only a
                    registration in ctrlwatch's own namespace may set it.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                containers:
                  description: The containers whose logs are read. Defaults to the preset's, or else all.
                  type: array
                  maxItems: 64
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                lease:
                  description: The controller's leader Lease. Without it, the Lease is learned from the logs.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: The Lease's name.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    namespace:
                      description: The Lease's namespace. Defaults to that of the pods.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                thresholds:
                  description: >-
                    Thresholds and severities for this controller, by reason and then by name, such as
                    {ReconcileLoop: {perMinute: 60, for: 5m, severity: critical}}.
                    `ctrlwatch explain REASON` lists a reason's thresholds. A wrong name or value
                    shows in the Reading condition.
                  type: object
                  maxProperties: 128
                  additionalProperties:
                    type: object
                    maxProperties: 32
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                mute:
                  description: Findings to silence. A muted finding stays in the status but does not alert.
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: has(self.reason) || has(self.subject)
                        message: a mute needs a reason or a subject
                    properties:
                      reason:
                        description: The reason to mute, such as ReconcileLoop. Defaults to all.
                        type: string
                        maxLength: 128
                      subject:
                        description: The objects to mute. A part left out matches anything, and * is a wildcard.
                        type: object
                        properties:
                          kind:
                            description: The object's kind.
                            type: string
                            maxLength: 253
                          namespace:
                            description: The object's namespace.
                            type: string
                            maxLength: 253
                          name:
                            description: The object's name.
                            type: string
                            maxLength: 253
                      comment:
                        description: Why it is muted, for whoever comes next.
                        type: string
                        maxLength: 1024
                      expires:
                        description: When the mute ends, such as 2027-01-31T09:00:00Z. Defaults to never.
                        type: string
                        maxLength: 64
                        # A CEL rule could also block the status of an object that was stored with a bad time.
                        pattern: '^$|^ *[0-9]{4}-?(0[1-9]|1[0-2])-?(0[1-9]|[12][0-9]|3[01])([Tt ][0-2][0-9][0-9:.,]* ?([Zz]|[+-][0-9:]+)?)? *$'
                patterns:
                  description: The controller's own log wordings, where ctrlwatch does not know them.
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    required: [literal, regex, signal]
                    properties:
                      literal:
                        description: Text that every such line holds. Only lines with it are tried against the regex.
                        type: string
                        minLength: 1
                        maxLength: 1024
                      regex:
                        description: >-
                          An RE2 expression. It may have the named groups name, namespace,
                          reconciler, kind and error, written (?P<name>...).
                        type: string
                        maxLength: 8192
                      signal:
                        description: What such a line means.
                        type: string
                        enum:
                          - ReconcileStarted
                          - ReconcileSucceeded
                          - ReconcileFailed
                          - LeaseAcquired
                          - LeaseFailed
                          - LeaseLost
                          - Crashed
                metrics:
                  description: >-
                    Scrapes the pods' controller-runtime and work-queue metrics, which show the
                    successful reconciles that logs leave out.
                  type: object
                  required: [port]
                  properties:
                    port:
                      description: A port number, or the name of a container port.
                      x-kubernetes-int-or-string: true
                      minimum: 1
                      maximum: 65535
                      maxLength: 15
                    path:
                      description: Defaults to /metrics.
                      type: string
                      maxLength: 256
                      pattern: ^/
                    scheme:
                      description: Defaults to http.
                      type: string
                      enum: [http, https]
                    authenticate:
                      description: >-
                        Sends the token of the separate scraping identity (the chart's
                        scraper.enabled). Only over https, and only for a registration in
                        ctrlwatch's own namespace.
                      type: boolean
                fights:
                  description: >-
                    Kinds to watch for writers that undo each other's changes. ctrlwatch needs list
                    and watch on them (the chart's rbac.fights). Secrets are refused. Only a
                    registration in ctrlwatch's own namespace may set it.
                  type: array
                  maxItems: 64
                  items:
                    type: object
                    required: [apiVersion, kind]
                    properties:
                      apiVersion:
                        description: Such as v1 or apps/v1.
                        type: string
                        maxLength: 317
                        pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                      kind:
                        description: Such as ConfigMap or Deployment.
                        type: string
                        maxLength: 63
                        pattern: ^[A-Za-z][-A-Za-z0-9]*$
                      namespace:
                        description: Watches only this namespace. Defaults to all.
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
            status:
              description: What ctrlwatch sees of the controller.
              type: object
              properties:
                conditions:
                  description: >-
                    Reading says whether the logs are being read, and Healthy whether nothing is
                    firing. Scraping and WatchingObjects report on spec.metrics and spec.fights.
                    MutesValid is there only while an entry of spec.mute is ignored.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        description: The condition's name.
                        type: string
                      status:
                        description: Whether it holds.
                        type: string
                        enum: ["True", "False", Unknown]
                      reason:
                        description: Why, in one word.
                        type: string
                      message:
                        description: Why, in a sentence.
                        type: string
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                        format: date-time
                      observedGeneration:
                        description: The generation of the spec that this describes.
                        type: integer
                        format: int64
                summary:
                  description: The state in one line.
                  type: string
                overview:
                  description: What `kubectl get` shows in place of a condition that would mislead there.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        description: The condition's name.
                        type: string
                      status:
                        description: >-
                          Idle and "-" for a preset that has never matched, Invalid for a wrong spec,
                          and Muted while all that would alert is muted.
                        type: string
                pods:
                  description: How many pods match.
                  type: integer
                matched:
                  description: Whether a pod has ever matched.
                  type: boolean
                leader:
                  description: The holder of the leader Lease.
                  type: string
                lease:
                  description: The leader Lease, as given or as learned from the logs.
                  type: object
                  properties:
                    namespace:
                      description: The Lease's namespace.
                      type: string
                    name:
                      description: The Lease's name.
                      type: string
                visibility:
                  description: Set when ctrlwatch cannot see successful reconciles, statuses or Warning Events. Says what to turn on.
                  type: string
                firing:
                  description: How many findings are firing and not muted.
                  type: integer
                findings:
                  description: The open findings, at most 20.
                  type: array
                  items:
                    type: object
                    properties:
                      id:
                        description: Opaque, and the same after a restart. The finding's Events carry it as a label.
                        type: string
                      reason:
                        description: The kind of problem. `ctrlwatch explain REASON` prints its runbook.
                        type: string
                      state:
                        description: pending until the condition has held for long enough, then firing.
                        type: string
                      severity:
                        description: critical pages, warning is a ticket, and info is context.
                        type: string
                      subject:
                        description: The object that the finding is about.
                        type: object
                        properties:
                          kind:
                            description: The object's kind.
                            type: string
                          namespace:
                            description: The object's namespace.
                            type: string
                          name:
                            description: The object's name.
                            type: string
                      message:
                        description: What is wrong, and why.
                        type: string
                      fix:
                        description: What to do, with the command where there is one.
                        type: string
                      causedBy:
                        description: The ids of the findings that explain this one.
                        type: array
                        items:
                          type: string
                      firstSeen:
                        description: When the first evidence arrived.
                        type: string
                        format: date-time
                      muted:
                        description: Whether a mute covers it.
                        type: boolean
