groups:
  - name: headroom
    rules:
      - alert: HeadroomDown
        expr: absent(headroom_reload_failing)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No headroom replica is being scraped, so workload writes may be failing."
      - alert: HeadroomReviewErrors
        expr: sum(rate(headroom_reviews_total{verdict=~"error|refused"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Reviews are ending in errors, or come from pods that are not trusted."
      - alert: HeadroomSumsStale
        expr: max by (kind) (headroom_sums_stale) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A replica cannot vouch for what it knows of {{ $labels.kind }}, so it refuses every write that raises a claim."
      - alert: HeadroomUnreadableObjects
        expr: max(headroom_unreadable_objects) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Some objects cannot be decoded, so their claims may be out of date. The log names them."
      - alert: HeadroomSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(headroom_review_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One review in a hundred takes over a second."
      - alert: HeadroomRuleFailing
        expr: sum by (rule) (rate(headroom_findings_total{outcome="failed"}[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Rule {{ $labels.rule }} errors or runs past its deadline."
      - alert: HeadroomReloadFailing
        expr: max(headroom_reload_failing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The rules or config do not compile. The last good set serves, but a new replica will not start."
      - alert: HeadroomCertificateExpiring
        expr: min(headroom_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The serving certificate ends within two weeks."
      - alert: HeadroomBudgetExceeded
        expr: max by (budget) (headroom_budget_exceeded) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The claims on {{ $labels.budget }} exceed its capacity, or a pooler's server connections."
      - alert: HeadroomBreakGlassUsed
        expr: sum(increase(headroom_break_glass_total{outcome="used"}[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: "A denial was let through by break glass."
