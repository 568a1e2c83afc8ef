# Only image.repository is required. docs/kubernetes.md explains the choices.

image:
  # The image that you built from the Dockerfile. It holds the gateway and the operator.
  repository: ""
  # Default: the chart's appVersion. Quote a tag that looks like a number.
  tag: ""
  # sha256:...; wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""

# For a first try: serves the sample app at /, and lets the default realm pair tabs without signing in.
demo: false

# The gateway's configuration file, key for key (docs/configuration.md). A change rolls the pods.
config:
  # How many proxies in front add to X-Forwarded-For. Required with an Ingress or HTTPRoute, unless
  # clientAddressHeader is set.
  # trustProxy: 1
  realms:
    default: {}
      # publicUrl: https://app.example.com
      # identity:
      #   signedCookie: {name: uid, keyEnv: COOKIE_KEY}   # set COOKIE_KEY in extraEnv
      # signIn: {}                                        # assistants sign in at /agent/mcp/me
      # quota:
      #   maxSessions: 64

# Before `helm upgrade` changes anything, runs `lapgate check` with the new image and config.
upgradeCheck:
  enabled: true

# A Secret of yours with the keys cluster-secret (32 characters or more), admin-token (16 or more) and, for the
# bundled Redis, redis-password. Left empty, the chart generates one and keeps it across upgrades. Set it when the
# chart is rendered without access to the cluster (helm template, Argo CD).
existingSecret: ""

# MCP Apps: the output folder of `lapgate-kit mcp-app build`, from a ConfigMap or from any volume. Read at start.
apps:
  configMap: ""
  # For a folder with subfolders, which a ConfigMap cannot hold: [{key: todos.list.html, path: todos/list.html}, ...]
  items: []
  # A volume source, such as {persistentVolumeClaim: {claimName: apps}}.
  volume: {}
  # The folder within that volume.
  subPath: ""

# TLS for the admin API and the relay between replicas.
grpcTls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes it.
  secretName: ""
  # A DNS name in that certificate.
  serverName: lapgate

replicaCount: 2
# A filter such as info or lapgate=debug.
logLevel: info
# "[::]" where pods have IPv6 addresses.
listenHost: 0.0.0.0
# How long a stopping pod keeps serving as usual, while proxies learn that it is leaving.
preStopSeconds: 5
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
# Keys of identity providers, and OTEL_* variables for traces.
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# Each gets the gateway's own labelSelector unless it has one.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [pod-template-hash]}

# For every pod of the chart. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# The gateway's ServiceAccount. It has no rights and no token.
serviceAccount:
  annotations: {}

# The public port only. The admin API and metrics have a ClusterIP Service of their own.
service:
  type: ClusterIP
  port: 80
  annotations: {}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  # Of the CPU request.
  targetCPUUtilizationPercentage: 70
  extraMetrics: []
  # Each pod that goes moves its tabs, so scale down slowly.
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 120}]

# Ingress and HTTPRoute take their hosts from each realm's publicUrl and hosts, and from operator.grants. They route
# /agent, any lapBasePath or mcpPath outside it, and the well-known paths of sign-in, so that your app can keep the rest
# of the host. With demo, they route everything on the hosts of config.
ingress:
  enabled: false
  className: ""
  annotations: {}
  tls: []
httpRoute:
  enabled: false
  parentRefs: []
  annotations: {}
  timeouts:
    # Turn it off for a controller that refuses the field, as GKE's does.
    enabled: true
    # 0s means none: calls wait for a tab, or for a person, and the gateway bounds each itself.
    request: 0s

# More objects to install with the release, as they are written, such as a load balancer's policies.
extraObjects: []

# Limits who may connect to the chart's pods. It leaves their outgoing traffic alone.
networkPolicy:
  enabled: false
  # Lists of NetworkPolicy peers. Who may reach the public port, besides `helm test`; empty means anyone.
  httpFrom: []
  # Who may reach the admin API, besides the chart's own pods.
  adminFrom: []
  # Who may scrape metrics; empty means any pod of the cluster.
  metricsFrom: []

redis:
  # Your own Redis 7+ or Valkey in place of the bundled one: redis[s]://, redis[s]+sentinel:// or redis[s]+cluster://.
  url: ""
  # A Secret of yours with the key url, or with the key password beside redis.url.
  existingSecret: ""
  existingSecretKeys:
    url: url
    password: password
    sentinelPassword: sentinel-password
  # A Secret with ca.crt, for a private CA.
  caSecret: ""
  # Keeps installations that share a Redis apart. Changing it ends every pairing.
  prefix: ""

  # The rest is the bundled Redis: one pod, so calls get 503 while it restarts.
  image:
    repository: redis
    tag: 8.2-alpine
    digest: ""
    pullPolicy: IfNotPresent
  # Keep it at half of the memory limit or less: rewriting the log forks the process.
  maxmemory: 256mb
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  persistence:
    enabled: true
    size: 2Gi
    # Empty means the cluster's default class; "-" means none.
    storageClass: ""
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

operator:
  enabled: true
  # The namespaces whose AgentRealms the operator takes, each with the hosts that it may claim (docs/teams.md). The
  # operator may read Secrets in each. A change leaves the gateways running.
  grants: {}
    # shop: [shop.example.com, "*.shop.example.com"]
  # The cluster's DNS domain, if it is not cluster.local.
  clusterDomain: ""
  # Only resources with these labels, where several releases share a namespace.
  selector: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

crds:
  # The AgentQuota and AgentRealm definitions, which need cluster-wide rights. They upgrade with the release that
  # installed them and outlive that release.
  install: true

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
    # Added to every alert, for routing.
    alertLabels: {}
    # Names of alerts to leave out.
    disabled: []
    # Where you keep docs/operating.md; each alert links to its section.
    runbookUrl: ""
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
    annotations: {}
