"""The NoGAN2 method and its calibration to totals: NumPy in, NumPy out."""
