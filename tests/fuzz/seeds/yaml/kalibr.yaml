cam0: &first
  distortion_model: equidistant
  distortion_coeffs: [0.01, 0.002, 0, 0]
  intrinsics: [190, 191, 254, 256]
  resolution: [512, 512]
  rostopic: /depth/image
cam1:
  intrinsics: [390, 391, 320, 240]
  rostopic: /color/image
  T_cn_cnm1:
  - [1, 0, 0, 0.05]
  - [0, 1, 0, 0]
  - [0, 0, 1, 0]
  - [0, 0, 0, 1]
spare: {stereo: {right: [*first]}}
