# Runs memacct's recorder on every node. docs/kubernetes.md explains each setting.
apiVersion: v1
kind: Namespace
metadata:
  name: memacct
  labels:
    # The baseline standard forbids hostPID, hostPath and SYS_ADMIN.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: memacct
  namespace: memacct
  labels:
    app.kubernetes.io/name: memacct
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: memacct
  template:
    metadata:
      labels:
        app.kubernetes.io/name: memacct
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      # It is needed most when the node runs out of memory, and so must not be evicted first.
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: memacct
          # `make image` builds it. Push it to your registry, and name that here.
          image: localhost/memacct:0.1.0
          args:
            - record
            - --db=/var/lib/memacct/memacct.db
            - --keep=7d
            - --max-size=1G
            - --listen=0.0.0.0:9465
          ports:
            - name: metrics
              containerPort: 9465
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 60
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
            limits:
              # Enough for nodes of up to 64 GiB. On larger ones, give it 0.8% of their RAM.
              memory: 512Mi
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [SYS_ADMIN]
            seccompProfile:
              type: RuntimeDefault
            # SELinux denies bpf() and the runtime's files to ordinary containers.
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - name: cgroups
              mountPath: /host/sys/fs/cgroup
              readOnly: true
            # With propagation, other containers' file systems are not kept mounted after they end.
            - name: containerd
              mountPath: /run/containerd/io.containerd.runtime.v2.task
              mountPropagation: HostToContainer
              readOnly: true
            - name: cri-o
              mountPath: /run/containers/storage
              mountPropagation: HostToContainer
              readOnly: true
            - name: recording
              mountPath: /var/lib/memacct
      volumes:
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        # This folder has no socket of the runtime's. For k3s and RKE2, put /run/k3s in place of /run.
        - name: containerd
          hostPath: {path: /run/containerd/io.containerd.runtime.v2.task, type: DirectoryOrCreate}
        - name: cri-o
          hostPath: {path: /run/containers/storage, type: DirectoryOrCreate}
        - name: recording
          hostPath: {path: /var/lib/memacct, type: DirectoryOrCreate}
