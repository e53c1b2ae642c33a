# Evening sun through blinds that stir in a draught.
version: 1
ambient: {brightness: 0.35, color: [0.8, 0.8, 1]}
lamps:
  - azimuth_deg: 135
    elevation_deg: 38
    brightness: 5.5
    color: [1, 0.65, 0.35]
    occluders:
      - {width_m: 0.009, spacing_m: 0.021, speed_m_s: 0.002, tilt_deg: 85}
