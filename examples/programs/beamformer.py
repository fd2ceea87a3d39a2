# Three maps of where sound comes from. x is (channels, samples), and the steering vectors a are (frequencies, channels, directions).
#
#     examples/sample.py array array.h5
#     h5crunch eval -f examples/programs/beamformer.py x=array.h5:/pressure a=array.h5:/steering fs=8000 -o maps.h5
#     h5crunch-plot 'maps.h5:/mvdr[96]' --log y --title 'MVDR at 3 kHz' -o beamformer.png
_, S = csm(x, fs, nperseg=256)
loaded = S + 1e-3 * trace(S, axis1=-2, axis2=-1).real[:, None, None] * eye(S.shape[-1])
_, v = eigh(S)
delay_and_sum = einsum("fig,fij,fjg->fg", conj(a), S, a).real
mvdr = 1 / sum(conj(a) * solve(loaded, a), axis=1).real
# All eigenvectors but the last span the noise, if there is one source.
music = 1 / sum(abs(v[..., :-1].conj().mT @ a) ** 2, axis=1)
