# Has the Prometheus Operator scrape the recorders of daemonset.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: memacct
  namespace: memacct
  labels:
    app.kubernetes.io/name: memacct
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: memacct
  podMetricsEndpoints:
    - port: metrics
      interval: 60s
      # The label `namespace` is that of the pod that is measured, and not the recorder's own.
      honorLabels: true
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
        - action: labeldrop
          regex: namespace|pod|container
