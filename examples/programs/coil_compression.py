# Whitens the coils of an MRI scan with a noise scan, (coils, samples), and compresses them to four.
#
#     examples/sample.py scan scan.h5
#     h5crunch eval -f examples/programs/coil_compression.py k=scan.h5:/kspace noise=scan.h5:/noise -o compressed.h5
flat = solve(cholesky(cov(noise)), k.reshape(k.shape[0], k.shape[1], -1))
w, v = eigh(flat @ flat.conj().mT)
(v[..., ::-1][..., :4].conj().mT @ flat).reshape(k.shape[0], 4, k.shape[2], k.shape[3])
