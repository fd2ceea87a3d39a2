# Folds a pulsar at its period, and undoes the delay of each frequency. iq is (samples, 2), from a radio receiver.
#
#     python3 examples/recipe_data.py pulsar radio.h5
#     h5crunch run examples/scripts/pulsar.py iq=radio.h5:/iq --save pulse,profile -o pulsar.h5
import numpy as np
from scipy import fft

channels, period, sweep = 1024, 125, 40
voltage = iq.astype(np.float32).view(np.complex64).reshape(-1, period, channels)
power = np.abs(fft.fftshift(fft.fft(voltage, workers=-1), axes=-1)) ** 2
folded = power.mean(axis=0, dtype=np.float64)
folded /= np.median(folded, axis=0)

# The lowest frequency comes `sweep` spectra after the highest.
lag = np.linspace(1, 1.2, channels) ** -2
delays = np.rint(sweep * (lag - lag[-1]) / (lag[0] - lag[-1])).astype(int)
pulse = np.take_along_axis(folded, (np.arange(period)[:, None] + delays) % period, axis=0)
profile = pulse.mean(axis=1)
