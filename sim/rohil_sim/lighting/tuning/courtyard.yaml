# Blue skylight in a courtyard, through a trellis.
version: 1
hdri:
  file: /usr/share/blender/datafiles/studiolights/world/courtyard.exr
  brightness: 0.4
  turn_deg: 95
  key_gain: 28
  occluders:
    - {width_m: 0.01, spacing_m: 0.029, speed_m_s: 0.002, tilt_deg: 25}
    - {width_m: 0.007, spacing_m: 0.04, speed_m_s: 0.002, tilt_deg: -45}
