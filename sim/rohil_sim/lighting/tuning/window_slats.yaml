# Morning sun through upright slats.
version: 1
ambient: {brightness: 0.4, color: [0.85, 0.9, 1]}
lamps:
  - azimuth_deg: 60
    elevation_deg: 30
    brightness: 5
    color: [0.9, 0.95, 1]
    occluders:
      - {width_m: 0.017, spacing_m: 0.038, speed_m_s: 0.002, tilt_deg: -5}
