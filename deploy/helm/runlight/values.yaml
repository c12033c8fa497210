image:
  # Required. Build deploy/Dockerfile and push it to your registry.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# More than one replica needs an external ClickHouse.
replicas: 1

# The keys of the project `default`. They are required unless `config` has sign-in or a project with keys.
# Name a Secret, or list the keys. Helm stores listed keys in its record of the release.
keys:
  # The name of a Secret with any of the entries `ingest`, `read`, `write` and `admin`, each a comma-separated list.
  existingSecret: ""
  ingest: []
  read: []
  write: []
  admin: []

# If you give neither a Secret nor a URL, the pod runs the embedded ClickHouse on its volume.
clickhouse:
  # The name of a Secret with the entry `url`, and optionally `readerUrl`.
  existingSecret: ""
  # The server's URL, in the form http://user:password@host:8123/database.
  url: ""
  # The URL of the same server with a read-only user, for the SQL that people send.
  readerUrl: ""
  # The name of a ClickHouse cluster over which to shard the tables by trace id.
  cluster: ""

# The content of Runlight's config file. docs/configuration.md lists its sections.
config: {}

# The secrets that `config` names as variables, as in "${SLACK_WEBHOOK}": those of receivers, of projects and of sign-in.
# Do not write them in `config` itself, which is a ConfigMap.
configSecrets:
  # The names of Secrets whose entries are named like the variables, such as one for each project.
  existingSecrets: []
  # Or the entries themselves, such as {SLACK_WEBHOOK: "https://hooks.slack.com/…"}. Helm stores them in its record of the release.
  values: {}

# When the spools of all projects together reach this size, senders are told to retry. Keep it well below the volume's size.
spoolLimit: 4GiB

# Each pod gets a volume, which is kept after a scale-down or an uninstall. You cannot change these values later.
volume:
  size: 20Gi
  storageClass: ""

tls:
  # The name of a Secret of type kubernetes.io/tls. It turns on TLS for HTTP and gRPC.
  existingSecret: ""

service:
  type: ClusterIP
  annotations: {}

# The embedded ClickHouse takes up to 70% of the memory limit.
resources:
  requests:
    cpu: 500m
    memory: 1Gi
  limits:
    memory: 4Gi

# Further environment variables, written as in a pod spec: [{name: RUNLIGHT_QUIET_PERIOD, value: 10m}].
env: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []

# The ordinals of pods that a scale-down removed, such as [2]. A Job drains each one's volume: see README.md.
drain: []

# The arguments of `runlight restore`, such as [monday, --project, payments]. A Job runs it while replicas is 0: see README.md.
restore: []
