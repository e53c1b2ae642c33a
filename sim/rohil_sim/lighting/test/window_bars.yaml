# Midday sun through a window with a grille, and blue sky in its shadows.
version: 1
ambient: {brightness: 0.45, color: [0.7, 0.85, 1]}
lamps:
  - azimuth_deg: -135
    elevation_deg: 35
    brightness: 4.5
    color: [1, 0.95, 0.85]
    occluders:
      - {width_m: 0.013, spacing_m: 0.036, speed_m_s: 0.002}
      - {width_m: 0.012, spacing_m: 0.06, speed_m_s: 0.002, tilt_deg: 90}
