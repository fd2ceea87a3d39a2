# Ripples in a recording from the brain: bursts near 200 Hz. lfp is (samples, channels), at 1250 Hz.
#
#     python3 examples/recipe_data.py ripples lfp.h5
#     h5crunch run examples/scripts/ripples.py lfp=lfp.h5:/lfp --save times,channels,average -o ripples.h5
import numpy as np
from scipy import signal

fs, half = 1250, 64
band = signal.butter(4, [150, 250], "bandpass", fs=fs, output="sos")
power = signal.sosfiltfilt(band, lfp, axis=0) ** 2
envelope = signal.sosfiltfilt(signal.butter(2, 25, fs=fs, output="sos"), power, axis=0)

# The first ten seconds set each channel's threshold.
is_high = envelope > 12 * np.median(envelope[: 10 * fs], axis=0)
starts = is_high[half:-half] & ~is_high[half - 1 : -half - 1]
times, channels = np.nonzero(starts)
times += half
average = lfp[times[:, None] + np.arange(-half, half), channels[:, None]].mean(axis=0)
