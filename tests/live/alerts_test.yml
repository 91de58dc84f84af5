# Cases for `promtool test rules`. Machine "bad" must fire each rule, and "good" must not.
rule_files: [../../user/packaging/alerts.yml]
tests:
  - name: shortage
    interval: 1m
    input_series:
      - {series: 'memacct_managed_bytes{instance="bad"}', values: 1000x30}
      - {series: 'memacct_managed_bytes{instance="good"}', values: 1000x30}
      - {series: 'memacct_available_bytes{instance="bad"}', values: 40x30}
      - {series: 'memacct_available_bytes{instance="good"}', values: 60x17 10x2}
      - {series: 'memacct_pressure_some_ratio{instance="bad"}', values: 0.25x30}
      - {series: 'memacct_pressure_some_ratio{instance="good"}', values: 0.09x30}
      - {series: 'memacct_oom_kills_total{instance="bad"}', values: 3x15 4x15}
      - {series: 'memacct_oom_kills_total{instance="good"}', values: 3x15 0x15} # a reboot
      - {series: 'memacct_node_exhausted{instance="bad",numa_node="0"}', values: 0x30}
      - {series: 'memacct_node_exhausted{instance="bad",numa_node="1"}', values: 1x30}
      - {series: 'memacct_verdict_cause{instance="bad",cause="tmpfs_inodes"}', values: 1x30}
      - {series: 'memacct_verdict_cause{instance="good",cause="fragmentation"}', values: 1x30}
    alert_rule_test:
      - alertname: MemacctLimitBinds
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, cause: tmpfs_inodes, severity: warning}
            exp_annotations:
              summary: The limit tmpfs_inodes binds. Run memacct for whose it is, and the remedy.
      - alertname: MemacctMemoryShort
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations: {summary: Only 4% of memory is available. Run memacct.}
      - alertname: MemacctMemoryPressure
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: Tasks wait for memory 25% of the time.}
      - alertname: MemacctOOMKill
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: A process was killed for lack of memory. See memacct --from FILE@oom.}
      - {alertname: MemacctOOMKill, eval_time: 30m, exp_alerts: []}
      - alertname: MemacctNodeExhausted
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, numa_node: "1", severity: warning}
            exp_annotations: {summary: NUMA node 1 has nearly no memory to give.}

  - name: cgroups
    interval: 1m
    input_series:
      - {series: 'memacct_cgroup_working_set_bytes{id="/full"}', values: 95x15}
      - {series: 'memacct_cgroup_limit_bytes{id="/full"}', values: 100x15}
      - {series: 'memacct_cgroup_working_set_bytes{id="/roomy"}', values: 89x15}
      - {series: 'memacct_cgroup_limit_bytes{id="/roomy"}', values: 100x15}
      - {series: 'memacct_cgroup_working_set_bytes{id="/unlimited"}', values: 95x15}
      - {series: 'memacct_cgroup_working_set_bytes{id="/pod/a"}', values: 99x15}
      - {series: 'memacct_cgroup_limit_bytes{id="/pod/a"}', values: 100x15}
      - series: 'memacct_cgroup_info{id="/pod/a",namespace="shop",pod_name="web",container_name="app"}'
        values: 1x15
    alert_rule_test:
      - alertname: MemacctCgroupNearLimit
        eval_time: 15m
        exp_alerts:
          - exp_labels: {id: /full, severity: warning}
            exp_annotations: {summary: Cgroup /full needs 95% of its limit.}
          - exp_labels:
              {id: /pod/a, namespace: shop, pod_name: web, container_name: app, severity: warning}
            exp_annotations: {summary: Container app of pod shop/web needs 99% of its limit.}

  - name: the kernel
    interval: 1m
    input_series:
      - {series: 'memacct_physical_bytes{instance="bad"}', values: 10000x90}
      - {series: 'memacct_physical_bytes{instance="good"}', values: 10000x90}
      - {series: 'memacct_memory_bytes{instance="bad",kind="kernel"}', values: 500+10x90}
      - {series: 'memacct_memory_bytes{instance="good",kind="kernel"}', values: 500+10x90}
      - {series: 'memacct_available_bytes{instance="bad"}', values: 5000-10x90}
      - {series: 'memacct_available_bytes{instance="good"}', values: 5000x90} # reclaimable slab
      - {series: 'memacct_memory_bytes{instance="bad",kind="unaccounted"}', values: 800x90}
      - {series: 'memacct_memory_bytes{instance="good",kind="unaccounted"}', values: 400x90}
    alert_rule_test:
      - alertname: MemacctKernelMemoryGrowing
        eval_time: 90m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: The kernel's memory grows, and none will be left in 12 hours. See memacct history.
      - alertname: MemacctUnaccountedMemory
        eval_time: 90m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: Nothing names 8% of RAM. Run memacct --deep.}

  - name: the report
    interval: 1m
    input_series:
      - {series: 'memacct_findings{finding="memfd"}', values: 1x70}
      - {series: 'memacct_findings{finding="cgroup_near_limit"}', values: 1x70}
      - {series: 'memacct_check_agrees{check="slab"}', values: 0x70}
      - {series: 'memacct_check_agrees{check="free"}', values: 1x65 0x5}
      - {series: 'memacct_report_timestamp_seconds{instance="bad"}', values: 0x70}
      - {series: 'memacct_report_timestamp_seconds{instance="good"}', values: 0+60x70}
    alert_rule_test:
      - alertname: MemacctFinding
        eval_time: 70m
        exp_alerts:
          - exp_labels: {finding: memfd, severity: info}
            exp_annotations: {summary: The report has the finding memfd. Run memacct for the remedy.}
      - alertname: MemacctCheckDisagrees
        eval_time: 70m
        exp_alerts:
          - exp_labels: {check: slab, severity: info}
            exp_annotations: {summary: The census and the kernel disagree on slab. Run memacct doctor.}
      - alertname: MemacctReportStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: The last report is 20m 0s old. See the log of memacct record.}
