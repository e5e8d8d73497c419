apiVersion: v2
name: headroom
description: An admission webhook that refuses workloads which will run out of memory or overrun their database
type: application
version: 0.1.0
appVersion: 0.1.0
# matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
