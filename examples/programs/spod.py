# Spectral proper orthogonal decomposition, by the method of snapshots (Towne, Schmidt and Colonius, 2018): the energies of
# the modes at each frequency, and the leading mode. u is (time, y, x).
#
#     examples/sample.py wake wake.h5
#     h5crunch eval -f examples/programs/spod.py u=wake.h5:/velocity -o modes.h5
#     h5crunch-plot 'modes.h5:/leading[8]' --title 'The leading mode at the frequency of shedding' -o spod.png
window = get_window("hann", 64)
blocks = sliding_window_view(u - mean(u, axis=0), 64, axis=0)[::32]
bins = rfft(blocks * window) / sqrt(len(blocks) * sum(window**2))
q = bins.reshape(len(blocks), -1, 33).transpose(2, 1, 0)
w, v = eigh(q.conj().mT @ q)
energy = w[:, ::-1]
leading = ((q @ v[..., -1:])[..., 0] / sqrt(w[:, -1:])).reshape(33, u.shape[1], u.shape[2])
