# A cold studio light behind a grid, which throws the hand's shadow over the fixture.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/studio.exr
  brightness: 0.45
  color: [0.6, 0.8, 1]
  turn_deg: -20
  key_gain: 20
  drift_deg: 15
  occluders:
    - {width_m: 0.008, spacing_m: 0.024, speed_m_s: 0.002}
    - {width_m: 0.005, spacing_m: 0.024, speed_m_s: 0.001, tilt_deg: 90}
