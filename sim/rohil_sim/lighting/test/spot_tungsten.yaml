# A tungsten lamp that swings, and sweeps the hand's shadow over the fixture.
version: 1
ambient: {brightness: 0.35, color: [1, 0.7, 0.45]}
lamps:
  - {azimuth_deg: -45, elevation_deg: 35, brightness: 6, color: [1, 0.55, 0.22], drift_deg: 25, drift_period_s: 6}
