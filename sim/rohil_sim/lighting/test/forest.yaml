# Low sun through swaying branches, and green light off the leaves.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/forest.exr
  brightness: 0.5
  color: [0.8, 1, 0.6]
  turn_deg: -10
  key_gain: 28
  occluders:
    - {width_m: 0.01, spacing_m: 0.027, speed_m_s: 0.003, tilt_deg: 15}
    - {width_m: 0.008, spacing_m: 0.043, speed_m_s: 0.005, tilt_deg: -50}
