rule_files: [../../../docs/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a miss rate that rises, beside one that is always high and one that is quiet
    interval: 1m
    input_series:
      - series: 'cachewright_reads_total{cache="shop",repository="Products",method="ByID",result="local"}'
        values: 0+5400x90 489000+3000x120
      - series: 'cachewright_reads_total{cache="shop",repository="Products",method="ByID",result="miss"}'
        values: 0+600x90 57000+3000x120
      - series: 'cachewright_reads_total{cache="shop",repository="Products",method="Search",result="local"}'
        values: 0+600x211
      - series: 'cachewright_reads_total{cache="shop",repository="Products",method="Search",result="miss"}'
        values: 0+5400x211
      - series: 'cachewright_reads_total{cache="shop",repository="Products",method="Quiet",result="local"}'
        values: 0+6x211
      - series: 'cachewright_reads_total{cache="shop",repository="Products",method="Quiet",result="miss"}'
        values: 0+0x90 6+6x120
    alert_rule_test:
      - {alertname: CachewrightMissRateRising, eval_time: 28m}
      - {alertname: CachewrightMissRateRising, eval_time: 95m}
      - alertname: CachewrightMissRateRising
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: warning, cache: shop, repository: Products, method: ByID}
            exp_annotations: {summary: Products.ByID misses 50% of its reads}
      - {alertname: CachewrightMissRateRising, eval_time: 200m}

  - name: a flood of absent keys, beside a read that usually finds nothing
    interval: 1m
    input_series:
      - series: 'cachewright_reads_total{cache="shop",repository="Products",method="ByID",result="miss"}'
        values: 0+600x90 60000+6000x30
      - series: 'cachewright_absent_loads_total{cache="shop",repository="Products",method="ByID"}'
        values: 0+6x90 5940+5400x30
      - series: 'cachewright_reads_total{cache="shop",repository="Bans",method="ByUser",result="miss"}'
        values: 0+600x121
      - series: 'cachewright_absent_loads_total{cache="shop",repository="Bans",method="ByUser"}'
        values: 0+590x121
    alert_rule_test:
      - {alertname: CachewrightAbsentLoadsRising, eval_time: 90m}
      - alertname: CachewrightAbsentLoadsRising
        eval_time: 105m
        exp_alerts:
          - exp_labels: {severity: warning, cache: shop, repository: Products, method: ByID}
            exp_annotations: {summary: 90% of the keys that Products.ByID loads do not exist}

  - name: a filter that stays full alerts once for the fleet, and one that is rebuilt does not
    interval: 1m
    input_series:
      - series: 'cachewright_filter_fill_ratio{instance="a",cache="shop",repository="Products",method="ByID"}'
        values: 0.5+0x9 0.95+0x50
      - series: 'cachewright_filter_fill_ratio{instance="b",cache="shop",repository="Products",method="ByID"}'
        values: 0.5+0x9 0.95+0x50
      - series: 'cachewright_filter_fill_ratio{instance="a",cache="shop",repository="Products",method="BySKU"}'
        values: 0.95+0x20 0.5+0x40
    alert_rule_test:
      - {alertname: CachewrightFilterNearCapacity, eval_time: 35m}
      - alertname: CachewrightFilterNearCapacity
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, cache: shop, repository: Products, method: ByID}
            exp_annotations: {summary: The filter of Products.ByID is 95% full}

  - name: a breaker that flaps alerts, and a short outage does not
    interval: 15s
    input_series:
      - series: 'cachewright_breaker_state{instance="a",cache="shop",state="open"}'
        values: 0+0x7 1 1 1 0 0 1 1 1 0 0 1 1 1 0 0 1 1 1 0+0x20
      - series: 'cachewright_breaker_state{instance="a",cache="shop",state="recovering"}'
        values: 0+0x7 0 0 0 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 0+0x20
      - series: 'cachewright_breaker_state{instance="b",cache="shop",state="open"}'
        values: 0+0x15 1 1 0+0x30
      - series: 'cachewright_breaker_state{instance="b",cache="shop",state="closed"}'
        values: 1+0x15 0 0 1+0x30
    alert_rule_test:
      - {alertname: CachewrightBreakerOpen, eval_time: 2m}
      - alertname: CachewrightBreakerOpen
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, cache: shop}
            exp_annotations: {summary: a is not using Redis for cache shop}
      - {alertname: CachewrightBreakerOpen, eval_time: 10m}

  - name: one holder keeps writes waiting
    interval: 1m
    input_series:
      - {series: 'cachewright_delayed_writes_total{job="api", cache="shop", holder="slow:1"}', values: 0+60x20}
      - {series: 'cachewright_write_delay_seconds_total{job="api", cache="shop", holder="slow:1"}', values: 0+15x20}
      - {series: 'cachewright_delayed_writes_total{job="api", cache="shop", holder="quick:1"}', values: 0+60000x20}
      - {series: 'cachewright_write_delay_seconds_total{job="api", cache="shop", holder="quick:1"}', values: 0+60x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: CachewrightHolderDelaysWrites
        exp_alerts:
          - exp_labels: {severity: warning, job: api, cache: shop, holder: "slow:1"}
            exp_annotations: {summary: "Writes wait 250ms for slow:1"}

  - name: an override is forgotten
    interval: 5m
    input_series:
      - {series: 'cachewright_mode_overridden{job="api", cache="shop", repository="Products", method="ByID"}', values: 1x300}
      - {series: 'cachewright_mode_overridden{job="api", cache="shop", repository="Users", method="ByID"}', values: 1x100 0x200}
    alert_rule_test:
      - eval_time: 1450m
        alertname: CachewrightModeOverridden
        exp_alerts:
          - exp_labels: {severity: info, job: api, cache: shop, repository: Products}
            exp_annotations: {summary: "An operator's mode has overridden the program's in Products for a day"}

  - name: the share of reads from memory
    interval: 1m
    input_series:
      - {series: 'cachewright_reads_total{job="api", cache="shop", result="local"}', values: 0+120x10}
      - {series: 'cachewright_reads_total{job="api", cache="shop", result="filter"}', values: 0+60x10}
      - {series: 'cachewright_reads_total{job="api", cache="shop", result="redis"}', values: 0+60x10}
    promql_expr_test:
      - expr: cache:cachewright_reads_from_memory:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'cache:cachewright_reads_from_memory:ratio_rate5m{job="api", cache="shop"}', value: 0.75}
