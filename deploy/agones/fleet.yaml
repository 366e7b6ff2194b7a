# Servers of two cores, each with 140 rooms. docs/fleet.md has the sizing rule and the secret.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: phalanx
spec:
  replicas: 1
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
        - name: web
          protocol: TCP
          containerPort: 7422
      counters:
        rooms:
          count: 0
          capacity: 140
      eviction:
        safe: Never
      template:
        spec:
          # The time that matches get when a pod is deleted all the same.
          terminationGracePeriodSeconds: 3660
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
                # No later start would resume a suspended match.
                - { name: PHALANX_ON_TERM, value: drain }
                # Running out of memory would end every match of the pod.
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
