# Keeps the 100 rooms of one server free, and 50 more for the matches that begin while a pod starts.
# A rollout retires every server that is in use at once, so only a Ready one has room meanwhile.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: phalanx
spec:
  fleetName: phalanx
  policy:
    type: Counter
    counter:
      key: rooms
      bufferSize: 150
      minCapacity: 200
      maxCapacity: 10000
  # By default it would replace the retired servers only after 30 s.
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 2
