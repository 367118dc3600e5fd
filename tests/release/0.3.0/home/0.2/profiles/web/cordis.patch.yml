- id: wait-guard
  config:
    pacedPollMs: 200
    firstWaitMs: 300
    nudge: false
    longWaits: hold
    checkInMs: 45000
