"""The NoGAN2 method: NumPy in, NumPy out."""
