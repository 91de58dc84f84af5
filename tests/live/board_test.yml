# Cases for `promtool test rules`. test_metrics.py puts each panel's query, over an hour, in its place.
tests:
  - interval: 1m
    input_series:
      - {series: 'memacct_oom_kills_total{instance="killed"}', values: 5x90 7x30}
      - {series: 'memacct_oom_kills_total{instance="rebooted"}', values: 5x90 0x30}
      - {series: 'memacct_host_info{instance="a",kernel_release="6.1"}', values: 1x121}
      - {series: 'memacct_kernel_holder_bytes{instance="a",holder="new"}', values: _x90 2000x30}
      - {series: 'memacct_kernel_holder_bytes{instance="a",holder="old"}', values: 900x90 1000x30}
      - {series: 'memacct_cgroup_oom_kills_total{id="/calm"}', values: 4x121}
      - {series: 'memacct_cgroup_oom_kills_total{id="/old"}', values: 4x90 5x30}
      - {series: 'memacct_cgroup_oom_kills_total{id="/new"}', values: _x90 2x30}
      - {series: 'memacct_cgroup_info{id="/calm",pod_name="calm"}', values: 1x121}
      - {series: 'memacct_cgroup_info{id="/old",pod_name="old"}', values: 1x121}
      - {series: 'memacct_cgroup_info{id="/new",pod_name="new"}', values: _x90 1x30}
    promql_expr_test:
      - expr: PANEL(OOM kills by node)
        eval_time: 2h
        exp_samples:
          - {labels: '{instance="killed"}', value: 2}
      - expr: PANEL(Pods with OOM kills)
        eval_time: 2h
        exp_samples:
          - {labels: '{pod_name="old"}', value: 1}
          - {labels: '{pod_name="new"}', value: 2}
      - expr: PANEL(Kernel holders that grow)
        eval_time: 2h
        exp_samples:
          - {labels: '{instance="a",kernel_release="6.1",holder="new"}', value: 2000}
          - {labels: '{instance="a",kernel_release="6.1",holder="old"}', value: 100}
