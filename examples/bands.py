# The share of each channel's power in three bands. x is (samples, channels), at the rate fs.
# ruff: noqa: F821
import numpy as np
from scipy import signal

f, psd = signal.welch(x, fs, window=np.blackman(1024), axis=0)
power = [psd[(f >= low) & (f < high)].sum(axis=0) for low, high in [(1, 4), (4, 8), (8, 13)]]
relative = np.array(power) / psd.sum(axis=0)
