# Prometheus rules for the metrics of runtime/cacheprom. monitoring.md explains each alert.
groups:
  - name: cachewright
    rules:
      - record: method:cachewright_lookups:rate5m
        expr: sum by (job, cache, repository, method) (rate(cachewright_reads_total{result!="bypass"}[5m]))
      - record: method:cachewright_misses:rate5m
        expr: sum by (job, cache, repository, method) (rate(cachewright_reads_total{result="miss"}[5m]))
      - record: method:cachewright_origin_keys:rate5m
        expr: sum by (job, cache, repository, method) (rate(cachewright_reads_total{result=~"miss|bypass"}[5m]))
      - record: method:cachewright_absent_loads:rate5m
        expr: sum by (job, cache, repository, method) (rate(cachewright_absent_loads_total[5m]))
      - record: cache:cachewright_reads_from_memory:ratio_rate5m
        expr: |
          sum by (job, cache) (rate(cachewright_reads_total{result=~"local|filter"}[5m]))
            / sum by (job, cache) (rate(cachewright_reads_total[5m]))

      # "Rising" is 20 points above the hour that ended 15 minutes ago. The floor of one
      # key a second keeps quiet methods from alerting on a handful of reads.
      - alert: CachewrightMissRateRising
        expr: |
          method:cachewright_misses:rate5m / method:cachewright_lookups:rate5m
            > 0.2 + sum_over_time(method:cachewright_misses:rate5m[1h] offset 15m)
              / clamp_min(sum_over_time(method:cachewright_lookups:rate5m[1h] offset 15m), 1)
          and method:cachewright_misses:rate5m > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.repository }}.{{ $labels.method }} misses {{ $value | humanizePercentage }} of its reads"

      - alert: CachewrightAbsentLoadsRising
        expr: |
          clamp_max(method:cachewright_absent_loads:rate5m / method:cachewright_origin_keys:rate5m, 1)
            > 0.2 + sum_over_time(method:cachewright_absent_loads:rate5m[1h] offset 15m)
              / clamp_min(sum_over_time(method:cachewright_origin_keys:rate5m[1h] offset 15m), 1)
          and method:cachewright_absent_loads:rate5m > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the keys that {{ $labels.repository }}.{{ $labels.method }} loads do not exist"

      - alert: CachewrightFilterNearCapacity
        expr: max by (job, cache, repository, method) (cachewright_filter_fill_ratio) > 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The filter of {{ $labels.repository }}.{{ $labels.method }} is {{ $value | humanizePercentage }} full"

      # An average, so that a breaker that closes for a moment does not restart the clock.
      - alert: CachewrightBreakerOpen
        expr: sum without (state) (avg_over_time(cachewright_breaker_state{state=~"open|recovering"}[2m])) > 0.5
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is not using Redis for cache {{ $labels.cache }}"

      # A holder that dies costs a few writes one Window. This is one that keeps them waiting.
      - alert: CachewrightHolderDelaysWrites
        expr: |
          sum by (job, cache, holder) (rate(cachewright_write_delay_seconds_total[2m]))
            / sum by (job, cache, holder) (rate(cachewright_delayed_writes_total[2m])) > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Writes wait {{ $value | humanizeDuration }} for {{ $labels.holder }}"

      - alert: CachewrightModeOverridden
        expr: max by (job, cache, repository) (cachewright_mode_overridden) == 1
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "An operator's mode has overridden the program's in {{ $labels.repository }} for a day"
