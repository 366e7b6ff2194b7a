# Keeps 50 rooms free: enough for the matches that begin while a new pod starts.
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
      bufferSize: 50
      minCapacity: 140
      maxCapacity: 14000
