# A red sun through a fence, under a violet sky.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/sunset.exr
  brightness: 0.5
  turn_deg: -95
  key_gain: 30
  drift_deg: 15
  occluders:
    - {width_m: 0.016, spacing_m: 0.042, speed_m_s: 0.003, tilt_deg: -15}
