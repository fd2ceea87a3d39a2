# An FX correlator with a polyphase filter: the visibilities of 64 channels. x is (antennas, samples).
#
#     examples/sample.py antennas antennas.h5
#     h5crunch eval -f examples/programs/correlator.py x=antennas.h5:/voltage h=antennas.h5:/taps -o visibilities.h5
#     h5crunch-plot 'visibilities.h5[:32,0,1]' --phase --title 'A delay is a slope of the phase' -o correlator.png
frames = sliding_window_view(x, 256, axis=-1)[:, ::64] * h
spectra = fft(frames.reshape(len(x), -1, 4, 64).sum(axis=2)).transpose(2, 1, 0)
spectra.conj().mT @ spectra
