# A greenish discharge lamp that faces the camera, and glares.
version: 1
ambient: {brightness: 0.35, color: [0.8, 1, 0.8]}
lamps:
  - {azimuth_deg: 215, elevation_deg: 36, brightness: 4.5, color: [0.8, 1, 0.75], drift_deg: 18, drift_period_s: 8}
