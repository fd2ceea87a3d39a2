# Follows the loudest tone of a recording x, at the rate fs, once its hum is filtered out.
# ruff: noqa: F821
import numpy as np
from scipy import signal

highpass = signal.butter(8, 600, "highpass", fs=fs, output="sos")
f, t, power = signal.spectrogram(signal.sosfiltfilt(highpass, x), fs)
pitch = f[np.argmax(power, axis=0)]
for second in (1, 2, 3):
    print(f"{second} s: {np.interp(second, t, pitch):.0f} Hz")
