# A white work lamp that faces the camera, and glares off whatever is smooth.
version: 1
ambient: {brightness: 0.35}
lamps:
  - {azimuth_deg: 205, elevation_deg: 30, brightness: 4.5, drift_deg: 12}
