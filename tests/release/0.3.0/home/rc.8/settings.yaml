wait-guard:
  longWaits: hold
  checkInMs: 45000
