# A bright room with warm ceiling lights, under which the hand and passers-by cast shadows.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/interior.exr
  brightness: 0.6
  color: [1, 0.85, 0.7]
  turn_deg: 150
  key_gain: 14
  drift_deg: 25
  occluders:
    - {width_m: 0.05, spacing_m: 0.14, speed_m_s: 0.04}
