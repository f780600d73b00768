{{/*
A role and its binding. Takes a dict of root, name, rules (as YAML), and optionally namespace
(without one it is a ClusterRole) and account (the operator's unless given).
*/}}
{{- define "ctrlwatch.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := dict "name" .name "labels" (include "ctrlwatch.labels" .root | fromYaml) }}
{{- with .namespace }}
  {{- $_ := set $metadata "namespace" . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- trim .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ .account | default (include "ctrlwatch.serviceAccountName" .root) | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* Not empty if /metrics needs a token. It does where reused values lack the key. */}}
{{- define "ctrlwatch.metricsAuth" -}}
{{- if dig "enabled" true (.Values.metricsAuth | default dict) }}yes{{ end }}
{{- end }}

{{- define "ctrlwatch.rules.cluster" }}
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
{{- if include "ctrlwatch.metricsAuth" . }}
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
{{- end }}
{{- if and .Values.clusterChecks .Values.rbac.view }}
- nonResourceURLs: [/metrics]
  verbs: [get]
{{- end }}
{{- end }}

{{- define "ctrlwatch.rules.logs" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}

{{- define "ctrlwatch.rules.ownNamespace" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "ctrlwatch.fullname" . | quote }}]
  verbs: [get, update]
{{- $name := include "ctrlwatch.fullname" . }}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ print $name "-findings" | quote }}, {{ print $name "-history" | quote }}]
  verbs: [get, patch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ quote $name }}, {{ print $name "-mutes" | quote }}]
  verbs: [get, list, watch]
{{- /* RBAC cannot limit a create by name. */}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
{{- if .Values.scraper.enabled }}
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [{{ include "ctrlwatch.scraperName" . | quote }}]
  verbs: [create]
{{- end }}
{{- end }}

{{- define "ctrlwatch.rules.scraper" }}
- nonResourceURLs: [/metrics]
  verbs: [get]
{{- end }}

{{/* The API server has no such subresource: only ctrlwatch gives it a meaning. */}}
{{- define "ctrlwatch.rules.metricsReader" }}
- apiGroups: [""]
  resources: [services/metrics]
  verbs: [get]
{{- end }}

{{- define "ctrlwatch.rules.discoveryOwner" }}
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [{{ print (include "ctrlwatch.clusterName" .) ":discovery" | quote }}]
  verbs: [get]
{{- /* Everywhere, to clean up in a namespace that discovery no longer covers. */}}
- apiGroups: [ctrlwatch.dev]
  resources: [watchedcontrollers]
  verbs: [delete]
{{- end }}

{{- define "ctrlwatch.rules.register" }}
- apiGroups: [ctrlwatch.dev]
  resources: [watchedcontrollers]
  verbs: [create, patch]
{{- end }}

{{/* The rules for the cluster-wide watches. Empty if there are none. */}}
{{- define "ctrlwatch.rules.objects" -}}
{{- if .Values.clusterChecks }}
{{- if .Values.rbac.view }}
{{- range $group, $resources := .Files.Get "files/view-kinds.yaml" | fromYaml }}
- apiGroups: [{{ quote $group }}]
  resources: [{{ join ", " $resources }}]
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- with include "ctrlwatch.otherGroups" . | fromYamlArray }}
- apiGroups:
    {{- toYaml . | nindent 4 }}
  resources: ["*"]
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- end }}

{{/* The API groups that are readable as a whole. The core group, which has Secrets, never is. */}}
{{- define "ctrlwatch.otherGroups" -}}
{{- $credentials := .Files.Get "files/credential-groups.yaml" | fromYamlArray }}
{{- $groups := list }}
{{- range .Values.rbac.extraGroups }}
  {{- if include "ctrlwatch.inGroups" (list . $credentials) }}
    {{- fail (printf "the API group %s holds credentials: remove it from rbac.extraGroups, and name its harmless kinds under rbac.fights" .) }}
  {{- end }}
  {{- $groups = append $groups . }}
{{- end }}
{{- if .Values.rbac.customResources }}
  {{- $refused := concat $credentials (.Values.rbac.excludeGroups | default list) }}
  {{- /* An entry is v1, v1/Pod, apps/v1 or apps/v1/Deployment. */}}
  {{- $served := dict }}
  {{- range .Capabilities.APIVersions }}
    {{- $_ := set $served (splitList "/" . | first) true }}
  {{- end }}
  {{- range keys (omit $served "v1" "") }}
    {{- if not (include "ctrlwatch.inGroups" (list . $refused)) }}
      {{- $groups = append $groups . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $groups | uniq | sortAlpha | toYaml }}
{{- end }}

{{/* Takes (list GROUP GROUPS). Not empty if GROUP is one of GROUPS, or a subgroup of one. */}}
{{- define "ctrlwatch.inGroups" -}}
{{- $group := first . }}
{{- range last . }}
  {{- if hasSuffix (print "." .) (print "." $group) }}yes{{ end }}
{{- end }}
{{- end }}

{{/* The rules for the kinds watched for fights, by namespace. "" is the whole cluster. */}}
{{- define "ctrlwatch.rules.fights" -}}
{{- $kinds := .Values.rbac.fights | default list }}
{{- range include "ctrlwatch.registrations" . | fromYaml }}
  {{- $kinds = concat $kinds (.fights | default list) }}
{{- end }}
{{- $irregular := dict "v1 Endpoints" "endpoints" }}
{{- range .Values.rbac.fights }}
  {{- if .resource }}
    {{- $_ := set $irregular (printf "%s %s" .apiVersion .kind) .resource }}
  {{- end }}
{{- end }}

{{- $rules := dict }}
{{- range $kinds }}
  {{- $group := regexReplaceAll "/?[^/]*$" .apiVersion "" }}
  {{- $resource := get $irregular (printf "%s %s" .apiVersion .kind) | default (include "ctrlwatch.plural" .kind) }}
  {{- if and (not $group) (eq $resource "secrets") }}
    {{- fail "ctrlwatch never reads Secrets: remove that kind from fights" }}
  {{- end }}
  {{- $namespace := .namespace | default "" }}
  {{- $rule := dict "apiGroups" (list $group) "resources" (list $resource) "verbs" (list "list" "watch") }}
  {{- $_ := set $rules $namespace (append (get $rules $namespace | default list) $rule | uniq) }}
{{- end }}
{{- toYaml $rules }}
{{- end }}

{{- define "ctrlwatch.plural" -}}
{{- $kind := lower . }}
{{- if regexMatch "(s|x|z|ch|sh)$" $kind }}
{{- $kind }}es
{{- else if regexMatch "[^aeiou]y$" $kind }}
{{- trimSuffix "y" $kind }}ies
{{- else }}
{{- $kind }}s
{{- end }}
{{- end }}
