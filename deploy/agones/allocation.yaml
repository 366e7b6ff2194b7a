# Takes one room: on a server that is in use if one has any, and else on a fresh one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  scheduling: Packed
  selectors:
    - gameServerState: Allocated
      matchLabels:
        agones.dev/fleet: phalanx
      matchExpressions:
        - { key: phalanx-retiring, operator: DoesNotExist }
      counters:
        rooms: { minAvailable: 1 }
    - gameServerState: Ready
      matchLabels:
        agones.dev/fleet: phalanx
      counters:
        rooms: { minAvailable: 1 }
  counters:
    rooms: { action: Increment, amount: 1 }
