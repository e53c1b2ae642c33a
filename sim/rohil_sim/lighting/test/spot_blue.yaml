# A narrow blue lamp on the left, with cables hanging in its beam.
version: 1
ambient: {brightness: 0.35, color: [0.6, 0.7, 1]}
lamps:
  - azimuth_deg: 50
    elevation_deg: 35
    brightness: 8
    color: [0.25, 0.45, 1]
    radius_m: 0.14
    occluders:
      - {width_m: 0.009, spacing_m: 0.031, speed_m_s: 0.003, tilt_deg: 8}
      - {width_m: 0.006, spacing_m: 0.047, speed_m_s: 0.002, tilt_deg: -12}
