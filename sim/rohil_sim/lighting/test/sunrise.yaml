# A rising sun that faces the camera and glares, through a fence.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/sunrise.exr
  brightness: 0.6
  color: [1, 0.85, 0.75]
  turn_deg: 240
  key_gain: 3
  occluders:
    - {width_m: 0.016, spacing_m: 0.04, speed_m_s: 0.002}
