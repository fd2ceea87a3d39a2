# Finds a known waveform in coloured noise. x is 32 s at 4096 Hz, and t has the two polarisations, with their peak at 16 s.
#
#     examples/sample.py chirp chirp.h5
#     h5crunch eval -f examples/programs/matched_filter.py x=chirp.h5:/strain t=chirp.h5:/template --precision double --save snr,peak,when -o found.h5
#     h5crunch-plot found.h5:/snr --title 'Signal to noise, over the delay' -o matched_filter.png
fs, n = 4096, len(x)
f, p = welch(x, fs, window=("tukey", 0.25), nperseg=4 * fs, average="median")
p = interp(abs(fftfreq(n, 1 / fs)), f, p)
taper = get_window(("tukey", 0.125), n)
T = fft((t[0] + 1j * t[1]) * taper)
snr = 2 * abs(ifft(fft(x * taper) * conj(T) / p)) / sqrt(sum(abs(T) ** 2 / p) * fs / n)
peak, when = max(snr), (argmax(snr) / fs + 16) % 32
