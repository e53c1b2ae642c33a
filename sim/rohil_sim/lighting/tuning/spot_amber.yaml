# An amber lamp in front, with arms passing through its beam.
version: 1
ambient: {brightness: 0.35, color: [1, 0.85, 0.7]}
lamps:
  - azimuth_deg: -20
    elevation_deg: 35
    brightness: 6
    color: [1, 0.7, 0.2]
    drift_deg: 20
    occluders:
      - {width_m: 0.04, spacing_m: 0.1, speed_m_s: 0.04, tilt_deg: 60}
