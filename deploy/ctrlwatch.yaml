# Written by `make deploy`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: ctrlwatch
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "ctrlwatch"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "ctrlwatch-metrics-reader"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
automountServiceAccountToken: false

---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "ctrlwatch"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
data:
  config.yaml: |
    mute: []
    thresholds: {}

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlwatch:ctrlwatch:edit
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [ctrlwatch.dev]
    resources: [watchedcontrollers]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ctrlwatch:ctrlwatch:view
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [ctrlwatch.dev]
    resources: [watchedcontrollers]
    verbs: [get, list, watch]

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
  - apiGroups: [tuned.openshift.io]
    resources: [profiles, tuneds]
    verbs: [get, list, watch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [get, list, watch]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions, clusteroperators]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [ctrlwatch.dev]
    resources: [watchedcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [ctrlwatch.dev]
    resources: [watchedcontrollers/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list, watch, patch]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:logs
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:objects
rules:
  - apiGroups: [""]
    resources: [configmaps, endpoints, limitranges, namespaces, persistentvolumeclaims, pods, replicationcontrollers, resourcequotas, serviceaccounts, services]
    verbs: [list, watch]
  - apiGroups: ["apps"]
    resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: ["batch"]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: ["discovery.k8s.io"]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: ["networking.k8s.io"]
    resources: [ingresses, networkpolicies]
    verbs: [list, watch]
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: ["resource.k8s.io"]
    resources: [resourceclaims, resourceclaimtemplates]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:discovery
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: ["ctrlwatch:ctrlwatch:discovery"]
    verbs: [get]
  - apiGroups: [ctrlwatch.dev]
    resources: [watchedcontrollers]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:register
rules:
  - apiGroups: [ctrlwatch.dev]
    resources: [watchedcontrollers]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "ctrlwatch:ctrlwatch"
subjects:
  - kind: ServiceAccount
    name: "ctrlwatch"
    namespace: "ctrlwatch"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:logs
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "ctrlwatch:ctrlwatch:logs"
subjects:
  - kind: ServiceAccount
    name: "ctrlwatch"
    namespace: "ctrlwatch"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:objects
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "ctrlwatch:ctrlwatch:objects"
subjects:
  - kind: ServiceAccount
    name: "ctrlwatch"
    namespace: "ctrlwatch"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:discovery
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "ctrlwatch:ctrlwatch:discovery"
subjects:
  - kind: ServiceAccount
    name: "ctrlwatch"
    namespace: "ctrlwatch"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch:ctrlwatch:register
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "ctrlwatch:ctrlwatch:register"
subjects:
  - kind: ServiceAccount
    name: "ctrlwatch"
    namespace: "ctrlwatch"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch
  namespace: ctrlwatch
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["ctrlwatch"]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["ctrlwatch-findings", "ctrlwatch-history"]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["ctrlwatch", "ctrlwatch-mutes"]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch-metrics-reader
  namespace: ctrlwatch
rules:
  - apiGroups: [""]
    resources: [services/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch
  namespace: ctrlwatch
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "ctrlwatch"
subjects:
  - kind: ServiceAccount
    name: "ctrlwatch"
    namespace: "ctrlwatch"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
  name: ctrlwatch-metrics-reader
  namespace: ctrlwatch
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "ctrlwatch-metrics-reader"
subjects:
  - kind: ServiceAccount
    name: "ctrlwatch-metrics-reader"
    namespace: "ctrlwatch"

---
apiVersion: v1
kind: Service
metadata:
  name: "ctrlwatch"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    app.kubernetes.io/name: "ctrlwatch"
    app.kubernetes.io/instance: "ctrlwatch"
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics

---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "ctrlwatch"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 1
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: "ctrlwatch"
      app.kubernetes.io/instance: "ctrlwatch"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: ctrlwatch
        app.kubernetes.io/name: ctrlwatch
        app.kubernetes.io/version: 0.2.0
      annotations:
        checksum/config: "186284703bb923ac36bbf970263a5b1f3b4575eb49c8dd1b2d953fa283949e12"
    spec:
      serviceAccountName: "ctrlwatch"
      automountServiceAccountToken: true
      enableServiceLinks: false
      containers:
        - name: ctrlwatch
          image: "ctrlwatch:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --own-namespace=$(POD_NAMESPACE)
            - --listen=:8080
            - --config=/etc/ctrlwatch/config.yaml
            - --leader-lease=ctrlwatch
            - --configmap=ctrlwatch
            - --instance=ctrlwatch.ctrlwatch
            - --log-level=info
            - --discovery-owner=ctrlwatch:ctrlwatch:discovery
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 400Mi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/ctrlwatch, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap:
            name: "ctrlwatch"
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 8Mi}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: "ctrlwatch"
                    app.kubernetes.io/instance: "ctrlwatch"
      nodeSelector:
        kubernetes.io/os: linux

---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: "ctrlwatch"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0

---
apiVersion: ctrlwatch.dev/v1alpha1
kind: WatchedController
metadata:
  name: "cluster-node-tuning-operator"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
spec:
  preset: cluster-node-tuning-operator
---
apiVersion: ctrlwatch.dev/v1alpha1
kind: WatchedController
metadata:
  name: "karpenter"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
spec:
  preset: karpenter
---
apiVersion: ctrlwatch.dev/v1alpha1
kind: WatchedController
metadata:
  name: "kube-controller-manager"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
spec:
  preset: kube-controller-manager
---
apiVersion: ctrlwatch.dev/v1alpha1
kind: WatchedController
metadata:
  name: "kube-scheduler"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
spec:
  preset: kube-scheduler
---
apiVersion: ctrlwatch.dev/v1alpha1
kind: WatchedController
metadata:
  name: "multicluster-observability-operator"
  namespace: "ctrlwatch"
  labels:
    app.kubernetes.io/instance: ctrlwatch
    app.kubernetes.io/name: ctrlwatch
    app.kubernetes.io/version: 0.2.0
spec:
  preset: multicluster-observability-operator
