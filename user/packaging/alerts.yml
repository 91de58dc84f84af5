# Prometheus alert rules for memacct's metrics (metrics.md). List this file under rule_files.
groups:
  - name: memacct
    rules:
      - alert: MemacctMemoryShort
        expr: memacct_available_bytes / memacct_managed_bytes < 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Only {{ $value | humanizePercentage }} of memory is available. Run memacct.

      - alert: MemacctMemoryPressure
        expr: memacct_pressure_some_ratio > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Tasks wait for memory {{ $value | humanizePercentage }} of the time.

      - alert: MemacctOOMKill
        expr: increase(memacct_oom_kills_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A process was killed for lack of memory. See memacct --from FILE@oom.

      # Each of these makes an allocation fail or stall while RAM is free.
      - alert: MemacctLimitBinds
        expr: memacct_verdict_cause{cause=~"commit|map_count|(tcp|udp)_memory|tmpfs.*|cpuset|cgroup_(high|swap)"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The limit {{ $labels.cause }} binds. Run memacct for whose it is, and the remedy.

      - alert: MemacctNodeExhausted
        expr: memacct_node_exhausted == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: NUMA node {{ $labels.numa_node }} has nearly no memory to give.

      # By working set, since a cgroup that reads files always fills its limit with cache.
      - alert: MemacctCgroupNearLimit
        expr: |
          (memacct_cgroup_working_set_bytes / (memacct_cgroup_limit_bytes > 0) > 0.9)
            * on (instance, id) group_left (namespace, pod_name, container_name)
            max by (instance, id, namespace, pod_name, container_name) (memacct_cgroup_info)
          or on (instance, id) memacct_cgroup_working_set_bytes / (memacct_cgroup_limit_bytes > 0) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ if $labels.container_name }}Container {{ $labels.container_name }}
            {{- if $labels.pod_name }} of pod {{ $labels.namespace }}/{{ $labels.pod_name }}{{ end }}
            {{- else if $labels.pod_name }}Pod {{ $labels.namespace }}/{{ $labels.pod_name }}
            {{- else }}Cgroup {{ $labels.id }}{{ end }} needs {{ $value | humanizePercentage }} of its limit.

      # Caches in slab grow on a healthy machine too, but leave memory available.
      - alert: MemacctKernelMemoryGrowing
        expr: |
          deriv(memacct_memory_bytes{kind="kernel"}[1h]) * 3600 / ignoring (kind) memacct_physical_bytes > 0.01
          and predict_linear(memacct_available_bytes[1h], 12 * 3600) < 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The kernel's memory grows, and none will be left in 12 hours. See memacct history.

      - alert: MemacctUnaccountedMemory
        expr: memacct_memory_bytes{kind="unaccounted"} / ignoring (kind) memacct_physical_bytes > 0.05
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Nothing names {{ $value | humanizePercentage }} of RAM. Run memacct --deep.

      - alert: MemacctFinding
        expr: memacct_findings{finding!~"cgroup_near_limit|unaccounted"} > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The report has the finding {{ $labels.finding }}. Run memacct for the remedy.

      - alert: MemacctCheckDisagrees
        expr: memacct_check_agrees == 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: The census and the kernel disagree on {{ $labels.check }}. Run memacct doctor.

      # The last report goes on being served. Raise the bound for an --interval of over 5 minutes.
      - alert: MemacctReportStale
        expr: time() - memacct_report_timestamp_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: The last report is {{ $value | humanizeDuration }} old. See the log of memacct record.
