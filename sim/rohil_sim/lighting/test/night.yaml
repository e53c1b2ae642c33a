# A sodium street lamp at night, behind railings.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/night.exr
  brightness: 0.35
  turn_deg: -32
  key_gain: 13
  occluders:
    - {width_m: 0.014, spacing_m: 0.033, speed_m_s: 0.002}
