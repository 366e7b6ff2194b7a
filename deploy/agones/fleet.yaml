# Servers of two cores, each with 100 rooms. docs/fleet.md has the sizing rule and the secret.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: phalanx
spec:
  # The autoscaler sets `replicas`. A number here would scale the fleet down whenever this file is
  # applied, and so retire servers that are in use.
  scheduling: Packed
  # A server that gets this label plays out its matches and shuts down.
  allocationOverflow:
    labels:
      phalanx-retiring: "true"
  template:
    spec:
      ports:
        - name: game
          protocol: UDP
          containerPort: 7420
      counters:
        rooms:
          count: 0
          capacity: 100
      eviction:
        safe: Never
      template:
        spec:
          # The time that matches get when a pod is deleted all the same.
          terminationGracePeriodSeconds: 25260
          securityContext:
            fsGroup: 65532
          containers:
            - name: phalanx
              image: registry.example.com/phalanx:0.1.0
              env:
                - name: PHALANX_API_TOKEN
                  valueFrom:
                    secretKeyRef: { name: phalanx, key: api-token }
                - name: PHALANX_WEBHOOK
                  valueFrom:
                    secretKeyRef: { name: phalanx, key: webhook-url }
                - name: PHALANX_WEBHOOK_SECRET
                  valueFrom:
                    secretKeyRef: { name: phalanx, key: webhook-secret }
                # Links to a node would be plain HTTP. docs/fleet.md adds browsers, with HTTPS.
                - { name: PHALANX_NO_HTTP, value: "true" }
                # No later start would resume a suspended match.
                - { name: PHALANX_ON_TERM, value: drain }
                # This covers the longest lobby and match, and the delivery of the result.
                - { name: PHALANX_DRAIN_TIME, value: 7h }
                # A larger match would take the time of many rooms.
                - { name: PHALANX_UNITS_PER_MATCH, value: "5000" }
                - { name: PHALANX_KEEP_BYTES, value: 2GB }
                - { name: PHALANX_LOG_FORMAT, value: json }
              resources:
                requests: { cpu: "2", memory: 1Gi }
                limits: { memory: 1Gi }
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: data, mountPath: /data }
          volumes:
            - name: data
              emptyDir: {}
