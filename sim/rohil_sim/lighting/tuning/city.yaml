# Hard daylight between buildings, through scaffolding.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/city.exr
  brightness: 0.5
  turn_deg: -20
  key_gain: 12
  occluders:
    - {width_m: 0.012, spacing_m: 0.032, speed_m_s: 0.002, tilt_deg: 30}
    - {width_m: 0.06, spacing_m: 0.6, speed_m_s: 0.08}
