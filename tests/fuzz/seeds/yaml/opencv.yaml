%YAML:1.0
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 525., 0., 319.5, 0., 525., 239.5, 0., 0., 1. ]
distortion_model: plumb_bob
distortion_coefficients: { data: [ 0.1, -0.2, 0.001, 0.002, 0.05 ] }
Camera.DepthMapFactor: 5000
